// The outcomes of the one-at-a-time orders, by which every other is judged. Each is run when it is first needed.
import { isDeepStrictEqual } from 'node:util';
import { vacuous } from '../../assertions/verdict.ts';
import { anyVariation, idsAndTimes, sequenceBlanks } from '../stores/data/blanks.ts';
import type { Item } from '../stores/data/item.ts';
import { Pattern, type Differences, type Stray } from '../stores/data/pattern.ts';
import type { Run } from './one-run.ts';
import { replyGroup } from './replies.ts';
import type { Runner } from './runner.ts';
import { keyOf, ordersFor } from './serial-orders.ts';
import type { Actor } from './settings.ts';

/** A run with this pause before each step shows which values are durations. */
const SLOW = { stepDelayMs: 12 };
/** The most that the pauses of one run add up to. */
const SLOWEST_MS = 8000;
const CLOSER_LOOKS = 12;
const RECHECKED = 3;
const FRESH_NOTE =
  'the same requests gave another result after the stores were reset, so the subject keeps state of its own, and each order gets a new process';

export type Judgement =
  /** `otherCalls` is an order that it fits, if it fits none that made the same calls. */
  | { kind: 'fits'; otherCalls?: Pick<Known, 'order' | 'calls'> }
  /** What was learnt no longer holds, so the order must be played again. */
  | { kind: 'stale' }
  | ({ kind: 'differs'; nearest: Actor[]; isOnlyInIds: boolean } & Differences);

type Fit = Extract<Judgement, { kind: 'fits' }>;

/** What is known of one order. */
interface Known {
  order: Actor[];
  pattern: Pattern;
  /** Those of each run from which it was learnt. */
  calls: Run['calls'][];
  /** How many closer looks it has had, and the longest pause before each step in one. */
  looks: number;
  slowestMs: number;
}

export class Yardstick {
  readonly #runner: Runner;
  readonly #known = new Map<string, Known>();
  #generation = 0;

  constructor(runner: Runner) {
    this.#runner = runner;
  }

  /** Learns the first order. A subject's seed data may differ from one start to the next, so that goes with its bench. */
  async prepare(): Promise<void> {
    const runner = this.#runner;
    await runner.warm();
    if (!runner.needsFreshSubjects && this.#generation !== runner.generation) this.#known.clear();
    this.#generation = runner.generation;
    const known = await this.#knownOf(runner.settings.actors);
    // The first requests may have used up something in the subject's memory, and the race with it.
    const coldRun = runner.takeColdRun();
    if (runner.needsFreshSubjects || !coldRun || known.pattern.fits(coldRun.outcome)) return;
    if ((await this.#recheck(known, coldRun)) === 'fits') return;
    this.requireFreshSubjects();
    await this.prepare();
  }

  async judge(run: Run): Promise<Judgement> {
    const runner = this.#runner;
    const wasFresh = runner.needsFreshSubjects;
    const tried: { known: Known; outcome: Item[] }[] = [];
    let fitting: Fit | undefined;
    for (const order of ordersFor(run, runner.settings)) {
      const absent = runner.settings.actors
        .filter((actor) => !order.includes(actor))
        .map(({ name }) => replyGroup(name));
      const [known, outcome] = [await this.#knownOf(order), run.outcome.filter(({ group }) => !absent.includes(group))];
      if (runner.needsFreshSubjects !== wasFresh) return { kind: 'stale' };
      if (!known.pattern.fits(outcome)) tried.push({ known, outcome });
      else if (!(fitting = fitOf(known, run)).otherCalls) break;
    }
    if (fitting) return fitting;
    const distanceOf = ({ known, outcome }: (typeof tried)[number]): number =>
      Object.values(known.pattern.differences(outcome)).flat().length;
    const straysOf = ({ known, outcome }: (typeof tried)[number]): number =>
      known.pattern.straysIn(outcome)?.length ?? outcome.length;
    const byNearness = (a: (typeof tried)[number], b: typeof a): number =>
      distanceOf(a) - distanceOf(b) || straysOf(a) - straysOf(b);
    tried.sort(byNearness);
    for (const { known, outcome } of tried.slice(0, RECHECKED)) {
      const kind = await this.#recheck(known, { ...run, outcome });
      if (kind === 'stale') return this.#forget();
      if (kind === 'fits') return fitOf(known, run);
    }
    const [nearest] = tried.sort(byNearness) as [(typeof tried)[number]];
    const [{ order, pattern }, isOnlyInIds] = [nearest.known, distanceOf(nearest) === 0];
    const differences = isOnlyInIds ? pattern.withIds(nearest.outcome) : pattern.differences(nearest.outcome);
    return { kind: 'differs', nearest: order, isOnlyInIds, ...differences };
  }

  requireFreshSubjects(): void {
    this.#runner.needsFreshSubjects = true;
    this.#runner.notes.add(FRESH_NOTE);
    this.#known.clear();
  }

  /**
   * Before the subject is blamed, the order is run again. The run in doubt then lies between two of the order's own, so a
   * time that has moved on is seen to vary. Earlier runs may also have agreed by chance, on a small random figure or on a
   * rounded duration, which grows while a request is held. Where that could be so, it is run slowly, and then more often.
   */
  async #recheck(known: Known, { outcome, steps, lengthMs }: Run): Promise<Judgement['kind']> {
    const { pattern } = known;
    const slowestMs = Math.min(lengthMs, SLOWEST_MS / Math.max(1, steps.length));
    const pausesEach = Math.max(1, steps.length / this.#runner.settings.actors.length - 1);
    // With these pauses, each request lasts as long as the whole run in doubt did.
    if (!(await this.#repeats(known, Math.min(slowestMs, lengthMs / pausesEach)))) return 'stale';
    while (!pattern.fits(outcome) && pattern.straysIn(outcome)?.every(mayBeChance)) {
      const isSlower = slowestMs > 2 * known.slowestMs;
      if (isSlower) known.slowestMs = slowestMs;
      else if (known.looks++ >= CLOSER_LOOKS) break;
      if (!(await this.#repeats(known, isSlower ? slowestMs : 0))) return 'stale';
    }
    return pattern.fits(outcome) ? 'fits' : 'differs';
  }

  /**
   * Runs the order again, and says whether it still gives the same. A figure that differs becomes a blank only once a later
   * run has the first figure again, since a count in the subject's memory would never return to that.
   */
  async #repeats({ order: actors, pattern }: Known, firstDelayMs: number): Promise<boolean> {
    const runner = this.#runner;
    const withOtherFigures: Item[][] = [];
    for (let stepDelayMs = firstDelayMs; withOtherFigures.length <= CLOSER_LOOKS; stepDelayMs = 0) {
      const { outcome } = await runner.runSoundly({ actors, stepDelayMs });
      pattern.learn(outcome, runner.needsFreshSubjects && stepDelayMs === 0 ? anyVariation : idsAndTimes);
      if (pattern.fits(outcome)) {
        for (const each of withOtherFigures) pattern.learn(each, anyVariation);
        runner.blanks.add(pattern.blanks);
        return true;
      }
      const strays = pattern.straysIn(outcome) ?? [];
      if (strays.length > 0 && strays.every(({ isFigure }) => isFigure)) withOtherFigures.push(outcome);
      // A slowed run may meet a timeout.
      else if (stepDelayMs === 0) return false;
    }
    return false;
  }

  async #forget(): Promise<Judgement> {
    this.#known.clear();
    await this.#runner.discard();
    return { kind: 'stale' };
  }

  async #knownOf(order: Actor[]): Promise<Known> {
    const known = this.#known.get(keyOf(order)) ?? { order, ...(await this.#learn(order)), looks: 0, slowestMs: 0 };
    this.#known.set(keyOf(order), known);
    return known;
  }

  async #learn(actors: Actor[]): Promise<Pick<Known, 'pattern' | 'calls'>> {
    const runner = this.#runner;
    const [first, second] = [await runner.runSoundly({ actors }), await runner.runSoundly({ actors, ...SLOW })];
    const pattern = patternOf(first, second);
    const isExplained = (): boolean =>
      pattern.fits(second.outcome) && noiseOf(pattern).every((place) => runner.noise.has(place));
    if (!isExplained()) {
      // A value that differs may be random, or may follow from what the subject remembers. To blank that would hide a bug.
      const fresh = runner.needsFreshSubjects
        ? pattern
        : patternOf(await runner.runAside({ actors }), await runner.runAside({ actors, ...SLOW }));
      for (const place of noiseOf(fresh)) runner.noise.add(place);
    }
    if (!isExplained() && !runner.needsFreshSubjects) {
      this.requireFreshSubjects();
      return this.#learn(actors);
    }
    if (!isExplained()) throw this.#unrepeatable(pattern, second);
    if (runner.settings.service.stores.some(({ kind }) => kind === 'postgres')) {
      // A sequence is no part of a transaction, so its values may be taken in any order, and may have gaps.
      const { outcome, sequenceStarts } = await runner.runSoundly({ actors, spreadsSequences: true });
      pattern.learn(outcome, sequenceBlanks(sequenceStarts));
    }
    runner.blanks.add(pattern.blanks);
    return { pattern, calls: [first.calls, second.calls] };
  }

  #unrepeatable(pattern: Pattern, { outcome }: Run): Error {
    const error = vacuous(
      'nothing was judged: the same requests, one at a time on two new subjects, gave different results; if that difference does not matter, name it with --ignore',
    );
    Object.assign(error.finding, this.#runner.comparison.describe(pattern.differences(outcome)));
    return error;
  }
}

function fitOf(known: Known, { calls }: Run): Fit {
  return {
    kind: 'fits',
    otherCalls: known.calls.some((each) => isDeepStrictEqual(each, calls)) ? undefined : known,
  };
}

function mayBeChance({ hasVaried, isStored, isFigure }: Stray): boolean {
  return hasVaried || (isFigure && !isStored);
}

function patternOf(first: Run, second: Run): Pattern {
  const pattern = new Pattern(first.outcome);
  pattern.learn(second.outcome, anyVariation);
  return pattern;
}

/** The places whose blanks are for neither ids nor times. */
function noiseOf({ blanks }: Pattern): string[] {
  return blanks.filter(({ kind }) => kind === 'amount' || kind === 'anything').map(({ place }) => place);
}
