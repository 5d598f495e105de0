// A rate limiter counts in windows of time, which end at a whole second. Where that falls in a run is chance.
import { isStored, keyOf, type Field, type Item } from './item.ts';
import { timeOf, type Span } from './times.ts';
import { amountOf, wordsIn } from './words.ts';

/** A window whose key has its start may be this long. */
const LONGEST_MS = 60_000;

/** The keys of all windows become one, with a star for the time, and with their counts added up. */
export function foldWindows(items: Item[]): Item[] {
  const sums = new Map<string, Field>();
  return items.flatMap((item) => {
    const name = item.group.startsWith('redis ') && !item.isGone ? withoutWindow(item.name, item.span) : item.name;
    if (name === item.name) return item;
    const fields = item.fields.map(([label, text]): Field => [label, label === 'key' ? name : text]);
    const folded = { ...item, name, fields, isWindow: true };
    const count = fields.find(([label, text]) => label === 'value' && amountOf(text)?.unit === '');
    if (!count) return folded;
    const key = keyOf({ ...folded, fields: fields.filter(([label]) => label !== 'value' && label !== 'ttl') });
    const sum = sums.get(key);
    if (sum) sum[1] = String(Number(sum[1]) + Number(count[1]));
    else sums.set(key, count);
    return sum ? [] : folded;
  });
}

/** Whether something new is stored under a window, or with a time that may be a window's. */
export function hasWindow(changes: Item[]): boolean {
  const hasRoundTime = ({ fields, span = [0, 0] }: Item): boolean =>
    fields.some(([, text]) => wordsIn(text).some((word) => (timeOf(word, span)?.ms ?? 1) % 1000 === 0));
  return changes.some((item) => isStored(item) && !item.isGone && (item.isWindow ?? hasRoundTime(item)));
}

function withoutWindow(key: string, span: Span = [0, 0]): string {
  return key.replaceAll(/\d{6,}/g, (digits) => {
    const { ms = NaN, unitMs = 0 } = timeOf(digits, span) ?? {};
    return ms % 1000 === 0 && ms <= span[1] && ms > span[0] - Math.max(LONGEST_MS, unitMs) ? '*' : digits;
  });
}
