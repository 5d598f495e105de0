// Makes, copies and runs PostgreSQL's data folders, which its manual calls clusters.
import { chownSync, closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Waiter } from '../../../basics/time/waiter.ts';
import { ignore } from '../../../upstreams/wire/wire.ts';
import { launchProgram, runProgram, SERVER_START_MS, startServer, type Launch } from '../servers/programs.ts';
import type { Login } from './client.ts';
import { markForRemoval, withTiedMemory } from './shared-memory.ts';
import { environmentOf } from './variables.ts';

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

export interface ClusterSetting extends Omit<Login, 'port'> {
  /** The folder of the server's programs. */
  programs: string;
  waiter: Waiter;
}

export interface RunningCluster {
  port: number;
  /** Writes all its data to its folder, and ends. */
  shutDown(): Promise<void>;
  kill(): Promise<void>;
}

export async function makeCluster(folder: string, { programs, waiter, user, password }: ClusterSetting): Promise<void> {
  writeFileSync(join(folder, 'password'), password);
  mkdirSync(join(folder, 'data'));
  await inFolder(folder, ['password', 'data'], (path, place) => {
    const login = ['-U', user, `--pwfile=${path}/password`, '-A', 'scram-sha-256'];
    // Small segments of the log leave less to copy.
    const command = [join(programs, 'initdb'), '-D', `${path}/data`, ...login, '-E', 'UTF8', '-N', '--wal-segsize=1'];
    return runProgram('initdb', launchProgram({ ...place, command }), waiter, SERVER_START_MS);
  });
}

/** Starts a server on a copy, in the empty `folder`, of one that is not running. */
export async function startCopy(source: string, folder: string, setting: ClusterSetting): Promise<RunningCluster> {
  const { programs, waiter } = setting;
  const copying = launchProgram({ command: ['cp', '-pR', join(source, 'data'), folder] });
  await runProgram("the copy of PostgreSQL's data", copying, waiter, SERVER_START_MS);
  const settings = Object.entries(SETTINGS).map(([name, value]) => `--${name}=${value}`);
  const { program, port } = await inFolder(folder, [], async (path, place) => {
    const postgres = [join(programs, 'postgres'), '-D', `${path}/data`, ...settings];
    const launchAt = (at: number): Launch => ({
      ...place,
      command: [...postgres, '-p', String(at)],
      // A dblink or a foreign server that names only a database must reach this server, and not the machine's own.
      env: environmentOf({ ...setting, port: at }),
    });
    const started = await startServer('postgres', launchAt, waiter);
    markForRemoval(join(folder, 'data'));
    return started;
  });
  return {
    port,
    async shutDown() {
      program.signal('SIGINT');
      await runProgram('postgres', program, waiter, SERVER_START_MS);
    },
    async kill() {
      // At this signal it ends its children and waits for them, so that none is left an orphan.
      program.signal('SIGQUIT');
      await waiter.within('postgres to end', program.exited, { deadlineMs: STOP_MS }).catch(ignore);
      await program.kill();
    },
  };
}

/**
 * PostgreSQL refuses to run as root, so there it runs as nobody, who is given the folder and these entries. That user
 * may not pass through the folders above its own, so it gets the folder as an open descriptor.
 */
function inFolder<Result>(
  folder: string,
  entries: string[],
  start: (path: string, place: Omit<Launch, 'command'>) => Promise<Result>,
): Promise<Result> {
  const data = join(folder, 'data');
  if (process.getuid?.() !== 0) return withTiedMemory(data, () => start(folder, { cwd: folder }));
  for (const entry of ['', ...entries]) chownSync(join(folder, entry), NOBODY, NOBODY);
  const descriptor = openSync(folder, 'r');
  const place = { cwd: '/', user: { uid: NOBODY, gid: NOBODY }, descriptors: [descriptor] };
  return withTiedMemory(data, () => start('/proc/self/fd/3', place)).finally(() => closeSync(descriptor));
}
