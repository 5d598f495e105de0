// Checks on plain values, such as a reply. Each returns what held, or throws.
import { inspect, isDeepStrictEqual } from 'node:util';
import { InputError } from '../input/input-error.ts';
import { contains, isPattern } from '../input/validate.ts';
import { plural, shorten } from '../logs/timeline.ts';
import { mismatch } from './verdict.ts';

const SHOWN = 1000;

function show(value: unknown): string {
  return shorten(inspect(value, { depth: 6, breakLength: 100, maxStringLength: SHOWN }), 4 * SHOWN);
}

export function equal(actual: unknown, expected: unknown, label = 'the value'): string {
  if (isDeepStrictEqual(actual, expected)) return `${label} is ${show(expected)}`;
  if (typeof actual === 'string' && typeof expected === 'string' && Math.max(actual.length, expected.length) > SHOWN) {
    let same = 0;
    while (actual[same] === expected[same]) same++;
    const from = Math.max(0, same - 40);
    const near = (text: string): string => show(text.slice(from, from + 200));
    throw mismatch(`${label} differs at character ${same}; shown from ${from}`, near(expected), near(actual));
  }
  throw mismatch(`${label} is not as expected`, show(expected), show(actual));
}

export function match(text: string, wanted: string | RegExp, label = 'the text'): string {
  requireText(text, wanted);
  if (contains(text, wanted)) return `${label} has ${show(wanted)}`;
  throw mismatch(`${label} lacks what it should have`, show(wanted), show(text));
}

export function once(text: string, part: string | RegExp, label = 'the text'): string {
  requireText(text, part);
  const everywhere = typeof part === 'string' ? part : new RegExp(part, `${part.flags.replace(/[gy]/g, '')}g`);
  const times =
    typeof everywhere === 'string' ? text.split(everywhere).length - 1 : [...text.matchAll(everywhere)].length;
  if (times === 1) return `${label} has ${show(part)} once`;
  throw mismatch(`${label} has ${show(part)} ${plural(times, 'time')}`, 'once', show(text));
}

function requireText(text: unknown, wanted: unknown): void {
  if (wanted === '' || (typeof wanted !== 'string' && !isPattern(wanted))) {
    throw new InputError(`expected text or a pattern to look for, got ${show(wanted)}`);
  }
  if (typeof text !== 'string') throw mismatch('there is no text to look in', 'a string', show(text));
}
