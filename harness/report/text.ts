// Pieces of text that the reporters share.
import type { RaceRecord } from '../../assertions/ledger.ts';
import { plural, type TimelineEvent } from '../../logs/timeline.ts';
import type { Result } from './result.ts';

/** Spells out control characters, so that a subject's output cannot move the cursor, turn text round or break XML. */
export function visible(text: string): string {
  return text.replaceAll(/[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\ufffe\uffff]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function formatEvent({ atMs, actor, text, call, times }: TimelineEvent): string {
  const who = call === undefined ? actor : `${actor} #${call}`;
  return `${atMs.toFixed(1).padStart(9)} ms  ${who.padEnd(14)} ${visible(text)}${times ? `  (${times} times)` : ''}`;
}

export function formatCounts({ checks, cycles, cases, clock }: Result): string {
  const parts = [
    plural(checks, 'check'),
    cycles > 0 && plural(cycles, 'cycle'),
    cases && plural(cases, 'case'),
    clock && `${clock} clock`,
  ];
  return parts.filter(Boolean).join(', ');
}

function formatRace({ name, search, orders, durationMs }: RaceRecord): string {
  const rate = `, ${Number(((1000 * orders) / durationMs).toPrecision(2))} a second`;
  const outcome = {
    exhausted: `exhausted, ${plural(orders, 'order')}${rate}`,
    sampled: `sampled, ${plural(orders, 'order')} of more${rate}`,
    stopped: `stopped after ${plural(orders, 'order')}`,
    replayed: 'replayed one order',
  };
  return `race "${name}": ${outcome[search]}`;
}

export function formatAmount(amount: number, unit: 'bytes' | 'count'): string {
  if (unit === 'count') return String(Math.abs(amount) < 100 ? Number(amount.toPrecision(2)) : Math.round(amount));
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, Math.abs(amount))) / 10));
  return `${Number((amount / 1024 ** power).toFixed(Math.min(1, power)))} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

/** The verdict on leaks, where there was one and it found none. */
function formatLeaks({ resources }: Result): string[] {
  const judged = resources?.series.filter(({ isLeak }) => isLeak !== undefined) ?? [];
  if (judged.length === 0 || judged.some(({ isLeak }) => isLeak)) return [];
  return [
    `no leak in ${resources?.cycles.length} samples of ${[...new Set(judged.map(({ name }) => name))].join(', ')}`,
  ];
}

/** What is worth saying under a result's line. */
export function remarksOn(result: Result): string[] {
  const { races = [], verdict, known, notes } = result;
  return [
    ...races.map(formatRace),
    ...formatLeaks(result),
    ...(verdict === 'known' ? [`known: ${known}`] : []),
    ...notes.map((note) => `note: ${note}`),
  ];
}

/** Quoted for a POSIX shell where a word needs it. */
export function formatCommand(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}
