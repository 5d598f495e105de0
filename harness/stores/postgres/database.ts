// One throwaway PostgreSQL server, which is one store.
import { InputError } from '../../../basics/input/input-error.ts';
import { ignore } from '../../../upstreams/wire/wire.ts';
import { isRunnable } from '../../process/idle.ts';
import type { Backend } from '../servers/backend.ts';
import { Catalog, CATALOG_QUERY, type CatalogRow } from './catalog.ts';
import { connectTo, type Client, type Login } from './client.ts';
import { PostgresConversation } from './conversation.ts';
import { saveTables, spreadSequences } from './tables.ts';
import { environmentOf } from './variables.ts';

/** A transaction that the subject has left open must not keep the harness waiting. */
const LOCK_WAIT_MS = 2000;
const BLOCKERS = 'select pid, pg_blocking_pids(pid) as blockers from unnest($1::int[]) as pid';

export async function openDatabase(login: Login, drop: () => Promise<unknown>): Promise<Backend> {
  const own = await connectTo(
    login,
    `-c lock_timeout=${LOCK_WAIT_MS} -c default_transaction_isolation=read\\ committed`,
  );
  // A user's query may itself wait for a lock.
  let users: Promise<Client> | undefined;
  const catalog = new Catalog();
  return {
    port: login.port,
    environmentFor: (port) => environmentOf({ ...login, port }),
    converse: () => new PostgresConversation(catalog),
    save: () => saveTables(own),
    async query(text, values) {
      catalog.isStale = true;
      const results = await (await (users ??= connectTo(login))).query({ text, values: [...values] });
      return [results].flat().at(-1)?.rows;
    },
    async readNumber(sql) {
      const { rows, fields } = await own.query<unknown[]>({ text: sql, rowMode: 'array' });
      if (rows.length > 1 || fields.length !== 1)
        throw new InputError('expected a query of one number, such as select count(*) from ledger');
      return Number(rows[0]?.[0] ?? 0);
    },
    async study() {
      if (catalog.isStale) catalog.learn((await own.query<CatalogRow>(CATALOG_QUERY)).rows);
    },
    async areAllBlocked(sessions) {
      const query = { name: 'blockers', text: BLOCKERS, values: [sessions] };
      const { rows } = await own.query<{ pid: number; blockers: number[] }>(query);
      // One that can run may be looking for a deadlock.
      if (rows.some(({ pid, blockers }) => blockers.length === 0 || isRunnable(`/proc/${pid}`))) return false;
      // Those that wait only for others fall away, round by round. Any that are left wait in a circle.
      let left = rows;
      for (const _ of rows)
        left = left.filter(({ blockers }, __, all) => all.some(({ pid }) => blockers.includes(pid)));
      return left.length === 0;
    },
    spreadSequences: () => spreadSequences(own),
    get clockReader() {
      return catalog.clockReader;
    },
    async close() {
      await drop().catch(ignore);
      await Promise.allSettled([own.end(), users?.then((client) => client.end())]);
    },
  };
}
