// Every wait goes through here, so each has a deadline and says what it waited for.
import { callSite, type CallSite } from '../call-site.ts';
import { formatDuration } from './milliseconds.ts';
import { realTime } from './real-time.ts';

const POLL_MS = 2;
const WATCH_MS = 25;
const STUCK_MS = 1000;

export class DeadlineError extends Error {
  override name = 'DeadlineError';
  readonly site: CallSite;

  constructor(what: string, deadlineMs: number, site: CallSite) {
    super(`waited ${formatDuration(deadlineMs)} for ${what}`);
    this.site = site;
  }
}

export function abandoned(): Error {
  return Object.assign(new Error('the run has ended'), { name: 'AbandonedError' });
}

/** A function is asked when the deadline passes, so it can say how far things got. */
type Description = string | (() => string);

interface WaitOptions {
  deadlineMs?: number;
  /** The deadline starts again whenever this value changes. */
  progress?: () => unknown;
  /** Where the wait was asked for, if the caller knows. Taking a stack costs more than most waits. */
  site?: CallSite;
}

export class Waiter {
  readonly deadlineMs: number;
  #excuses = 0;
  #excusedMs = 0;
  #excusedSince = 0;
  #abandoned = false;
  #isClosed = false;

  constructor(deadlineMs: number) {
    this.deadlineMs = deadlineMs;
  }

  /** Stops all deadlines while `work` runs. Waiting out a TTL is not the subject being slow. */
  async excuse(work: Promise<void>): Promise<void> {
    if (this.#excuses++ === 0) this.#excusedSince = realTime.now();
    try {
      await work;
    } finally {
      if (--this.#excuses === 0) this.#excusedMs += realTime.now() - this.#excusedSince;
    }
  }

  /** Ends the polling of waits that no one will look at any more. */
  abandon(): void {
    this.#abandoned = true;
  }

  /** Gives up every wait that is left, so that none keeps this process alive. They never settle. */
  close(): void {
    this.#abandoned = this.#isClosed = true;
  }

  until(what: Description, ready: () => unknown, options: WaitOptions = {}): Promise<void> {
    // The outer deadline is for a condition that never answers.
    const deadlineMs = 2 * (options.deadlineMs ?? this.deadlineMs) + STUCK_MS;
    const { progress, site = callSite() } = options;
    const polling = this.#poll(what, ready, { deadlineMs: options.deadlineMs, progress, site });
    return this.within(what, polling, { deadlineMs, progress, site });
  }

  async #poll(what: Description, ready: () => unknown, options: WaitOptions): Promise<void> {
    const overdue = this.#deadline(what, options);
    for (;;) {
      // Asked first, so that the condition gets one more look after a stall of the whole process.
      const error = overdue();
      if (await ready()) return;
      if (error) throw error;
      if (this.#abandoned) throw abandoned();
      await realTime.sleep(POLL_MS);
    }
  }

  within<T>(what: Description, work: Promise<T>, options: WaitOptions = {}): Promise<T> {
    const overdue = this.#deadline(what, options);
    return new Promise((resolve, reject) => {
      const watch = realTime.setInterval(() => {
        if (this.#isClosed) return realTime.clear(watch);
        const error = overdue();
        if (!error) return;
        realTime.clear(watch);
        // Bytes that arrived during a stall are read first.
        void realTime.nextTurn().then(() => reject(error));
      }, WATCH_MS);
      void work.then(resolve, reject).finally(() => realTime.clear(watch));
    });
  }

  #now(): number {
    return (this.#excuses > 0 ? this.#excusedSince : realTime.now()) - this.#excusedMs;
  }

  #deadline(what: Description, options: WaitOptions): () => Error | undefined {
    const { deadlineMs = this.deadlineMs, progress, site = callSite() } = options;
    let since = this.#now();
    let reached = progress?.();
    return () => {
      if (progress && progress() !== reached) [reached, since] = [progress(), this.#now()];
      if (this.#now() - since < deadlineMs) return undefined;
      return new DeadlineError(typeof what === 'string' ? what : what(), deadlineMs, site);
    };
  }
}
