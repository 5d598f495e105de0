// One search of `soak race`: plays the orders that the race search asks for, and judges each by the one-at-a-time orders.
import { findingOf, FindingError, vacuous, type Finding } from '../../assertions/verdict.ts';
import { realTime } from '../../basics/time/real-time.ts';
import type { TimelineEvent } from '../../logs/timeline.ts';
import type { Judged } from '../pool/task.ts';
import { formatCase } from '../race/case-id.ts';
import { explain } from '../race/relay.ts';
import { search, type Conclusion, type OrderPlan, type PlayedOrder } from '../race/search.ts';
import { toStored } from '../result/event-words.ts';
import type { SweepResult } from '../result/result.ts';
import { BlindSpots } from './blind-spots.ts';
import { Controls } from './controls.ts';
import { doubtOfCalls, findingOfDifference, findingOfHalt, withReplies } from './findings.ts';
import { findingOfLateWrites } from './late-writes.ts';
import type { Run } from './one-run.ts';
import type { Runner } from './runner.ts';
import { Yardstick } from './yardstick.ts';

/** A search that does not repeat may have met a slow poll, so it starts again after a longer watch. */
const MOST_SEARCHES = 3;
const MOST_REPLAYS = 4;
const DRIFTS_FOR_FRESH = 3;

interface Shown {
  run: Run;
  finding: Finding;
  timeline: TimelineEvent[];
}

export class RaceDriver {
  readonly #name: string;
  readonly #runner: Runner;
  readonly #blindSpots = new BlindSpots();
  readonly #yardstick: Yardstick;
  readonly #controls: Controls;
  readonly #shown = new Map<PlayedOrder, Shown>();
  #doubtOfCalls: string | undefined;
  #drifts = 0;
  #checks = 0;

  constructor(runner: Runner, name: string) {
    this.#name = name;
    this.#runner = runner;
    this.#yardstick = new Yardstick(runner);
    this.#controls = new Controls(runner.settings);
    runner.onRun = (run) => {
      for (const watcher of [this.#controls, this.#blindSpots]) watcher.add(run);
    };
  }

  async race(seed: number, only?: OrderPlan): Promise<Judged<SweepResult>> {
    const runner = this.#runner;
    try {
      const judged = await this.#searchUntilSure(seed, only);
      return { ...judged, checks: this.#checks, notes: [...(judged.notes ?? []), ...this.#notes] };
    } catch (error) {
      return {
        findings: [findingOf(error, 'error')],
        notes: [...runner.notes],
        timeline: runner.timeline.map(toStored),
      };
    } finally {
      await runner.discard();
    }
  }

  /** Whether an instance for each request could give orders that this search could not. */
  get hasTakenTurns(): boolean {
    return this.#controls.hasTakenTurns;
  }

  get #lack(): Finding | undefined {
    return this.#controls.findingWith(this.#runner.usedStores);
  }

  get #notes(): string[] {
    const { notes, blanks, comparison } = this.#runner;
    return [
      ...notes,
      ...blanks.notes,
      ...[...comparison.windows].map(
        (key) => `${key} has the present time in it, so its counts in all windows are added up`,
      ),
      ...comparison.unusedIgnores.map((name) => `nothing is named ${name}, so ignoring it had no effect`),
    ];
  }

  async #searchUntilSure(seed: number, only: OrderPlan | undefined): Promise<Judged<SweepResult>> {
    const { orders: budget, service } = this.#runner.settings;
    for (let attempt = 1; ; attempt++) {
      if (attempt > 1 || !this.#runner.hasWatched) {
        await this.#runner.watch(service.settings.graceMs * attempt ** 2);
        if (this.#controls.isHopeless) throw new FindingError(this.#lack as Finding);
        await this.#yardstick.prepare();
      }
      await this.#tryColdBurst();
      const startedAt = realTime.now();
      const orders = search({ seed, key: this.#name, budget, only, startsWithBurst: true });
      let next = orders.next();
      while (!next.done) next = orders.next(await this.#play(next.value));
      const { worst, again } = next.value;
      const isSure = worst?.outcome !== 'unsound' && (!again || again.outcome === 'fail');
      if (isSure || only || attempt === MOST_SEARCHES)
        return this.#conclude(next.value, realTime.now() - startedAt, only);
      // The subject's own memory may be what made two orders differ.
      if (attempt === MOST_SEARCHES - 1) this.#runner.needsFreshSubjects = true;
    }
  }

  /** A race may lie in what only the first requests do, such as making a lock. The search then needs cold subjects. */
  async #tryColdBurst(): Promise<void> {
    const runner = this.#runner;
    if (runner.needsFreshSubjects) return;
    const run = await runner.runCold({ actors: runner.settings.actors, isBurst: true });
    await this.#yardstick.prepare();
    if (!run.finding && (await this.#yardstick.judge(run)).kind === 'fits') return;
    // What a warm subject does too is found quicker there.
    await this.#yardstick.prepare();
    const warm = await runner.run({ actors: runner.settings.actors, isBurst: true });
    if (!warm.finding && (await this.#yardstick.judge(warm)).kind === 'fits') this.#yardstick.requireFreshSubjects();
  }

  async #play(plan: OrderPlan): Promise<PlayedOrder> {
    const runner = this.#runner;
    if (plan.needsNewProcess) await runner.discard();
    let hasIdsDiffered = false;
    for (let replays = 0; replays < MOST_REPLAYS; replays++) {
      await this.#yardstick.prepare();
      const run = await runner.run({ ...plan, actors: runner.settings.actors });
      const { timeline } = runner;
      if (run.finding?.verdict === 'error' || run.finding?.source === 'upstream')
        throw new FindingError({ ...run.finding, verdict: 'error' });
      if (run.finding)
        return this.#played({ run, timeline, finding: findingOfHalt(run.finding, plan.moves !== undefined) });
      const judgement = await this.#yardstick.judge(run);
      if (judgement.kind === 'fits') {
        this.#checks++;
        this.#doubtOfCalls ??= judgement.otherCalls && doubtOfCalls(run, judgement.otherCalls);
        return { steps: run.steps, isWhole: true, outcome: 'pass', sometimes: {} };
      }
      if (judgement.kind === 'stale' && ++this.#drifts === DRIFTS_FOR_FRESH) this.#yardstick.requireFreshSubjects();
      if (judgement.kind === 'stale') continue;
      // Two tokens that are made from the time are alike or not by chance.
      if (judgement.isOnlyInIds && !hasIdsDiffered) hasIdsDiffered = true;
      else return this.#played({ run, timeline, finding: findingOfDifference(judgement, run, runner.comparison) });
    }
    throw vacuous(
      'nothing was judged: the results of the one-at-a-time orders keep changing; name what varies with --ignore',
    );
  }

  #played(shown: Shown): PlayedOrder {
    const { run, finding } = shown;
    const outcome = finding.verdict === 'fail' ? 'fail' : 'unsound';
    const order = {
      steps: run.steps,
      isWhole: !run.finding,
      outcome,
      symptom: finding.invariant,
      sometimes: {},
    } as const;
    this.#shown.set(order, shown);
    return order;
  }

  async #conclude(
    conclusion: Conclusion,
    durationMs: number,
    only: OrderPlan | undefined,
  ): Promise<Judged<SweepResult>> {
    const { orders, isExhausted, worst, again } = conclusion;
    const how = only ? 'replayed' : worst ? 'stopped' : isExhausted ? 'exhausted' : 'sampled';
    const races = [{ name: this.#name, search: how, orders, durationMs: Math.ceil(durationMs) } as const];
    const flaw = await this.#runner.flawOfJump();
    const shown = worst && this.#shown.get(worst);
    if (!worst || !shown) {
      const doubt = flaw ?? this.#doubtOfCalls ?? this.#runner.unheld;
      const lack: Finding | undefined =
        this.#lack ??
        (doubt ? { verdict: 'vacuous', message: `no order broke serial, but ${doubt}` } : undefined) ??
        (await this.#blindSpots.finding(this.#runner)) ??
        (await findingOfLateWrites(this.#runner));
      const notes = lack || only ? [] : this.#controls.notes;
      const timeline = lack && this.#runner.timeline.map(toStored);
      return { races, findings: lack ? [lack] : [], controls: this.#controls.records, notes, timeline };
    }
    const isRepeated = !again || again.outcome === 'fail';
    const own: Finding = isRepeated
      ? shown.finding
      : {
          ...shown.finding,
          verdict: 'vacuous',
          message: `${shown.finding.message}, but the same order on a new subject did not`,
        };
    const [finding] = explain([own], this.#name, worst, { ...conclusion, again: undefined }) as [Finding];
    const broke = finding.verdict === 'fail' && finding.invariant ? [finding.invariant] : [];
    return {
      id: formatCase(this.#name, worst),
      races,
      findings: [withReplies(finding, shown.run, this.#runner.settings)],
      broke,
      confirmed: again && isRepeated,
      notes: flaw ? [flaw] : [],
      timeline: shown.timeline.map(toStored),
    };
  }
}
