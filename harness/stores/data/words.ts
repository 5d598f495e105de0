// Splits a value into the words that are compared one by one, and says what each looks like.
import { WRITTEN_TIME } from './times.ts';

/** Base64 ends in `=`. Anywhere else that sign stands between a name and its value. */
const WORD = new RegExp(String.raw`(${WRITTEN_TIME.source}|[\p{L}\p{N}_+/.%-]+(?:==?(?![\p{L}\p{N}-]))?)`, 'u');
const AMOUNT = /^([+-]?\d*\.?\d+(?:e[+-]?\d+)?)([\p{L}%]{0,3}\.?)$/u;

/** Separators and words, turn about. */
export function wordsIn(text: string): string[] {
  return text.split(WORD);
}

/** A whole number too long to be held exactly is none. */
export function amountOf(word: string): { value: number; unit: string } | undefined {
  const [, number, unit = ''] = AMOUNT.exec(word) ?? [];
  return number === undefined || /^\d{16}/.test(number) ? undefined : { value: Number(number), unit };
}

/** Whether it is too long to come twice by chance. What is longer still may be a record with an amount inside. */
export function looksLikeId(word: string): boolean {
  const isLong = word.length >= 16 || (word.length >= 8 && /\d/.test(word));
  return isLong && word.length <= 64 && !amountOf(word);
}
