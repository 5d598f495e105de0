// One face for the virtual clock and the real one, so that a scenario runs unchanged on either.
import { durationMs, formatDuration, type Duration } from '../../input/duration.ts';
import { validate } from '../../input/validate.ts';
import { realTime } from '../../logs/real-time.ts';
import type { Timeline } from '../../logs/timeline.ts';
import type { Waiter } from '../../logs/waiter.ts';
import type { Scope } from './scope.ts';
import { ClockLeader } from './shared-clock.ts';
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
  readonly #leaders = new Set<ClockLeader>();
  #jumpedMs = 0;
  #advances = 0;

  constructor(virtual: VirtualClock | undefined, timeline: Timeline, waiter: Waiter) {
    this.kind = virtual ? 'virtual' : 'real';
    this.#virtual = virtual;
    this.#timeline = timeline;
    this.#waiter = waiter;
  }

  get isAdvancing(): boolean {
    return this.#advances > 0;
  }

  async advance(duration: Duration): Promise<void> {
    const ms = validate(durationMs, duration, 'clock.advance');
    this.#advances++;
    await this.#pass(ms).finally(() => this.#advances--);
  }

  async #pass(ms: number): Promise<void> {
    this.#timeline.record('clock', `${this.#virtual ? 'jumps' : 'waits'} ${formatDuration(ms)}`);
    this.#jumpedMs += ms;
    const leaders = [...this.#leaders];
    for (const leader of leaders) leader.jumpTo(this.#jumpedMs);
    await this.#waiter.excuse(this.#virtual?.advance(ms) ?? realTime.sleep(ms));
    if (leaders.length === 0) return;
    await this.#waiter.until('the child processes to follow the clock', () =>
      leaders.every(({ isFollowed }) => isFollowed),
    );
  }

  /** What a child needs in order to follow the virtual clock. The real one is shared as it is. */
  async share(scope: Scope): Promise<{ env: NodeJS.ProcessEnv; hasMissedAJump(): boolean } | undefined> {
    if (!this.#virtual) return undefined;
    const leader = new ClockLeader(this.#jumpedMs);
    this.#leaders.add(leader);
    scope.defer(() => {
      this.#leaders.delete(leader);
      leader.close();
    });
    return {
      env: { SOAK_CLOCK: await leader.listen() },
      hasMissedAJump: () => leader.hasJumped && !leader.hadFollower,
    };
  }

  /** Real time cannot be stopped. */
  pause(): () => void {
    return this.#virtual?.pause() ?? (() => {});
  }
}
