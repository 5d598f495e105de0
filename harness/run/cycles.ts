// Runs a scenario's cycles one after another, each in a scope of its own.
import * as v from 'valibot';
import { InputError } from '../../input/input-error.ts';
import { callback, fields, validate } from '../../input/validate.ts';
import { Scope } from './scope.ts';
import type { Services } from './services.ts';

const optionsSchema = fields({ reset: v.optional(callback<() => unknown>()) });

export interface CycleRange {
  first: number;
  count: number;
}

/** Which faults and holds need not be reached here: those that an earlier process reached, or all in the replay of a case. */
type Earlier = readonly string[] | 'all';

export class Cycles {
  /** The cycles that have ended, over every call of `run`. */
  completed = 0;
  /** Changes as the scenario moves on, which restarts its timeout. */
  stage = 0;
  /** Resolves when the cycles that were started have ended, whether or not the scenario waits for them. */
  finished: Promise<unknown> = Promise.resolve();
  readonly #services: Services;
  readonly #range: CycleRange;
  readonly #judgeSideEffects: () => void;
  readonly #outer: Scope;
  readonly #inner: Scope[] = [];
  readonly #earlier: Earlier;
  #isRunning = false;

  constructor(services: Services, range: CycleRange, earlier: Earlier, judgeSideEffects: () => void) {
    this.#earlier = earlier;
    this.#services = services;
    this.#range = range;
    this.#judgeSideEffects = judgeSideEffects;
    this.#outer = this.#newScope();
  }

  get scope(): Scope {
    return this.#inner.at(-1) ?? this.#outer;
  }

  run(body: unknown, options: unknown = {}): Promise<number> {
    const { ledger } = this.#services;
    const running = ledger.watch(async () => {
      if (this.#isRunning) throw new InputError('run.cycles() is running already; await it before the next');
      const runBody = validate(callback<(cycle: number) => unknown>(), body, 'run.cycles');
      const { reset } = validate(optionsSchema, options, 'run.cycles');
      const { first, count } = this.#range;
      this.#isRunning = true;
      for (let cycle = first; cycle < first + count; cycle++) {
        if (reset && cycle > first) await this.#services.referee.counters.across(reset);
        ledger.cycle = cycle;
        await this.apart(`cycle ${cycle}`, () => runBody(cycle));
        ledger.cycle = undefined;
        this.completed++;
      }
      this.#isRunning = false;
      return count;
    });
    return this.follow(running);
  }

  /** The scenario does not end before this has. */
  follow<T>(work: Promise<T>): Promise<T> {
    this.finished = Promise.all([this.finished, work]);
    this.finished.catch(() => {});
    return work;
  }

  /** For a process that leaves the rest of the scenario to another. */
  reachedSoFar(): string[] {
    const reached = new Map<string, boolean>();
    for (const scope of [this.#outer, ...this.#inner]) Object.assign(scope, { sometimes: reached }).askJudges();
    const here = [...reached.keys()].filter((what) => reached.get(what));
    return [...new Set([...(this.#earlier === 'all' ? [] : this.#earlier), ...here])];
  }

  #newScope(): Scope {
    const { ledger, waiter } = this.#services;
    return new Scope(ledger, waiter, (what) => this.#earlier === 'all' || this.#earlier.includes(what));
  }

  async close(): Promise<void> {
    for (const scope of [this.#outer, ...this.#inner].reverse()) await scope.close();
  }

  /** Runs a cycle or a case in a scope of its own, then judges and ends what it began. */
  async apart<T>(title: string, body: () => T): Promise<Awaited<T>> {
    const { ledger, referee, timeline } = this.#services;
    const scope = this.#newScope();
    ledger.depth = this.#inner.push(scope);
    this.stage++;
    timeline.record('scenario', title);

    const result = await body();
    await referee.endScope();
    this.#judgeSideEffects();
    scope.askJudges();
    ledger.stopIfHalted();
    await scope.close();
    ledger.stopIfHalted();

    this.#inner.pop();
    ledger.depth--;
    this.stage++;
    return result;
  }
}
