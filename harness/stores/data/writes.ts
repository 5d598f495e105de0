// A control for the blanks: would the comparison notice if what one request wrote were lost?
//
// Two requests take a balance from 10 to 9.98 and then to 9.96, give or take 0.001. A lost write would leave it 0.02 off,
// which shows. If they take a quota from 1000 to 850 and then to 320, give or take 900, it would not.
import { groupBy } from '../../../basics/group-by.ts';
import { subtract } from '../../../basics/subtract.ts';
import { bareNameOf, placeOf, without, type Item } from './item.ts';
import type { Blanked } from './pattern.ts';
import { timeOf, type Span } from './times.ts';
import { amountOf, looksLikeId, wordsIn } from './words.ts';

/** What a request moves an amount by varies too, and only one run's is seen. */
const MARGIN = 4;
const KEPT_IDS = 8;

/** The changes to the stores since they were saved, as they stood when a request had ended. */
export interface Turn {
  changes: Item[];
  span: Span;
}

/** What the requests did to one place. */
export interface Write {
  place: string;
  /** Its table, without the schema, or its key; and its column or field there. */
  isTable: boolean;
  name: string;
  field: string;
  /** How many of the requests wrote there. */
  writers: number;
  /** A value that was there before has given way to another, and whether a word of it that looks like an id has gone. */
  isReplacement: boolean;
  hasLostId: boolean;
  /** The first few words that came, or else went, and look like ids. */
  ids: string[];
  /** It has only followed the clock, as `updated_at` does. */
  isStamp: boolean;
  /** The least by which one request moved an amount there, and a time ahead of the clock. */
  least: Least;
}

type Least = Record<'amount' | 'time', number>;

interface Value {
  item: Item;
  label: string;
  text: string;
}

/** The first turn is what was there before the requests. */
export function writesIn(turns: Turn[]): Write[] {
  const writes = new Map<string, Write>();
  /** By place, when the latest turn that wrote there began. */
  const writtenAt = new Map<string, number>();
  for (const [index, { changes, span }] of turns.entries()) {
    const earlier = turns[index - 1]?.changes ?? [];
    const [come, left] = [without(changes, earlier), without(earlier, changes)];
    const added = valuesOf([...come.filter(({ isGone }) => !isGone), ...left.filter(({ isGone }) => isGone)]);
    const removed = valuesOf([...come.filter(({ isGone }) => isGone), ...left.filter(({ isGone }) => !isGone)]);
    const kept = valuesOf(earlier.filter(({ isGone }) => !isGone));
    for (const place of new Set([...added.keys(), ...removed.keys()])) {
      const [now = [], before = []] = [added.get(place), removed.get(place)];
      const [texts, oldTexts] = [now, before].map((values) => values.map(({ text }) => text)) as [string[], string[]];
      const [newTexts, lostTexts] = [lacking(texts, oldTexts), lacking(oldTexts, texts)];
      const [words, oldWords] = [wordsOf(newTexts), wordsOf(lostTexts)];
      const [fresh, lost] = [lacking(words, oldWords), lacking(oldWords, words)];
      const first = newTexts.length + lostTexts.length > 0 && (now[0] ?? before[0]);
      if (!first) continue;
      const sinceMs = span[1] - (writtenAt.get(place) ?? -Infinity);
      writtenAt.set(place, span[0]);
      if (index === 0) continue;
      const { least, isStamp } = movesOf(
        fresh,
        lost.concat(wordsOf(kept.get(place)?.map(({ text }) => text) ?? [])),
        span,
        sinceMs,
      );
      const known = writes.get(place);
      writes.set(place, {
        place,
        isTable: first.item.group.startsWith('table '),
        name: bareNameOf(first.item),
        field: first.label.replace(/[.[].*/, ''),
        writers: (known?.writers ?? 0) + 1,
        isReplacement: known?.isReplacement === true || (newTexts.length > 0 && lostTexts.length > 0),
        hasLostId: known?.hasLostId === true || (newTexts.length > 0 && lost.some(looksLikeId)),
        ids: [...(known?.ids ?? []), ...(fresh.length > 0 ? fresh : lost).filter(looksLikeId).slice(0, KEPT_IDS)],
        isStamp: known?.isStamp !== false && isStamp,
        least: {
          amount: Math.min(least.amount, known?.least.amount ?? Infinity),
          time: Math.min(least.time, known?.least.time ?? Infinity),
        },
      });
    }
  }
  return [...writes.values()];
}

/** Whether a blank might take the value that is left if this write is lost. */
export function isHiddenBy({ place, isReplacement, hasLostId, least }: Write, blanks: Blanked[]): boolean {
  return blanks.some(({ place: own, kind, leeway }) => {
    if (own !== place) return false;
    if (kind === 'amount') return least.amount <= MARGIN * leeway;
    if (kind === 'time') return least.time <= leeway;
    return kind === 'anything' ? isReplacement : leeway > 0 && hasLostId;
  });
}

/** How far the new words lie from the nearest old ones. The clock has gone `sinceMs` since those were written. */
function movesOf(fresh: string[], old: string[], span: Span, sinceMs: number): Pick<Write, 'least' | 'isStamp'> {
  const oldWords = groupBy(new Set(old), (word) => (timeOf(word, span) ? 'time' : 'amount'));
  const sorted = (kind: keyof Least, valueOf: (word: string) => number | undefined): Float64Array =>
    Float64Array.from((oldWords.get(kind) ?? []).flatMap((word) => valueOf(word) ?? [])).sort();
  const times = sorted('time', (word) => timeOf(word, span)?.ms);
  const amounts = sorted('amount', (word) => amountOf(word)?.value);
  const least = { amount: Infinity, time: Infinity };
  let hasOthers = fresh.length === 0;
  for (const word of new Set(fresh)) {
    const [time, { value } = {}] = [timeOf(word, span), amountOf(word)];
    const aheadMs = (time && distanceTo(times, time.ms)) ?? 0;
    if (time && aheadMs > sinceMs + time.unitMs) least.time = Math.min(least.time, aheadMs);
    if (time) continue;
    hasOthers = true;
    if (value !== undefined)
      least.amount = Math.min(least.amount, (distanceTo(amounts, value) ?? Math.abs(value)) || Infinity);
  }
  return { least, isStamp: !hasOthers && least.time === Infinity };
}

function distanceTo(sorted: Float64Array, value: number): number | undefined {
  let [low, high] = [0, sorted.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as number) < value) low = middle;
    else high = middle;
  }
  return high < 0 ? undefined : Math.min(...[low, high].map((at) => Math.abs((sorted[at] as number) - value)));
}

/** By their place. */
function valuesOf(items: Item[]): Map<string, Value[]> {
  const values = items.flatMap((item) => item.fields.map(([label, text]) => ({ item, label, text })));
  return groupBy(values, ({ item, label }) => placeOf(item, label));
}

/** Each text counts once, so that thousands of rows with one stamp are split once. */
function wordsOf(texts: string[]): string[] {
  return [...new Set(texts)].flatMap((text) => (text === '' ? text : wordsIn(text).filter((_, at) => at % 2 === 1)));
}

function lacking(texts: string[], others: string[]): string[] {
  return subtract(texts, others, String);
}
