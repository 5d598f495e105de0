// One throwaway PostgreSQL server, which is one store.
import { InputError } from '../../../basics/input/input-error.ts';
import { ignore } from '../../../upstreams/wire/wire.ts';
import { isRunnable } from '../../process/idle.ts';
import type { Backend } from '../servers/backend.ts';
import { Catalogs } from './catalogs.ts';
import { connectTo, type Client, type Login } from './client.ts';
import { PostgresConversation } from './conversation.ts';
import { Databases } from './databases.ts';
import { spreadSequences } from './sequences.ts';
import { saveTables } from './tables.ts';
import { environmentOf } from './variables.ts';

const BLOCKERS = 'select pid, pg_blocking_pids(pid) as blockers from unnest($1::int[]) as pid';
/** A key is one number of 64 bits, or two of 32. A prepared transaction keeps its locks with no connection at all. */
const LOCKS = `
select distinct concat('the advisory lock ', case objsubid when 1 then (classid::bigint << 32 | objid::bigint)::text
    else format('(%s, %s)', classid::int, objid::int) end,
  (select ' in ' || datname from pg_database where oid = database and datname <> current_database())) as lock
  from pg_locks where locktype = 'advisory' and granted
union all select format('the prepared transaction %L', gid) from pg_prepared_xacts order by 1`;

export async function openDatabase(login: Login, stop: () => Promise<unknown>): Promise<Backend> {
  const databases = await Databases.open(login);
  const { own } = databases;
  // A user's query may itself wait for a lock.
  let users: Promise<Client> | undefined;
  const catalogs = new Catalogs(login.database);
  return {
    port: login.port,
    environmentFor: (port) => environmentOf({ ...login, port }),
    converse: () => new PostgresConversation(catalogs.own, (startUp) => catalogs.forStartUp(startUp)),
    save: () => saveTables(databases),
    async query(text, values) {
      catalogs.own.isStale = true;
      const results = await (await (users ??= connectTo(login))).query({ text, values: [...values] });
      return [results].flat().at(-1)?.rows;
    },
    async readNumber(sql) {
      const { rows, fields } = await own.query<unknown[]>({ text: sql, rowMode: 'array' });
      if (rows.length > 1 || fields.length !== 1)
        throw new InputError('expected a query of one number, such as select count(*) from ledger');
      return Number(rows[0]?.[0] ?? 0);
    },
    study: () => catalogs.study(databases),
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
    locks: async () => (await own.query<{ lock: string }>({ name: 'locks', text: LOCKS })).rows.map(({ lock }) => lock),
    spreadSequences: () => spreadSequences(databases),
    get clockReader() {
      return catalogs.clockReader;
    },
    async close() {
      await stop().catch(ignore);
      await Promise.allSettled([databases.end(), users?.then((client) => client.end())]);
    },
  };
}
