// The variables by which a client finds one of our databases.
import type { Login } from './client.ts';

/** libpq's own variables too, so that those of the user's shell cannot lead a client to a real server. */
export function environmentOf({ port, user, password, database }: Login): Record<string, string> {
  return {
    DATABASE_URL: `postgresql://${user}:${password}@127.0.0.1:${port}/${database}`,
    PGHOST: '127.0.0.1',
    PGHOSTADDR: '127.0.0.1',
    PGPORT: String(port),
    PGUSER: user,
    PGPASSWORD: password,
    PGDATABASE: database,
    PGSSLMODE: 'disable',
  };
}
