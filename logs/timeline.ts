// One ordered record of what happened in a scenario. Counts are exact; only the latest events are kept.
import { realTime } from './real-time.ts';
import { Secrets } from './secrets.ts';

export type Actor = 'scenario' | 'check' | 'client' | 'subject' | 'upstream' | 'log' | 'clock' | 'network';

export interface TimelineEvent {
  /** Real milliseconds since the scenario began. */
  atMs: number;
  actor: Actor;
  text: string;
  /** The number of the client's or the upstream's call that this belongs to. */
  call?: number;
  /** How often it happened, where a long run of repeats was folded into this event. */
  times?: number;
}

const KEPT_EVENTS = 60;
const LONGEST_TEXT = 300;
const LONGEST_LOG_LINE = 8000;
/** A subject that polls while a check waits would otherwise push the cause out of the record. */
const FOLD_AFTER = 12;

/** `whole` is the text of a log line that had to be shortened. */
type OnEvent = (event: TimelineEvent, whole?: string) => void;

export class Timeline {
  readonly secrets = new Secrets();
  readonly #startedAt = realTime.now();
  readonly #events: TimelineEvent[] = [];
  readonly #counts = new Map<Actor, number>();
  readonly #onEvent: OnEvent | undefined;

  constructor(onEvent?: OnEvent) {
    this.#onEvent = onEvent;
  }

  record(actor: Actor, text: string, call?: number): void {
    const atMs = Math.round((realTime.now() - this.#startedAt) * 10) / 10;
    const safe = this.secrets.hide(shorten(text, LONGEST_LOG_LINE));
    const whole = actor === 'log' && safe.length > LONGEST_TEXT ? safe : undefined;
    this.add({ atMs, actor, text: shorten(safe, LONGEST_TEXT), call }, whole);
  }

  add(event: TimelineEvent, whole?: string): void {
    this.#counts.set(event.actor, this.countOf(event.actor) + 1);
    this.#onEvent?.(event, whole);
    const latest = this.#events.slice(-FOLD_AFTER);
    const isRun = latest.length === FOLD_AFTER && latest.every(({ actor }) => actor === event.actor);
    const twin = isRun ? latest.findLast(({ text }) => text === event.text) : undefined;
    if (twin) twin.times = (twin.times ?? 1) + 1;
    else if (this.#events.push(event) > KEPT_EVENTS) this.#events.shift();
  }

  countOf(actor: Actor): number {
    return this.#counts.get(actor) ?? 0;
  }

  tail(): TimelineEvent[] {
    return structuredClone(this.#events);
  }
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** The start of some bytes, quoted, for one line of the timeline. */
export function preview(data: Buffer | string): string {
  const start = typeof data === 'string' ? data : data.toString('utf8', 0, 500);
  return JSON.stringify(shorten(start, 120));
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
