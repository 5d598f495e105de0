// The sweep inside a scenario: each case gets a subject of its own, and the user's invariants beside the sweep's.
import { vacuous, worstOf, type Finding } from '../../../assertions/verdict.ts';
import type { HandOver, Journal } from '../../cases/hand-over.ts';
import { findingOfUnmet, isMetBy, type Audit } from '../audits.ts';
import { findingsByCause } from './cause-findings.ts';
import { SweepDriver, type CaseResult, type PlayedCase, type Testbeds } from '../driver.ts';
import { INVARIANTS } from '../invariants/list.ts';
import { NOTHING_JUDGED } from '../judge.ts';
import { planSweep, type Plan } from '../plan.ts';
import { readOptions } from './scenario-options.ts';
import type { ScenarioSetup } from './scenario-subject.ts';
import { ScenarioTestbeds } from './scenario-testbeds.ts';
import { learnSecrets } from '../service/service.ts';

export interface SweepHost extends Pick<ScenarioSetup, 'services' | 'cycles' | 'startUpstream' | 'run'> {
  /** The scenario's. */
  folder: string;
  onlyCase: string | undefined;
  /** Whether each subject needs a process of its own. */
  freshProcess: boolean;
  handOver: HandOver;
}

/** A process that takes over gives these plays to its driver again, which brings that to the same place. */
interface SweepJournal extends Journal {
  plan?: Plan;
  plays: PlayedCase[];
}

export async function sweepInScenario(name: string, given: unknown, host: SweepHost): Promise<void> {
  const { services, cycles, onlyCase, freshProcess, handOver } = host;
  const journal = handOver.resume<SweepJournal>({ kind: 'sweep', name, plays: [] });
  if (!journal) return;
  const { ledger, windows, timeline } = services;
  const sweep = await readOptions(given, host.folder);
  const { settings, isFull } = sweep.service;
  learnSecrets(sweep.service, timeline.secrets);

  const ownChecks = [...Object.keys(sweep.invariants), ...settings.gauges, ...settings.atMostOnce, ...settings.require];
  if (INVARIANTS.every((each) => settings.allow.includes(each)) && ownChecks.length === 0)
    throw vacuous(NOTHING_JUDGED);
  // Each case allows any log line, which must not excuse those from before.
  windows.judgeLog();
  ledger.stopIfHalted();

  const testbeds = new ScenarioTestbeds({ ...host, ...sweep });
  if (!journal.plan) {
    if (freshProcess) handOver.claimProcess(journal);
    const baseline = await testbeds.baseline();
    journal.plan = await planSweep(baseline, settings, { isFull, wanted: onlyCase === undefined ? [] : [onlyCase] });
    for (const note of [...baseline.notes, ...journal.plan.notes]) ledger.note(note);
  }
  const { cases, audits } = journal.plan;
  let plays = 0;
  const playOn: Testbeds['playOn'] = async (heading, play) => {
    const earlier = journal.plays[plays];
    if (!earlier && freshProcess) handOver.claimProcess(journal);
    return (journal.plays[plays++] = earlier ?? hidden(await testbeds.playOn(heading, play)));
  };
  // The journal leaves this process. A gauge's name is matched with the known findings, so it is hidden only at the end.
  const hidden = (played: PlayedCase): PlayedCase => {
    const safe = timeline.secrets.hideIn(played);
    for (const [at, finding] of safe.findings.entries()) finding.invariant &&= played.findings[at]?.invariant;
    return safe;
  };

  const driver = new SweepDriver({ playOn, hasFreshSubjects: true }, settings);
  const results: CaseResult[] = [];
  const conclude = (): ReturnType<typeof findingsByCause> => {
    const isPartial = onlyCase !== undefined || results.length < cases.length;
    ledger.cases += results.length;
    // One finding stands for each entry of the list.
    const known = results.flatMap((result) => result.known).reverse();
    ledger.knownFindings.push(...new Map(known.map((each) => [`${each.invariant} ${each.known}`, each])).values());
    return findingsByCause(results.splice(0), ledger.findings.length === 0, isPartial);
  };
  // An interrupt or a hang must not lose what was found before it.
  cycles.scope.defer(() => ledger.findings[0]?.isHandOver || ledger.findings.push(...conclude().findings));
  for (const [index, heading] of cases.entries()) {
    const result = await driver.judge(heading, index);
    results.push(result);
    for (const note of result.notes ?? []) ledger.note(`${heading.id}: ${note}`);
    // A mistake in the scenario would come again in every case.
    if (worstOf(result.findings) === 'error') break;
  }
  const unmet = results.length < cases.length ? [] : audits.flatMap((audit) => findingsOfAudit(audit, results));
  const { findings, timeline: events } = conclude();
  for (const finding of [...findings, ...unmet]) ledger.enter(finding);
  ledger.timelineAtHalt = events ?? ledger.timelineAtHalt;
  ledger.stopIfHalted();
}

function findingsOfAudit(audit: Audit, results: CaseResult[]): Finding[] {
  const own = results.filter(({ id }) => audit.cases.includes(id));
  return own.some((result) => isMetBy(audit, result)) ? [] : [findingOfUnmet(audit, own)];
}
