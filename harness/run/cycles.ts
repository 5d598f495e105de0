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
  #inner: Scope | undefined;
  #isRunning = false;

  constructor(services: Services, range: CycleRange, judgeSideEffects: () => void) {
    this.#services = services;
    this.#range = range;
    this.#judgeSideEffects = judgeSideEffects;
    this.#outer = new Scope(services.ledger, services.waiter);
  }

  get scope(): Scope {
    return this.#inner ?? this.#outer;
  }

  run(body: unknown, options: unknown = {}): Promise<number> {
    const running = this.#services.ledger.watch(async () => {
      if (this.#isRunning) throw new InputError('run.cycles() is running already; await it before the next');
      const runBody = validate(callback<(cycle: number) => unknown>(), body, 'run.cycles');
      const { reset } = validate(optionsSchema, options, 'run.cycles');
      const { first, count } = this.#range;
      this.#isRunning = true;
      for (let cycle = first; cycle < first + count; cycle++) {
        if (reset && cycle > first) await this.#services.referee.counters.across(reset);
        await this.#runOne(cycle, runBody);
      }
      this.#isRunning = false;
      return count;
    });
    this.finished = running;
    return running;
  }

  async close(): Promise<void> {
    await this.#inner?.close();
    await this.#outer.close();
  }

  async #runOne(cycle: number, body: (cycle: number) => unknown): Promise<void> {
    const { ledger, referee, timeline, waiter } = this.#services;
    const scope = new Scope(ledger, waiter);
    this.#inner = scope;
    this.stage++;
    ledger.cycle = cycle;
    timeline.record('scenario', `cycle ${cycle}`);

    await body(cycle);
    await referee.endCycle();
    this.#judgeSideEffects();
    scope.askJudges();
    ledger.stopIfHalted();
    await scope.close();
    ledger.stopIfHalted();

    this.#inner = ledger.cycle = undefined;
    this.stage++;
    this.completed++;
  }
}
