// A throwaway PostgreSQL. It takes a second to make, so all the stores of a run are databases on one server.
import { randomBytes } from 'node:crypto';
import { chownSync, closeSync, mkdirSync, openSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../../basics/input/input-error.ts';
import type { Waiter } from '../../../basics/time/waiter.ts';
import { ignore } from '../../../upstreams/wire/wire.ts';
import { removeScratch } from '../../process/leftovers.ts';
import { entriesOf } from '../../process/proc.ts';
import type { Preparation, Server } from '../servers/backend.ts';
import {
  findProgram,
  launchProgram,
  runProgram,
  SERVER_START_MS,
  serverFolder,
  startServer,
} from '../servers/programs.ts';
import { connectTo } from './client.ts';
import { openDatabase } from './database.ts';
import { withTiedMemory } from './shared-memory.ts';
import { environmentOf } from './variables.ts';

const USER = 'postgres';
const NOBODY = 65_534;
const STOP_MS = 1000;
const SETTINGS = {
  listen_addresses: '127.0.0.1',
  unix_socket_directories: '',
  max_connections: 500,
  shared_buffers: '32MB',
  // In its folder, and so gone with it.
  dynamic_shared_memory_type: 'mmap',
  fsync: 'off',
  synchronous_commit: 'off',
  full_page_writes: 'off',
  // An order that ends in a deadlock need not wait a second for it.
  deadlock_timeout: '1ms',
  log_min_messages: 'log',
};

export async function postgresServer(waiter: Waiter): Promise<Server> {
  const programs = findPrograms();
  const folder = serverFolder();
  const password = randomBytes(12).toString('hex');
  writeFileSync(join(folder, 'password'), password);
  mkdirSync(join(folder, 'data'));
  const { path, release, ...place } = placeFor(folder);
  const [data, pwfile] = [`${path}/data`, `--pwfile=${path}/password`];
  const initdb = [join(programs, 'initdb'), '-D', data, '-U', USER, pwfile, '-A', 'scram-sha-256', '-E', 'UTF8', '-N'];
  const settings = Object.entries(SETTINGS).map(([name, value]) => `--${name}=${value}`);
  const postgres = (at: number): string[] => [join(programs, 'postgres'), '-D', data, '-p', String(at), ...settings];
  const { program, port } = await withTiedMemory(join(folder, 'data'), async () => {
    await runProgram('initdb', launchProgram({ ...place, command: initdb }), waiter, SERVER_START_MS);
    return startServer('postgres', (at) => ({ ...place, command: postgres(at) }), waiter);
  }).finally(release);

  const login = { port, user: USER, password };
  const admin = await connectTo({ ...login, database: 'postgres' });
  const templates = new Map<string, Promise<string>>();
  let databases = 0;
  const create = async (template = 'template1'): Promise<string> => {
    const database = `soak${++databases}`;
    await admin.query(`create database ${database} template ${template}`);
    return database;
  };
  const templateFor = (preparation: Preparation): Promise<string> => {
    const making =
      templates.get(preparation.key) ??
      create().then((database) => preparation.run(environmentOf({ ...login, database })).then(() => database));
    templates.set(preparation.key, making);
    return making;
  };
  return {
    async open(preparation) {
      const database = await create(preparation && (await templateFor(preparation)));
      return openDatabase({ ...login, database }, () => admin.query(`drop database ${database} with (force)`));
    },
    async close() {
      // At this signal it ends its children and waits for them, so that none is left an orphan.
      program.signal('SIGQUIT');
      await waiter.within('postgres to end', program.exited, { deadlineMs: STOP_MS }).catch(ignore);
      await program.kill();
      await admin.end();
      removeScratch(folder);
    },
  };
}

/** Debian, Red Hat and Homebrew keep the server's programs off the PATH. The newest comes first. */
function findPrograms(): string {
  const installed = ['/usr/lib/postgresql', '/usr', '/opt/homebrew/opt', '/usr/local/opt']
    .flatMap(entriesOf)
    .filter((folder) => /postgresql|pgsql/.test(folder))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  const initdb = findProgram(
    ['initdb'],
    installed.map((folder) => `${folder}/bin`),
  );
  if (initdb) return dirname(realpathSync(initdb));
  throw new InputError(
    "there is no initdb on the PATH or in /usr/lib/postgresql; install PostgreSQL's server: the package postgresql (Debian, Ubuntu, conda-forge, Homebrew) or postgresql-server (Fedora)",
  );
}

/**
 * PostgreSQL refuses to run as root, so there it runs as nobody. That user may not pass through the folders above its
 * own, so it gets the folder as an open descriptor.
 */
function placeFor(folder: string): {
  path: string;
  cwd: string;
  user?: { uid: number; gid: number };
  descriptors?: number[];
  release: () => void;
} {
  if (process.getuid?.() !== 0) return { path: folder, cwd: folder, release: () => {} };
  for (const path of [folder, join(folder, 'password'), join(folder, 'data')]) chownSync(path, NOBODY, NOBODY);
  const descriptor = openSync(folder, 'r');
  const user = { uid: NOBODY, gid: NOBODY };
  return { path: '/proc/self/fd/3', cwd: '/', user, descriptors: [descriptor], release: () => closeSync(descriptor) };
}
