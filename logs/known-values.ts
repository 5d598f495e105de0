// Values that are known to be secret, and the search for them in a text, whose time hardly grows with their number.
import type { Span } from './hidden.ts';
import { looksLikeKey } from './secret-values.ts';

/** Values are filed by their first characters, so none can be shorter. */
export const SHORTEST = 4;
/** So much of a key's start is hidden even with no sign that the text was cut there. */
const TELLING_START = 16;
/** The same of any value. It also keeps a text that repeats itself from being read again and again. */
const LONG_START = 64;
const WORD = /[\w-]/;

export interface Known {
  /** What is looked for. */
  text: string;
  value: string;
  /** How much of `text` only says where the value stands, and stays. */
  lead?: number;
  /** Set for one so short that it is hidden only as a word of its own. */
  isWord?: boolean;
}

export class KnownValues {
  readonly #most: number;
  /** The latest is last. */
  readonly #all = new Map<string, Known>();
  /** Each list is sorted. */
  readonly #byStart = new Map<number, Known[]>();

  /** Past `most` entries, the one that was added longest ago is forgotten. */
  constructor(most: number) {
    this.#most = most;
  }

  /** The value that this text spells. */
  get(text: string): string | undefined {
    return this.#all.get(text)?.value;
  }

  add(given: Known): void {
    if (given.text.length < SHORTEST) return;
    const old = this.#all.get(given.text);
    this.#all.delete(given.text);
    this.#all.set(given.text, old ?? given);
    if (old) return;
    const start = startAt(given.text, 0);
    const alike = this.#byStart.get(start);
    if (alike) alike.splice(countUpTo(alike, given.text), 0, given);
    else this.#byStart.set(start, [given]);
    if (this.#all.size > this.#most) this.#forget(this.#all.values().next().value as Known);
  }

  /** Where one stands whole, or as far as the text had been shortened to. They may overlap. */
  spansIn(text: string, { onlyWhole = false } = {}): Span[] {
    const spans: Span[] = [];
    for (let at = 0; this.#all.size > 0 && at + SHORTEST <= text.length; at++) {
      const alike = this.#byStart.get(startAt(text, at));
      if (!alike) continue;
      const [whole, part] = [wholeAt(text, at, alike), onlyWhole ? undefined : partAt(text, at, alike)];
      const span = part && part.end > (whole?.end ?? 0) ? part : whole;
      if (!span) continue;
      spans.push(span);
      // Another may begin in its last characters.
      at = Math.max(at, span.end - TELLING_START);
    }
    return spans;
  }

  #forget(known: Known): void {
    const start = startAt(known.text, 0);
    const alike = this.#byStart.get(start) ?? [];
    this.#all.delete(known.text);
    alike.splice(countUpTo(alike, known.text) - 1, 1);
    if (alike.length === 0) this.#byStart.delete(start);
  }
}

function startAt(text: string, at: number): number {
  let code = 0;
  for (let index = at; index < at + SHORTEST; index++) code = (code << 7) | (text.charCodeAt(index) & 127);
  return code;
}

/** How many of the sorted values come no later than this text. */
function countUpTo(sorted: Known[], text: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as Known).text <= text) low = middle + 1;
    else high = middle;
  }
  return low;
}

function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one.charCodeAt(length) === other.charCodeAt(length)) length++;
  return length;
}

/** The longest. A value that a text starts with sorts just before it, or before what it shares with the one that does. */
function wholeAt(text: string, at: number, sorted: Known[]): Span | undefined {
  for (let rest = text.slice(at), known; (known = sorted[countUpTo(sorted, rest) - 1]);) {
    const { text: wanted, value, lead = 0, isWord } = known;
    const length = sharedLength(wanted, rest);
    const isInWord = (lead === 0 && WORD.test(text[at - 1] ?? '')) || WORD.test(text[at + length] ?? '');
    if (length === wanted.length && !(isWord && isInWord)) return { start: at + lead, end: at + length, value };
    rest = rest.slice(0, Math.min(length, wanted.length - 1));
  }
  return undefined;
}

function partAt(text: string, at: number, sorted: Known[]): Span | undefined {
  const rest = text.slice(at);
  const next = countUpTo(sorted, rest);
  const [before = 0, after = 0] = [sorted[next - 1], sorted[next]].map((known) =>
    known && !known.isWord ? sharedLength(known.text, rest) : 0,
  );
  const length = Math.max(before, after);
  const isTelling = length >= LONG_START || (length >= TELLING_START && looksLikeKey(rest.slice(0, length)));
  if (length < SHORTEST || !(isTelling || isCutAt(text, at + length))) return undefined;
  return { start: at, end: at + length, value: sorted[before > after ? next - 1 : next]?.value ?? '' };
}

/** By us, by `util.inspect`, or by a subject. */
function isCutAt(text: string, at: number): boolean {
  return text[at] === '…' || text.startsWith('...', /['"`]/.test(text[at] ?? '') ? at + 1 : at);
}
