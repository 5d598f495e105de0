// Reads, restores and moves the sequences of a store.
import pg from 'pg';
import { SEQUENCE_GAP } from '../data/blanks.ts';
import type { Client } from './client.ts';
import type { Databases } from './databases.ts';

/** A temporary one is out of another session's reach. */
const SEQUENCES = `select format('%I.%I', schemaname, sequencename) as quoted, start_value, max_value,
  increment_by > 0 as is_rising from pg_sequences where schemaname !~ '^pg_' order by 1`;

interface Place {
  value: string;
  is_called: boolean;
}

interface Sequence {
  quoted: string;
  start_value: string;
  max_value: string;
  is_rising: boolean;
}

/** By their quoted names. */
export type Places = ReadonlyMap<string, Sequence & Place>;

/** `pg_sequences` hides the place of one that was restarted and not used since. */
export async function placesOf(client: Client): Promise<Places> {
  const places = new Map<string, Sequence & Place>();
  for (const sequence of (await client.query<Sequence>(SEQUENCES)).rows) {
    const { rows } = await client.query<Place>(`select last_value as value, is_called from ${sequence.quoted}`);
    for (const place of rows) places.set(sequence.quoted, { ...sequence, ...place });
  }
  return places;
}

/** One that was made since starts again, as its table is emptied. */
export async function rewindSequences({ query }: Pick<Client, 'query'>, places: Places): Promise<void> {
  const { rows } = await query<Sequence>({ name: 'sequences', text: SEQUENCES });
  const rewinds = rows.map(({ quoted, start_value }) => {
    const { value = start_value, is_called = false } = places.get(quoted) ?? {};
    return setSequence(quoted, value, is_called);
  });
  if (rewinds.length > 0) await query(rewinds.join('; '));
}

export async function spreadSequences(databases: Databases): Promise<number[]> {
  const found = await databases.each(async (client, { name }) =>
    [...(await placesOf(client)).values()].map((sequence) => ({ ...sequence, database: name })),
  );
  const rows = found.flat().filter(({ is_rising }) => is_rising);
  const base = rows.reduce((most, { value }) => (Number(value) < 2 ** 30 ? Math.max(most, Number(value)) : most), 0);
  const moves = rows
    .map((row, index) => ({ ...row, to: Math.max(base, Number(row.value)) + (index + 1) * SEQUENCE_GAP }))
    .filter(({ to, max_value }) => to + SEQUENCE_GAP < Math.min(Number(max_value), Number.MAX_SAFE_INTEGER));
  await databases.each((client, { name }) => {
    const own = moves.filter(({ database }) => database === name);
    return client.query(own.map(({ quoted, to }) => setSequence(quoted, String(to), true)).join('; '));
  });
  return moves.map(({ to }) => to);
}

function setSequence(quoted: string, value: string, isCalled: boolean): string {
  return `select setval(${pg.escapeLiteral(quoted)}, ${value}, ${isCalled})`;
}
