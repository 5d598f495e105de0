// A sinon clock that flows with real time and can jump. Only what tells the time is faked:
// with a fake nextTick or setImmediate, node:http2, grpc-js and undici hang.
import { AsyncResource } from 'node:async_hooks';
import { createRequire, syncBuiltinESMExports } from 'node:module';
import type { SinonFakeTimers, SinonStatic } from 'sinon';
import { callSite, type CallSite } from '../../logs/call-site.ts';
import { realTime } from '../../logs/real-time.ts';

/** A pause ends by itself, in case what it waits for needs a timer after all. */
const LONGEST_PAUSE_MS = 500;

export interface PendingTimer {
  kind: 'setTimeout' | 'setInterval';
  delayMs: number;
  site: CallSite;
}

type Timer = NodeJS.Timeout;
type SetTimer = (callback: (...args: unknown[]) => void, delayMs?: number, ...args: unknown[]) => Timer;

export function installVirtualClock(aheadMs = 0): VirtualClock {
  const require = createRequire(import.meta.url);
  // These take their timers when they load, and must keep real ones, as sockets do.
  for (const name of ['node:http', 'node:https', 'node:http2', 'node:child_process']) require(name);
  // An import would give sinon's browser bundle, which leaves node:timers/promises alone.
  const sinon = require('sinon') as SinonStatic;
  const fake = sinon.useFakeTimers({
    now: realTime.epochMs() + Math.round(aheadMs),
    toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'hrtime'],
    shouldClearNativeTimers: true,
  });
  // sinon would replace the whole object, and its other methods with stubs.
  const startedAt = realTime.now() - fake.now;
  performance.now = () => startedAt + fake.now;
  AbortSignal.timeout = (delayMs) => {
    const controller = new AbortController();
    const reason = new DOMException('The operation was aborted due to timeout', 'TimeoutError');
    setTimeout(() => controller.abort(reason), delayMs).unref();
    return controller.signal;
  };
  syncBuiltinESMExports();
  return new VirtualClock(fake);
}

export class VirtualClock {
  readonly #fake: SinonFakeTimers;
  readonly #setBareTimeout: SetTimer;
  readonly #pending = new Map<number, PendingTimer & { timer: Timer }>();
  /** The virtual time at the real moment `#realBase`. */
  #base: number;
  #realBase = realTime.now();
  #pauses = 0;
  #work: Promise<void> = Promise.resolve();

  constructor(fake: SinonFakeTimers) {
    this.#fake = fake;
    this.#base = fake.now;
    this.#setBareTimeout = fake.setTimeout as unknown as SetTimer;
    // sinon's time stands still between ticks. A timer set after a long synchronous import would then fire early,
    // and a loop on Date.now() would never end. So its time is computed, and it may only move it forward.
    Object.defineProperty(fake, 'now', {
      get: () => Math.floor(this.#now()),
      set: (time: number) => {
        this.#base += Math.max(0, time - this.#now());
      },
    });
    this.#track('setTimeout', 'clearTimeout');
    this.#track('setInterval', 'clearInterval');
    this.#flow();
  }

  get timers(): (PendingTimer & { timer: Timer })[] {
    return [...this.#pending.values()];
  }

  advance(ms: number): Promise<void> {
    this.#work = this.#work.then(() => this.#runTimers(ms));
    return this.#work;
  }

  /** Stops time until the returned function is called. */
  pause(): () => void {
    this.#changePauses(1);
    let isPaused = true;
    const resume = (): void => {
      if (isPaused) this.#changePauses(-1);
      isPaused = false;
      realTime.clear(limit);
    };
    const limit = realTime.setTimeout(resume, LONGEST_PAUSE_MS);
    return resume;
  }

  #now(): number {
    return this.#base + (this.#pauses > 0 ? 0 : realTime.now() - this.#realBase);
  }

  #changePauses(by: number): void {
    [this.#base, this.#realBase] = [this.#now(), realTime.now()];
    this.#pauses += by;
  }

  #flow(): void {
    realTime.setTimeout(() => void this.advance(0).then(() => this.#flow()), 1).unref();
  }

  /** Fires each timer that is due within `ms`, with a turn of the event loop after it, as real timers have. */
  async #runTimers(ms: number): Promise<void> {
    let isDone = false;
    this.#setBareTimeout(() => (isDone = true), ms);
    for (;;) {
      while (this.#pauses > 0) await realTime.sleep(1);
      try {
        this.#fake.next();
      } catch (error) {
        process.nextTick(() => {
          throw error;
        });
      }
      if (isDone) return;
      await realTime.nextTurn();
    }
  }

  #track(kind: PendingTimer['kind'], clearName: 'clearTimeout' | 'clearInterval'): void {
    const methods = this.#fake as unknown as Record<typeof kind, SetTimer> &
      Record<typeof clearName, (timer?: Timer) => void>;
    const [set, clear] = [methods[kind], methods[clearName]];
    methods[kind] = (callback, delayMs = 0, ...args) => {
      // Real timers carry the AsyncLocalStorage context of whoever set them.
      const inContext = AsyncResource.bind(callback);
      const fire = (): void => {
        if (kind === 'setTimeout') this.#pending.delete(Number(timer));
        inContext.apply(timer, args);
      };
      // Node's shortest delay is 1 ms. An interval of 0 would never let time move on.
      const timer = set(fire, delayMs >= 1 ? delayMs : 1);
      this.#pending.set(Number(timer), { kind, delayMs, timer, site: callSite() });
      // sinon's timers lack these two.
      const close = (): Timer => {
        methods[clearName](timer);
        return timer;
      };
      return Object.assign(timer, { close, [Symbol.dispose]: close });
    };
    methods[clearName] = (timer) => {
      this.#pending.delete(Number(timer));
      clear(timer);
    };
  }
}
