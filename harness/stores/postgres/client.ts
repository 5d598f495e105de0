// The harness's own connection to a PostgreSQL server, which bypasses the relay.
import pLimit from 'p-limit';
import pg from 'pg';
import { ignore } from '../../../upstreams/wire/wire.ts';

/** The one that every server has from the start. */
export const ADMIN_DATABASE = 'postgres';

export interface Login {
  port: number;
  user: string;
  password: string;
  database: string;
}

export type Query = <Row extends pg.QueryResultRow>(
  query: string | pg.QueryConfig | pg.QueryArrayConfig,
) => Promise<pg.QueryResult<Row>>;

export interface Client {
  /** Queries take turns. */
  query: Query;
  /** The whole transaction is one turn. */
  transaction<Result>(work: (query: Query) => Promise<Result>): Promise<Result>;
  end(): Promise<void>;
}

export async function connectTo(login: Login, options = ''): Promise<Client> {
  // Whatever is left out here would be taken from the user's PG variables.
  const settings = { ...login, host: '127.0.0.1', ssl: false, options: `-c jit=off ${options}` };
  const client = new pg.Client(settings).on('error', ignore);
  await client.connect();
  const inTurn = pLimit(1);
  return {
    query: (query) => inTurn(() => client.query(query)),
    transaction: (work) =>
      inTurn(async () => {
        await client.query('begin');
        try {
          const result = await work((query) => client.query(query));
          await client.query('commit');
          return result;
        } catch (error) {
          await client.query('rollback').catch(ignore);
          throw error;
        }
      }),
    end: () => client.end(),
  };
}
