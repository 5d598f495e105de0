// Pieces of text that the reporters share.
import type { RaceRecord } from '../../assertions/ledger.ts';
import { plural, type TimelineEvent } from '../../logs/timeline.ts';
import type { Result } from './result.ts';

/** Spells out control characters, so that a subject's output cannot move the cursor or start a line of a report. */
export function visible(text: string): string {
  return text.replaceAll(/[\p{Cc}\u2028\u2029]/gu, (character) =>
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

export function formatRace({ name, search, orders, durationMs }: RaceRecord): string {
  const rate = `, ${Number(((1000 * orders) / durationMs).toPrecision(2))} a second`;
  const outcome = {
    exhausted: `exhausted, ${plural(orders, 'order')}${rate}`,
    sampled: `sampled, ${plural(orders, 'order')} of more${rate}`,
    stopped: `stopped after ${plural(orders, 'order')}`,
    replayed: 'replayed one order',
  };
  return `race "${name}": ${outcome[search]}`;
}

/** Quoted for a POSIX shell where a word needs it. */
export function formatCommand(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}
