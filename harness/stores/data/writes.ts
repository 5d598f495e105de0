// A control for the blanks: would the comparison notice if what one request wrote were lost?
//
// Two requests take a balance from 10 to 9.98 and then to 9.96, give or take 0.001. A lost write would leave it 0.02 off,
// which shows. If they take a quota from 1000 to 850 and then to 320, give or take 900, it would not.
import { groupBy } from '../../../basics/group-by.ts';
import { placeOf, without, type Item } from './item.ts';
import type { Blanked } from './pattern.ts';
import { timeOf, type Span } from './times.ts';
import { amountOf, wordsIn } from './words.ts';

/** What a request moves an amount by varies too, and only one run's is seen. */
const MARGIN = 4;

/** The changes to the stores since they were saved, as they stood when a request had ended. */
export interface Turn {
  changes: Item[];
  span: Span;
}

/** What the requests did to one place. */
export interface Write {
  place: string;
  /** Its table or key, and its column or field there. */
  isTable: boolean;
  name: string;
  field: string;
  /** A value that was there before has gone. */
  isReplacement: boolean;
  /** It has only followed the clock, as `updated_at` does. */
  isStamp: boolean;
  /** The least by which one request moved an amount, or a time ahead of the clock. */
  least: number;
}

interface Word {
  item: Item;
  label: string;
  word: string;
}

/** The first turn is what was there before the requests. */
export function writesIn(turns: Turn[]): Write[] {
  const writes = new Map<string, Write>();
  /** By place, when the latest turn that wrote there began. */
  const writtenAt = new Map<string, number>();
  for (const [index, { changes, span }] of turns.entries()) {
    const earlier = turns[index - 1]?.changes ?? [];
    const [come, left] = [without(changes, earlier), without(earlier, changes)];
    const added = wordsOf([...come.filter(({ isGone }) => !isGone), ...left.filter(({ isGone }) => isGone)]);
    const removed = wordsOf([...come.filter(({ isGone }) => isGone), ...left.filter(({ isGone }) => !isGone)]);
    const kept = wordsOf(earlier.filter(({ isGone }) => !isGone));
    for (const place of new Set([...added.keys(), ...removed.keys()])) {
      const [fresh, lost] = [
        lacking(added.get(place), removed.get(place)),
        lacking(removed.get(place), added.get(place)),
      ];
      const [first] = [...fresh, ...lost];
      if (!first) continue;
      const sinceMs = span[1] - (writtenAt.get(place) ?? -Infinity);
      writtenAt.set(place, span[0]);
      if (index === 0) continue;
      const moves = movesOf(fresh, [...lost, ...(kept.get(place) ?? [])], span, sinceMs);
      const known = writes.get(place);
      writes.set(place, {
        place,
        isTable: first.item.group.startsWith('table '),
        name: first.item.name,
        field: first.label.replace(/[.[].*/, ''),
        isReplacement: known?.isReplacement === true || (fresh.length > 0 && lost.length > 0),
        isStamp: known?.isStamp !== false && fresh.length > 0 && moves.every((move) => move === 'stamp'),
        least: moves.reduce<number>(
          (least, move) => Math.min(least, Number(move) || Infinity),
          known?.least ?? Infinity,
        ),
      });
    }
  }
  return [...writes.values()];
}

/** Whether a blank might take the value that is left if this write is lost. */
export function isHiddenBy({ place, isReplacement, least }: Write, blanks: Blanked[]): boolean {
  return blanks.some(({ place: own, kind, leeway }) => {
    if (own !== place) return false;
    return leeway === Infinity ? isReplacement : least <= leeway * (kind === 'amount' ? MARGIN : 1);
  });
}

/** How far each new word lies from the nearest old one. The clock has gone `sinceMs` since those were written. */
function movesOf(fresh: Word[], old: Word[], span: Span, sinceMs: number): (number | 'stamp' | 'text')[] {
  const valueOf = (word: string): number | undefined => timeOf(word, span)?.ms ?? amountOf(word)?.value;
  const values = Float64Array.from(old.flatMap(({ word }) => valueOf(word) ?? [])).sort();
  return fresh.map(({ word }) => {
    const [time, value] = [timeOf(word, span), valueOf(word)];
    if (value === undefined) return 'text';
    const distance = distanceTo(values, value);
    if (!time) return distance ?? Math.abs(value);
    return distance === undefined || distance <= sinceMs + time.unitMs ? 'stamp' : distance;
  });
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
function wordsOf(items: Item[]): Map<string, Word[]> {
  const words = items.flatMap((item) =>
    item.fields.flatMap(([label, text]) =>
      wordsIn(text).flatMap((word, at) => (at % 2 || text === '' ? { item, label, word } : [])),
    ),
  );
  return groupBy(words, ({ item, label }) => placeOf(item, label));
}

/** Each of the others takes away one that is like it. */
function lacking(words: Word[] = [], others: Word[] = []): Word[] {
  const byWord = groupBy(others, ({ word }) => word);
  return words.filter(({ word }) => !byWord.get(word)?.pop());
}
