// Finds PostgreSQL's server among the machine's programs.
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { InputError } from '../../../basics/input/input-error.ts';
import { entriesOf } from '../../process/proc.ts';
import { findPrograms, isExecutable } from '../servers/programs.ts';

const APP = 'Applications/Postgres.app/Contents/Versions';

/** The folder of `initdb` and `postgres`. A package of clients, such as Homebrew's libpq, has only the first. */
export function findInstallation(): string {
  // Debian, Red Hat, Homebrew and Postgres.app keep them off the PATH. The newest comes first.
  const installed = [
    '/usr/lib/postgresql',
    '/usr',
    '/opt/homebrew/opt',
    '/usr/local/opt',
    `/${APP}`,
    join(homedir(), APP),
  ]
    .flatMap(entriesOf)
    .filter((folder) => /postgres|pgsql/i.test(folder))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((folder) => `${folder}/bin`);
  const folders = findPrograms(['initdb'], installed).map((initdb) => dirname(realpathSync(initdb)));
  const whole = folders.find((folder) => isExecutable(join(folder, 'postgres')));
  if (whole) return whole;
  const lack = folders[0]
    ? `there is no postgres beside the initdb in ${folders[0]}`
    : 'there is no initdb on the PATH or in /usr/lib/postgresql';
  throw new InputError(
    `${lack}; install PostgreSQL's server: the package postgresql (Debian, Ubuntu, conda-forge, Homebrew) or postgresql-server (Fedora)`,
  );
}
