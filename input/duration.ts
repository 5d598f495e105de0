import parseDuration from 'parse-duration';
import * as v from 'valibot';
import type { Schema } from './validate.ts';

/** Milliseconds, or text with a unit: `'20ms'`, `'121s'`, `'1h30m'`. */
export type Duration = number | string;

/** Node fires a longer timer at once. */
export const LONGEST_MS = 2 ** 31 - 1;

// The parser skips words that it does not know, so "2 mnutes" would be read as something else.
const WITH_UNITS = /^(\d+(\.\d+)? ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?) ?)+$/i;

const complaint = (issue: v.BaseIssue<unknown>): string =>
  `expected a duration such as 20ms, 5s or 2m, got ${issue.received}`;

export const durationMs: Schema<number> = v.pipe(
  v.union([v.pipe(v.number(), v.minValue(0, complaint)), v.string()], complaint),
  v.check((input) => typeof input === 'number' || WITH_UNITS.test(input), complaint),
  v.transform((input) => (typeof input === 'number' ? input : Number(parseDuration(input)))),
  v.check((ms) => ms <= LONGEST_MS, 'is longer than the limit of 24 days'),
);

export const positiveMs: Schema<number> = v.pipe(durationMs, v.minValue(1, 'must be more than 0'));

export function formatDuration(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (minutes >= 10) return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${Number((ms / 1000).toFixed(1))} s`;
}
