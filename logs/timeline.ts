// One ordered record of what happened in a scenario. Counts are exact; only the latest events are kept.
import { isDeepStrictEqual } from 'node:util';
import { shorten } from '../basics/text.ts';
import { realTime } from '../basics/time/real-time.ts';
import { actorOf, type Actor, type Happening } from './events.ts';
import { Secrets } from './secrets.ts';

export interface TimelineEvent {
  /** Real milliseconds since the scenario began. */
  atMs: number;
  what: Happening;
  /** The number of the client's or the upstream's call that this belongs to. */
  call?: number;
  /** How often it happened, where a long run of repeats was folded into this event. */
  times?: number;
}

const KEPT_EVENTS = 60;
export const LONGEST_TEXT = 300;
const LONGEST_LOG_LINE = 8000;
/** A subject that polls while a check waits would otherwise push the cause out of the record. */
const FOLD_AFTER = 12;

export class Timeline {
  readonly secrets: Secrets;
  onEvent: ((event: TimelineEvent) => void) | undefined;
  #isInPrivateKey = false;
  #startedAt = realTime.now();
  readonly #events: TimelineEvent[] = [];
  readonly #counts = new Map<Actor, number>();

  constructor(secrets = new Secrets()) {
    this.secrets = secrets;
  }

  /** Counts the time from now on. */
  startNow(): void {
    this.#startedAt = realTime.now();
  }

  record(what: Happening, call?: number): void {
    this.add({ atMs: Math.round((realTime.now() - this.#startedAt) * 10) / 10, what, call });
  }

  /** Returns the event as it is kept: short, and with no secret. */
  add(given: TimelineEvent): TimelineEvent {
    const event = { ...given, what: this.#safe(given.what) };
    const actor = actorOf(event.what);
    this.#counts.set(actor, this.countOf(actor) + 1);
    this.onEvent?.(event);
    const latest = this.#events.slice(-FOLD_AFTER);
    const isRun = latest.length === FOLD_AFTER && latest.every(({ what }) => actorOf(what) === actor);
    const twin = isRun ? latest.findLast(({ what }) => isAlike(what, event.what)) : undefined;
    if (twin) twin.times = (twin.times ?? 1) + 1;
    else if (this.#events.push(event) > KEPT_EVENTS) this.#events.shift();
    return event;
  }

  /** For routine work, whose events would crowd out those that explain a finding. They are kept only if it fails. */
  async leavingOut<T>(work: () => Promise<T>): Promise<T> {
    const kept = this.tail();
    const result = await work();
    this.#events.splice(0, Infinity, ...kept);
    return result;
  }

  countOf(actor: Actor): number {
    return this.#counts.get(actor) ?? 0;
  }

  tail(): TimelineEvent[] {
    return structuredClone(this.#events);
  }

  #safe(what: Happening): Happening {
    const longest = what.kind === 'log' ? LONGEST_LOG_LINE : LONGEST_TEXT;
    if (what.kind === 'log') this.#followPrivateKey(what.line);
    const safe: Record<string, unknown> = { ...what };
    for (const name of Object.keys(safe)) {
      const value = safe[name];
      // Hidden before it is cut short, or half a secret could be left.
      if (typeof value === 'string') safe[name] = shorten(this.secrets.hide(shorten(value, LONGEST_LOG_LINE)), longest);
    }
    return safe as Happening;
  }

  /** A private key comes a line at a time, and only its first line says what it is. */
  #followPrivateKey(line: string): void {
    const isInside = this.#isInPrivateKey && /^\s*[\w+/]+=*\s*$/.test(line);
    if (isInside) this.secrets.learnValue(line, 'seen');
    this.#isInPrivateKey = isInside || (line.endsWith('PRIVATE KEY-----') && !line.includes('-----END'));
  }
}

/** The lines of an access log differ in their times and ids. A status or a small count does tell two lines apart. */
function isAlike(a: Happening, b: Happening): boolean {
  return a.kind === 'log' && b.kind === 'log' ? shapeOf(a) === shapeOf(b) : isDeepStrictEqual(a, b);
}

const shapes = new WeakMap<Happening, string>();

function shapeOf(log: Happening & { kind: 'log' }): string {
  const shape =
    shapes.get(log) ??
    log.line.replaceAll(/\d\d:\d\d:\d\d|\w+(?:[.-]\w+)*/g, (word) =>
      /\d/.test(word) && !/^\d{1,3}$/.test(word) ? '#' : word,
    );
  shapes.set(log, shape);
  return shape;
}
