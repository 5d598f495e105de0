// Decides when the subject has finished reacting, so that "not yet" cannot pass for "never".
import { realTime } from '../logs/real-time.ts';
import { shorten, type Timeline } from '../logs/timeline.ts';
import type { Waiter } from '../logs/waiter.ts';
import { movedBetween } from './counters/counters.ts';
import type { Moment, Observer } from './observer.ts';

/** Says what is still going on, or nothing if it is idle. */
export type Busy = () => string | undefined | Promise<string | undefined>;

const LOOK_EVERY_MS = 5;
/** While the whole process is stalled the subject cannot act either, so a long gap earns only this much. */
const MOST_CREDIT_MS = 10;

export class Quiet {
  readonly #observer: Observer;
  readonly #timeline: Timeline;
  readonly #waiter: Waiter;
  readonly #stillMs: number;
  readonly #conditions = new Set<Busy>();
  #last: { moment: Moment; logActivity: number; actions: number } | undefined;

  constructor(observer: Observer, timeline: Timeline, waiter: Waiter, stillMs: number) {
    this.#observer = observer;
    this.#timeline = timeline;
    this.#waiter = waiter;
    this.#stillMs = stillMs;
  }

  require(condition: Busy): () => void {
    this.#conditions.add(condition);
    return () => void this.#conditions.delete(condition);
  }

  async whatIsBusy(): Promise<string[]> {
    const reasons = await Promise.all([...this.#conditions].map(async (condition) => condition()));
    return reasons.filter((reason) => reason !== undefined);
  }

  /** Returns at once if nothing has happened since the subject was last found quiet. */
  async confirm(): Promise<Moment> {
    const { moment, reasons } = await this.#look();
    return reasons.length === 0 ? moment : this.reach();
  }

  async reach(): Promise<Moment> {
    let { moment, reasons } = await this.#look();
    let stillForMs = 0;
    let lookedAt = realTime.now();
    const isQuiet = async (): Promise<boolean> => {
      await realTime.sleep(LOOK_EVERY_MS);
      const gapMs = realTime.now() - lookedAt;
      lookedAt += gapMs;
      const look = await this.#look();
      moment = look.moment;
      if (look.reasons.length > 0) reasons = look.reasons;
      stillForMs = look.reasons.length > 0 ? 0 : stillForMs + Math.min(gapMs, MOST_CREDIT_MS);
      return look.reasons.length === 0 && stillForMs >= this.#stillMs;
    };
    await this.#waiter.until(() => `the subject to go quiet, but ${reasons.join('; ')}`, isQuiet, {
      deadlineMs: this.#waiter.deadlineMs + this.#stillMs,
    });
    return moment;
  }

  async #look(): Promise<{ moment: Moment; reasons: string[] }> {
    const reasons = await this.whatIsBusy();
    const moment = await this.#observer.observe();
    const { activity: logActivity, latest } = this.#observer.log;
    const actions = this.#timeline.countOf('client') + this.#timeline.countOf('clock');
    const last = this.#last;
    this.#last = { moment, logActivity, actions };

    if (actions !== last?.actions) reasons.push('the scenario kept calling');
    const moved = last ? movedBetween(last.moment.counters, moment.counters).slice(0, 5) : [];
    const hint = '(if it moves by itself, declare it as background)';
    if (moved.length > 0) reasons.push(`${moved.join(', ')} kept moving ${hint}`);
    if (logActivity !== last?.logActivity) reasons.push(`the log kept moving ${hint}: ${shorten(latest, 120)}`);
    return { moment, reasons };
  }
}
