// The harness's own connections to all the databases of a store's server.
import { ADMIN_DATABASE, connectTo, type Client, type Login } from './client.ts';

/** These outrank what a schema has set for a database or a role. */
const SETTINGS = {
  // A transaction that the subject has left open must not keep the harness waiting.
  lock_timeout: 2000,
  statement_timeout: 0,
  idle_in_transaction_session_timeout: 0,
  default_transaction_isolation: 'read\\ committed',
  default_transaction_read_only: 'off',
  // The superuser, who sees every row.
  role: 'none',
  // A value must come back from its text as it was.
  extra_float_digits: 3,
  datestyle: 'ISO',
};
const OPTIONS = Object.entries(SETTINGS).map(([name, value]) => `-c ${name}=${value}`);
/** Older servers lack these settings, and would refuse a connection that named them. */
const NO_TIMEOUTS = `select set_config(name, '0', false) from pg_settings
  where name in ('idle_session_timeout', 'transaction_timeout')`;
const NAMES = `select datname from pg_database where datallowconn and datname <> 'template1' order by 1`;

/** A database, and whether it is the one that the store's variables name. */
export interface Database {
  name: string;
  isOwn: boolean;
}

export class Databases {
  readonly own: Client;
  readonly #login: Login;
  #admin: Promise<Client> | undefined;

  private constructor(login: Login, own: Client) {
    this.#login = login;
    this.own = own;
  }

  static async open(login: Login): Promise<Databases> {
    return new Databases(login, await connect(login));
  }

  /** Visits those that are there now, one after another. */
  async each<Result>(visit: (client: Client, database: Database) => Promise<Result>): Promise<Result[]> {
    const results: Result[] = [];
    for (const { datname: name } of (await this.own.query<{ datname: string }>(NAMES)).rows) {
      const isOwn = name === this.#login.database;
      const login = { ...this.#login, database: name };
      const kept = isOwn ? this.own : name === ADMIN_DATABASE && (await (this.#admin ??= connect(login)));
      // A connection that stayed would keep the subject from dropping or copying its database.
      const client = kept || (await connect(login));
      results.push(await visit(client, { name, isOwn }).finally(() => kept || client.end()));
    }
    return results;
  }

  async end(): Promise<void> {
    await Promise.allSettled([this.own.end(), this.#admin?.then((client) => client.end())]);
  }
}

async function connect(login: Login): Promise<Client> {
  const client = await connectTo(login, OPTIONS.join(' '));
  await client.query(NO_TIMEOUTS);
  return client;
}
