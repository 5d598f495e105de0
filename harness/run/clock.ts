// One face for the virtual clock and the real one, so that a scenario runs unchanged on either.
import { durationMs, formatDuration, type Duration } from '../../input/duration.ts';
import { validate } from '../../input/validate.ts';
import { realTime } from '../../logs/real-time.ts';
import type { Timeline } from '../../logs/timeline.ts';
import type { Waiter } from '../../logs/waiter.ts';
import type { VirtualClock } from './virtual-clock.ts';

export type ClockKind = 'real' | 'virtual';

export interface Clock {
  readonly kind: ClockKind;
  /** Lets this much time pass: at once on the virtual clock, firing the timers that fall due, or else by waiting. */
  advance(duration: Duration): Promise<void>;
}

export class ScenarioClock implements Clock {
  readonly kind: ClockKind;
  readonly #virtual: VirtualClock | undefined;
  readonly #timeline: Timeline;
  readonly #waiter: Waiter;

  constructor(virtual: VirtualClock | undefined, timeline: Timeline, waiter: Waiter) {
    this.kind = virtual ? 'virtual' : 'real';
    this.#virtual = virtual;
    this.#timeline = timeline;
    this.#waiter = waiter;
  }

  async advance(duration: Duration): Promise<void> {
    const ms = validate(durationMs, duration, 'clock.advance');
    this.#timeline.record('clock', `${this.#virtual ? 'jumps' : 'waits'} ${formatDuration(ms)}`);
    await this.#waiter.excuse(this.#virtual?.advance(ms) ?? realTime.sleep(ms));
  }

  /** Real time cannot be stopped. */
  pause(): () => void {
    return this.#virtual?.pause() ?? (() => {});
  }
}
