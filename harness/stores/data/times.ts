// Reads a word as a time, in whatever way a service has written it.

export const WRITTEN_TIME =
  /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?|\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT/;
export const DAY_MS = 86_400_000;
/** A number may count nanoseconds since 1970, and so on up to seconds. */
const UNITS_MS = [1e-6, 1e-3, 1, 1000];
/** Or it is the number of a rate limiter's present window, which is this long. */
const WINDOWS_MS = [2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600].map((seconds) => 1000 * seconds);

/** When a run began and ended, by the subject's clock. */
export type Span = readonly [fromMs: number, toMs: number];

export interface Time {
  ms: number;
  /** What it may have been rounded to. */
  unitMs: number;
}

/** An amount may have as many digits, so only a number that is near the run can be a time. */
export function timeOf(word: string, [fromMs, toMs]: Span): Time | undefined {
  const isWhole = !word.includes('.');
  if (/^\d{6,}(\.\d+)?$/.test(word)) {
    const count = Number(word);
    const unitMs =
      UNITS_MS.find((each) => count * each > fromMs - DAY_MS && count * each < toMs + 400 * DAY_MS) ??
      WINDOWS_MS.find((each) => isWhole && count * each > fromMs - 2 * each && count * each <= toMs + each);
    return unitMs === undefined ? undefined : { ms: count * unitMs, unitMs: isWhole ? Math.max(1, unitMs) : 1 };
  }
  const ms = WRITTEN_TIME.test(word) && Date.parse(word.replace(/(?<=:\d\d(\.\d+)?[+-]\d\d)$/, ':00'));
  return ms ? { ms, unitMs: isWhole ? 1000 : 1 } : undefined;
}
