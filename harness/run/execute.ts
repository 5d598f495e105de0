// Runs one scenario's body, judges it and tears it down.
import type { Ledger } from '../../assertions/ledger.ts';
import { Referee } from '../../assertions/referee.ts';
import { FindingError, vacuous } from '../../assertions/verdict.ts';
import { InputError, messageOf } from '../../input/input-error.ts';
import { consoleFeed, warningFeed } from '../../logs/log-feed.ts';
import { Log } from '../../logs/log.ts';
import type { Timeline } from '../../logs/timeline.ts';
import { Waiter } from '../../logs/waiter.ts';
import type { Evidence } from '../report/result.ts';
import type { GuardPolicy } from '../subject/guard-policy.ts';
import { Network } from '../subject/network.ts';
import { ScenarioClock } from './clock.ts';
import { Cycles, type CycleRange } from './cycles.ts';
import { createRun } from './live-run.ts';
import type { Loader } from './loader.ts';
import type { Scenario, Settings } from './scenario.ts';
import type { Services } from './services.ts';
import type { VirtualClock } from './virtual-clock.ts';

/** What the process around a scenario provides. */
export interface Host {
  file: string;
  seed: number;
  range: CycleRange;
  /** The one case that --case names. */
  onlyCase?: string;
  timeline: Timeline;
  ledger: Ledger;
  loader: Loader;
  guardPolicy: GuardPolicy;
  virtualClock: VirtualClock | undefined;
  /** The file that this process's output goes to. */
  outputFile: string;
  /** Called once the subject has been judged, before it is torn down. */
  onJudged(): void;
}

export async function execute(scenario: Scenario, settings: Settings, host: Host): Promise<Evidence> {
  const { timeline, ledger, file, seed, loader, range, onlyCase } = host;
  const waiter = new Waiter(settings.deadline);
  const log = new Log(timeline);
  const referee = new Referee({ ledger, log, timeline, waiter, quietMs: settings.quiet });
  const clock = new ScenarioClock(host.virtualClock, timeline, waiter);
  let calls = 0;
  const services: Services = { timeline, waiter, ledger, log, referee, clock, nextCallNumber: () => ++calls };
  const network = new Network(host.guardPolicy, ledger, timeline);
  const consoleSource = log.attach('the console', consoleFeed(host.outputFile));
  const warnings = log.attach("Node's warnings", warningFeed);
  const judgeSideEffects = (): void => {
    network.judge();
    referee.judgeLog();
  };
  const cycles = new Cycles(services, range, judgeSideEffects);
  const randomName = `${scenario.id}/${range.first}`;
  const run = createRun({ onlyCase, file, seed, randomName, services, cycles, network, loader, consoleSource });

  const play = async (): Promise<void> => {
    await scenario.body(run);
    await cycles.finished;
    cycles.stage++;
    await referee.end();
    ledger.stopIfHalted();
    cycles.scope.askJudges();
    if (settings.cycles !== undefined && cycles.completed === 0) {
      throw vacuous(`the scenario declares ${settings.cycles} cycles, but never calls run.cycles()`);
    }
    if (range.count > 1 && cycles.completed === 0) ledger.note('--cycles has no effect: it never calls run.cycles()');
    if (onlyCase !== undefined && ledger.cases === 0)
      throw new InputError('--case does not apply: the scenario has no cases');
    if (ledger.checks === 0) throw vacuous('the scenario made no check');
  };
  try {
    const what = (): string => (ledger.cycle === undefined ? 'the scenario to move on' : 'the cycle to end');
    const playing = Promise.race([play().catch((error: unknown) => ledger.enterError(error)), ledger.halted]);
    await waiter.within(what, playing, { deadlineMs: settings.timeout, progress: () => cycles.stage });
  } catch (error) {
    ledger.enterError(await explainHang(error, referee, waiter));
  }

  judgeSideEffects();
  if (ledger.findings.length > 0) ledger.seal();
  host.onJudged();
  waiter.abandon();
  await cycles.close();
  network.close();
  consoleSource.close();
  warnings.close();
  return {
    checks: ledger.checks,
    cycles: cycles.completed,
    cases: ledger.cases || undefined,
    findings: ledger.findings,
    notes: [...ledger.notes],
    controls: ledger.controls,
    corroborations: ledger.corroborations,
    timeline: ledger.timelineAtHalt,
  };
}

async function explainHang(error: unknown, referee: Referee, waiter: Waiter): Promise<Error> {
  const busy = await waiter.within('', referee.quiet.whatIsBusy(), { deadlineMs: 200 }).catch(() => []);
  return new FindingError({ verdict: 'fail', message: [`it hangs: ${messageOf(error)}`, ...busy].join('; ') });
}
