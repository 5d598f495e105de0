// Small pieces of wording that every layer needs.
import { stripVTControlCharacters } from 'node:util';

/** A longer word is cut where the room ends. */
const LONGEST_KEY = 300;
const IN_KEY = /[\w+/=.~%:@-]/;

/** A word that may be a key is left out whole, since its start alone could not be told for one and hidden. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  let [start, end] = [length - 1, length - 1];
  while (end - start <= LONGEST_KEY && IN_KEY.test(text[end] ?? '')) end++;
  while (end >= length && end - start <= LONGEST_KEY && IN_KEY.test(text[start - 1] ?? '')) start--;
  const mayBeKey = end - start >= 16 && end - start <= LONGEST_KEY && /[\d@]|[a-z][A-Z]/.test(text.slice(start, end));
  return `${text.slice(0, mayBeKey ? start : length - 1)}…`;
}

/** The start of some bytes, quoted, for one line of the timeline. */
export function preview(data: Buffer | string): string {
  const start = typeof data === 'string' ? data : data.toString('utf8', 0, 500);
  return JSON.stringify(shorten(start, 120));
}

/** A line of output as a terminal leaves it: with no colours, and no spinner that it has written over. */
export function plainLine(line: string): string {
  const text = stripVTControlCharacters(line).trimEnd();
  return text.slice(text.lastIndexOf('\r') + 1);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Spells out control characters, so that a subject's output cannot move the cursor, turn text round or break XML. */
export function visible(text: string): string {
  return text.replaceAll(/[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\ufffe\uffff]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function formatAmount(amount: number, unit: 'bytes' | 'count'): string {
  if (unit === 'count') return String(Math.abs(amount) < 100 ? Number(amount.toPrecision(2)) : Math.round(amount));
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, Math.abs(amount))) / 10));
  return `${Number((amount / 1024 ** power).toFixed(Math.min(1, power)))} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

/** Quoted for a POSIX shell where a word needs it. */
export function formatCommand(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}
