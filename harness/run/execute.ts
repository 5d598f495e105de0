// Runs one scenario's body, judges it and tears it down.
import { FindingError, vacuous } from '../../assertions/verdict.ts';
import type { WindowKeeper } from '../../assertions/window-keeper.ts';
import { InputError, messageOf } from '../../basics/input/input-error.ts';
import type { Waiter } from '../../basics/time/waiter.ts';
import { consoleFeed, warningFeed } from '../../logs/log-feed.ts';
import { isRaceCase } from '../race/case-id.ts';
import { toStored } from '../result/event-words.ts';
import type { Evidence } from '../result/result.ts';
import { Cycles } from '../scenario/cycles.ts';
import type { LeakSettings } from '../scenario/leak-settings.ts';
import type { LeakWatch } from '../scenario/leak-watch.ts';
import { Network } from '../subject/network.ts';
import type { Host } from './host.ts';
import { createRun } from './live-run.ts';
import type { Scenario, Settings } from './scenario.ts';
import { startServices } from './start-services.ts';

export async function execute(scenario: Scenario, settings: Settings, host: Host): Promise<Evidence> {
  const { timeline, ledger, range, onlyCase, ownProcess } = host;
  ledger.symptom = settings.known?.symptom;
  const leakSettings = leakSettingsOf(settings, host);
  const services = await startServices(settings, host, leakSettings !== undefined);
  const { waiter, log, windows, agents } = services;
  const network = ownProcess && new Network(ownProcess.guardPolicy, ledger, timeline);
  const consoleSource = ownProcess && log.attach('the console', consoleFeed(ownProcess.outputFile));
  const warnings = ownProcess && log.attach("Node's warnings", warningFeed);
  const judgeSideEffects = (): void => {
    network?.judge();
    windows.judgeLog();
  };
  const earlier = isRaceCase(onlyCase) ? 'all' : (host.journal?.reached ?? []);
  const watchLeaks = async (): Promise<LeakWatch | undefined> =>
    leakSettings &&
    ownProcess &&
    (await import('../scenario/leak-watch.ts')).watchLeaks(services, leakSettings, host.seed);
  const cycles = new Cycles(services, { range, declared: settings.cycles ?? 1, earlier, judgeSideEffects, watchLeaks });
  const freshProcess = settings.fresh === 'process';
  const run = createRun({ host, id: scenario.id, freshProcess, services, cycles, network, consoleSource });

  const play = async (): Promise<void> => {
    await scenario.body(run);
    await cycles.finished;
    cycles.progress++;
    await windows.end();
    ledger.stopIfHalted();
    cycles.scope.askJudges();
    if (settings.cycles !== undefined && ledger.cycles === 0) {
      throw vacuous(
        `the scenario declares ${settings.cycles} cycles, but never calls run.cycles(); put its work inside that, or remove "cycles"`,
      );
    }
    if (host.requiresLeakVerdict && !leakSettings) ledger.note('--leaks has no effect: it is not watched for leaks');
    if (leakSettings?.isRequired && ledger.cycles === 0) throw vacuous('a verdict on leaks needs run.cycles()');
    if (range.count > 1 && ledger.cycles === 0)
      ledger.note(`${range.untilEpochMs ? '--duration' : '--cycles'} has no effect: it never calls run.cycles()`);
    if (onlyCase !== undefined && ledger.cases === 0)
      throw new InputError(
        `--case does not apply: the scenario has no ${isRaceCase(onlyCase) ? `race named "${onlyCase.split('@')[0]}"` : 'sweep'}`,
      );
    // Another runner has assertions of its own.
    if (ledger.checks + ledger.knownFindings.length === 0 && ownProcess)
      throw vacuous('the scenario made no check; add one, such as run.equal(actual, expected)');
  };
  try {
    const what = (): string => (ledger.cycle === undefined ? 'the scenario to move on' : 'the cycle to end');
    const playing = Promise.race([play().catch((error: unknown) => ledger.enterError(error)), ledger.halted]);
    await waiter.within(what, playing, { deadlineMs: settings.timeout, progress: () => cycles.progress });
  } catch (error) {
    ledger.diversion = undefined;
    ledger.enterError(await explainHang(error, windows, waiter));
    ledger.note('if the scenario is only slow, raise its "timeout"');
  }

  if (ledger.findings.length > 0 && ledger.findings.every((finding) => ledger.isKnown(finding))) {
    ledger.note('it stopped at the known failure, so what follows that did not run');
    // The checks that had begun still count. Each has a deadline of its own.
    await ledger.ended();
  }
  judgeSideEffects();
  if (ledger.findings.length > 0) ledger.seal();
  await host.onJudged();
  waiter.abandon();
  await cycles.close();
  await services.storeServers.close();
  agents.close();
  network?.close();
  consoleSource?.close();
  warnings?.close();
  // The command looks for the known symptom again, in words that have lost their secrets.
  for (const finding of [...ledger.findings, ...ledger.knownFindings])
    if (ledger.isKnown(finding) && !ledger.isKnown(timeline.secrets.hideIn(finding))) finding.hadSymptom = true;
  return timeline.secrets.hideIn({
    checks: ledger.checks,
    resources: ledger.resources,
    cycles: ledger.cycles,
    cases: ledger.cases || undefined,
    races: ledger.races.length > 0 ? ledger.races : undefined,
    findings: ledger.findings,
    knownFindings: ledger.knownFindings.length > 0 ? ledger.knownFindings : undefined,
    notes: [...ledger.notes],
    controls: ledger.controls,
    corroborations: ledger.corroborations,
    timeline: ledger.timelineAtHalt?.map(toStored),
  });
}

function leakSettingsOf(
  { leaks, fresh }: Settings,
  { range, requiresLeakVerdict, onlyCase, journal }: Host,
): LeakSettings | undefined {
  const isRequired = Boolean(leaks ?? requiresLeakVerdict);
  if (leaks === false || fresh || journal || onlyCase !== undefined || !(isRequired || range.untilEpochMs))
    return undefined;
  return { gauges: [], ignore: [], ...(typeof leaks === 'object' && leaks), isRequired };
}

async function explainHang(error: unknown, windows: WindowKeeper, waiter: Waiter): Promise<Error> {
  const busy = await waiter.within('', windows.quiet.whatIsBusy(), { deadlineMs: 200 }).catch(() => []);
  return new FindingError({
    verdict: 'fail',
    source: 'hang',
    message: [`it hangs: ${messageOf(error)}`, ...busy.map(({ words }) => words)].join('; '),
  });
}
