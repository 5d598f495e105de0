// The variables by which a client finds one of our databases.
import type { Login } from './client.ts';

/** libpq's own too, but only those that every client knows: Go's lib/pq panics at PGHOSTADDR. */
export function environmentOf({ port, user, password, database }: Login): Record<string, string> {
  return {
    DATABASE_URL: `postgresql://${user}:${password}@127.0.0.1:${port}/${database}`,
    PGHOST: '127.0.0.1',
    PGPORT: String(port),
    PGUSER: user,
    PGPASSWORD: password,
    PGDATABASE: database,
    PGSSLMODE: 'disable',
  };
}
