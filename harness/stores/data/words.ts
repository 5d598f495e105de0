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

/** The pieces at each end of a word that was partly the same in two runs, such as the `INV-0042-` before a random tail. */
export interface Ends {
  start: string[];
  end: string[];
}

export function commonEnds(a: string, b: string): Ends {
  const [pieces, theirs] = [piecesOf(a), piecesOf(b)];
  const from = pieces.findIndex((piece, at) => piece !== theirs[at]);
  const to = pieces.findLastIndex((piece, at) => piece !== theirs.at(at - pieces.length));
  return { start: pieces.slice(0, Math.max(0, from)), end: pieces.slice(to + 1 || Infinity) };
}

/** What a word has in the places of those pieces. */
export function endsOf(word: string, { start, end }: Ends): string {
  if (start.length + end.length === 0) return '';
  const pieces = piecesOf(word);
  return `${pieces.slice(0, start.length).join()} ${pieces.slice(pieces.length - end.length).join()}`;
}

export function hasEnds(word: string, ends: Ends): boolean {
  return endsOf(word, ends).trim() === `${ends.start.join()} ${ends.end.join()}`.trim();
}

function piecesOf(word: string): string[] {
  return word.split(/[-_./]+/);
}
