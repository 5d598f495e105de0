// A blank stands for a word that was seen to differ between two identical runs. It takes no more than that showed.
import { timeOf, type Span, type Time } from './times.ts';
import { amountOf, commonEnds, hasEnds, looksLikeId, type Ends } from './words.ts';

/** Far enough apart that the values of one run cannot be taken for another sequence's. */
export const SEQUENCE_GAP = 10_007;
/** A time may have been worked out from one that was rounded to a second, as Redis's `TTL` is. */
const ROUNDING_MS = 500;

/** Blanks with one `name` stand for one value, and those with two names for two. */
export type Blank =
  | { kind: 'id'; name: string; ends: Ends }
  | { kind: 'sequence'; name: string; sequence: number }
  | { kind: 'amount'; name?: string; unit: string; low: number; high: number }
  /** Each run shows a range for how far ahead of the clock it lies. These are the closest bounds, which jitter makes cross. */
  | { kind: 'time'; name?: undefined; least: number; most: number }
  | { kind: 'anything'; name?: string; ends: Ends };

/** A field's separators and words. A blank in place of the list stands for the whole text. */
export type Parts = (string | Blank)[] | Blank;

export interface Seen {
  word: string;
  /** That of the run which left it. */
  span: Span;
}

/** Decides on a word that was `a` in the first run and `b` in another. With no blank, it must stay as it is. */
export type BlankFor = (a: Seen, b: Seen) => Blank | undefined;

/** Neither can follow from what a subject remembers, as a count can. */
export const idsAndTimes: BlankFor = (a, b) => {
  const [first, second] = [distanceOf(a), distanceOf(b)];
  if (first && second)
    return { kind: 'time', least: Math.max(first.least, second.least), most: Math.min(first.most, second.most) };
  return looksLikeId(a.word) && looksLikeId(b.word)
    ? { kind: 'id', name: a.word, ends: commonEnds(a.word, b.word) }
    : undefined;
};

export const anyVariation: BlankFor = (a, b) => {
  const [first, second] = [amountOf(a.word), amountOf(b.word)];
  // Where two places had the same short code in both runs, they must in any.
  const isCode = /^\w{5,} \w{5,}$/.test(`${a.word} ${b.word}`);
  const name = isCode ? `${a.word} ${b.word}` : undefined;
  const known = idsAndTimes(a, b);
  if (known || !first || first.unit !== second?.unit)
    return known ?? { kind: 'anything', name, ends: commonEnds(a.word, b.word) };
  const [low, high] = [Math.min(first.value, second.value), Math.max(first.value, second.value)];
  return { kind: 'amount', name: high - low >= 1000 ? name : undefined, unit: first.unit, low, high };
};

/** For a run in which each sequence started at one of these values. */
export function sequenceBlanks(starts: readonly number[]): BlankFor {
  return (a, b) => {
    const value = lastNumberIn(b.word);
    const sequence = starts.findIndex((start) => value > start && value < start + SEQUENCE_GAP);
    return sequence === -1 ? idsAndTimes(a, b) : { kind: 'sequence', sequence, name: String(lastNumberIn(a.word)) };
  };
}

/** `own` had the words `first`, and in another run they were `theirs`. */
export function merged(
  own: Parts,
  first: { words: string[]; span: Span },
  theirs: { words: string[]; span: Span },
  blankFor: BlankFor,
): Parts {
  if (!Array.isArray(own)) return own;
  const seen = ({ words, span }: typeof first, at: number): Seen => ({ word: words[at] ?? '', span });
  const isAlike = own.length === theirs.words.length && own.every((part, at) => at % 2 || part === theirs.words[at]);
  // The texts differ in more than their words. No word is at -1, so the whole becomes a blank only if anything may.
  if (!isAlike) return blankFor(seen(first, -1), seen(theirs, -1)) ?? own;
  return own.map((part, at) => {
    const [a, b] = [seen(first, at), seen(theirs, at)];
    if (typeof part === 'string') return part === b.word ? part : (blankFor(a, b) ?? part);
    return widened(part, b) ?? (/amount|anything/.test(part.kind) ? anyVariation(a, b) : blankFor(a, b)) ?? part;
  });
}

/** Nothing if the word is not of its kind. */
function widened(blank: Blank, seen: Seen): Blank | undefined {
  if (blank.kind === 'time') {
    const { least, most } = distanceOf(seen) ?? {};
    if (least === undefined || most === undefined) return undefined;
    return { ...blank, least: Math.max(blank.least, least), most: Math.min(blank.most, most) };
  }
  if (blank.kind !== 'amount') return takes(blank, seen) ? blank : undefined;
  const { value, unit } = amountOf(seen.word) ?? {};
  if (value === undefined || unit !== blank.unit) return undefined;
  return { ...blank, low: Math.min(blank.low, value), high: Math.max(blank.high, value) };
}

/** An amount or a time may lie outside those that were seen, by as much as they differed. */
export function takes(part: string | Blank, seen: Seen): boolean {
  if (typeof part === 'string') return part === seen.word;
  if (part.kind === 'id') return seen.word.length >= part.name.length / 2 && hasEnds(seen.word, part.ends);
  if (part.kind === 'sequence') return /\d/.test(seen.word);
  if (part.kind === 'anything') return hasEnds(seen.word, part.ends);
  if (part.kind === 'amount') {
    const [{ value = NaN, unit } = {}, apart] = [amountOf(seen.word), part.high - part.low];
    return unit === part.unit && value >= part.low - apart && value <= part.high + apart;
  }
  const [{ least = NaN, most = NaN } = {}, jitter] = [distanceOf(seen), Math.max(0, part.least - part.most)];
  return most >= part.least - 2 * jitter && least <= part.most + 2 * jitter;
}

/** By how much a value that is right could be changed, and still be taken. For a time, it is in milliseconds. */
export function leewayOf(blank: Blank, first: Seen): number {
  if (blank.kind === 'amount') return 2 * (blank.high - blank.low);
  if (blank.kind !== 'time') return Infinity;
  const { least = 0, most = 0 } = distanceOf(first) ?? {};
  return 2 * (most - least) + 2 * Math.max(0, blank.least - blank.most);
}

/** What must be the same wherever its blank's name is. A sequence's value may stand in a longer word, as in INV-0042. */
export function identityOf(blank: Blank, word: string): string {
  return blank.kind === 'sequence' ? String(lastNumberIn(word)) : word;
}

/** How far a time lies from the moment at which it was worked out, which is some moment of its run. */
function distanceOf({ word, span }: Seen): { least: number; most: number } | undefined {
  const time: Time | undefined = timeOf(word, span);
  const slackMs = Math.max(ROUNDING_MS, time?.unitMs ?? 0);
  return time && { least: time.ms - slackMs - span[1], most: time.ms + slackMs - span[0] };
}

function lastNumberIn(word: string): number {
  return Number(word.match(/\d+/g)?.at(-1));
}
