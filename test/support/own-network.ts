// For tests of the network guard. The test file starts again in a network namespace of its own, where stand-ins play
// the user's real servers, so that nothing real is in reach even if the guard fails.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { project, ROOT } from './cli.ts';

/** An address off loopback, from the range that is kept for examples. */
export const FAR = '192.0.2.7';
const MAIN = join(ROOT, 'harness/cli/main.ts');
const AS_NOBODY = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
const isRoot = process.getuid?.() === 0;

if (!process.env.IN_OWN_NETWORK) {
  const setUp = `PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && ip address add ${FAR}/32 dev lo && exec "$@"`;
  const unshare = ['--net', ...(isRoot ? [] : ['--map-current-user', '--keep-caps']), 'sh', '-c', setUp, 'sh'];
  if (spawnSync('unshare', [...unshare, 'true']).status !== 0) {
    console.log('TAP version 14\n1..0 # SKIP this machine allows no network namespace');
    process.exit(0);
  }
  const again = [...unshare, 'env', 'IN_OWN_NETWORK=1', process.execPath, ...process.execArgv, process.argv[1]];
  process.exit(spawnSync('unshare', again, { stdio: 'inherit' }).status ?? 1);
}

export interface Machine {
  name: string;
  guard: 'namespace' | 'proxy';
  launcher: string[];
  skip: string | false;
}

// An unshare that fails is what a container has.
const forbidding = project(t, { unshare: '#!/bin/sh\nexit 1\n' });
for (const path of [forbidding, join(forbidding, 'unshare')]) chmodSync(path, 0o755);
const canBeNobody =
  isRoot &&
  spawnSync('env', ['NODE_OPTIONS=', ...AS_NOBODY, 'unshare', '-cn', process.execPath, MAIN, '--version']).status === 0;
// Debian's Python is the one that any user can run.
const PATH = `/usr/bin:${process.env.PATH}`;

export const MACHINES: Machine[] = [false, true].flatMap((isNobody) =>
  (['namespace', 'proxy'] as const).map((guard) => ({
    name: `${isNobody ? 'as nobody' : 'as this user'}, with ${guard === 'proxy' ? 'no' : 'a'} namespace`,
    guard,
    launcher: [`PATH=${guard === 'proxy' ? `${forbidding}:` : ''}${PATH}`, ...(isNobody ? AS_NOBODY : [])],
    skip: isNobody && !canBeNobody && 'it needs root, and a checkout that any user can read',
  })),
);
export const [WITH_NAMESPACE, WITHOUT_NAMESPACE] = MACHINES;

/** A server of the user's. `calls` are the paths that it was asked for. */
export async function standIn(t, address: { host: string } | { path: string }, delayMs = 0) {
  const calls: string[] = [];
  const server = createServer((request, response) => {
    calls.push(request.url ?? '');
    setTimeout(() => response.end('real'), delayMs);
  });
  await once(server.listen('path' in address ? address : { ...address, port: 0 }), 'listening');
  t.teardown(() => void server.close().closeAllConnections());
  if ('path' in address) chmodSync(address.path, 0o777);
  const { port } = server.address() as { port: number };
  return { calls, port, url: 'host' in address ? `http://${address.host}:${port}` : '' };
}

export function startOn({ launcher }: Machine, cwd: string, args: string[], env = {}) {
  chmodSync(cwd, 0o777);
  const own = { NODE_OPTIONS: '', npm_lifecycle_event: '', NODE_COMPILE_CACHE: '', ...env };
  const variables = Object.entries(own).map((pair) => pair.join('='));
  const child = spawn('env', [...variables, ...launcher, process.execPath, MAIN, ...args], { cwd, timeout: 120_000 });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const finished = once(child, 'close').then(([code]) => {
    const file = join(cwd, '.soak/result.json');
    const record = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
    const byId = Object.fromEntries(record?.results.map((result) => [result.id, result]) ?? []);
    return { code, ...output, record, byId };
  });
  return { child, output, finished };
}

export const soakOn = (...given: Parameters<typeof startOn>) => startOn(...given).finished;
