import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { familyOf } from '../../../harness/process/proc.ts';
import { findProgram } from '../../../harness/stores/servers/programs.ts';
import { isAlive, patience, project, ROOT, soak, startSoak } from '../../support/cli.ts';

// It listens once there is a file `go`, so the test says when the race may end.
const SERVICE = `
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { setTimeout } from 'node:timers/promises';
const require = createRequire(${JSON.stringify(join(ROOT, 'package.json'))});
const pool = new (require('pg').Pool)().on('error', () => {});
const redis = new (require('ioredis'))(process.env.REDIS_URL);
await pool.query('create table if not exists hits (n int)');
writeFileSync('started', '');
while (!existsSync('go')) await setTimeout(10);
createServer(async (request, response) => {
  await pool.query('insert into hits values (1)');
  response.end(String(await redis.incr('n')));
}).listen(process.env.PORT, '127.0.0.1');`.trim();
const raceAt = (...stores) => [
  'race',
  '--instances',
  '1',
  ...stores.flatMap((store) => ['--store', store]),
  '--request',
  'POST /',
  '--request',
  'POST /',
  '--',
  process.execPath,
  'service.mjs',
];
const onLinux = { skip: !existsSync('/proc/sysvipc/shm') && 'needs /proc' };

/** Each has its id and the process that made it. */
function segments() {
  const rows = readFileSync('/proc/sysvipc/shm', 'utf8').trim().split('\n').slice(1);
  return rows.map((row) => row.trim().split(/\s+/).map(Number)).map(([, id, , , pid]) => ({ id, pid }));
}

/** Stops its maker, and tells whether that was in time. Most of initdb's servers live for a moment only. */
async function freeze({ id, pid }) {
  const state = () => readFileSync(`/proc/${pid}/stat`, 'utf8');
  try {
    process.kill(pid, 'SIGSTOP');
    await patience.until('it to stop', () => /\) [TZ] /.test(state()));
    if (segments().some((each) => each.id === id)) return true;
    process.kill(pid, 'SIGCONT');
  } catch {
    // It has ended.
  }
  return false;
}

t.test('a missing program is named with its package', async (t) => {
  const cwd = project(t, {
    'service.mjs': SERVICE,
    // PostgreSQL is also looked for off the PATH.
    'hide.cjs': `const fs = require('node:fs'), { accessSync } = fs;
      fs.accessSync = (file, mode) => accessSync(String(file).endsWith('initdb') ? file + '.hidden' : file, mode);
      require('node:module').syncBuiltinESMExports();`,
  });
  mkdirSync(join(cwd, 'bin'));
  for (const name of ['sh', 'rm', 'sleep']) symlinkSync(findProgram([name]), join(cwd, 'bin', name));
  for (const [store, words] of [
    ['redis', /no redis-server or valkey-server on the PATH; install the package redis-server/],
    ['postgres', /no initdb .* the package postgresql/],
  ]) {
    const { code, stdout, stderr } = await soak(cwd, raceAt(store), {
      PATH: join(cwd, 'bin'),
      NODE_OPTIONS: '--require ./hide.cjs',
    });
    t.match(stdout + stderr, words);
    t.equal(code, 2);
  }
});

for (const [ending, when] of [
  ['a normal end', 'running'],
  ['SIGINT', 'running'],
  ['SIGKILL', 'running'],
  ['SIGKILL', 'starting'],
])
  t.test(`nothing is left after ${ending}, with PostgreSQL ${when}`, onLinux, async (t) => {
    const cwd = project(t, { 'service.mjs': SERVICE });
    // Under root, the server's own user cannot enter this.
    const TMPDIR = project(t);
    chmodSync(TMPDIR, 0o700);
    const { child, finished, output } = startSoak(cwd, raceAt('redis', 'postgres'), { TMPDIR });
    t.teardown(() => void child.kill('SIGKILL'));
    let [family, own] = [[], []];
    const isThere = () => {
      family = familyOf(child.pid);
      own = segments().filter(({ pid }) => family.includes(pid));
      return own.length > 0 && (when === 'starting' ? freeze(own[0]) : existsSync(join(cwd, 'started')));
    };
    await patience.until(() => `PostgreSQL to be ${when}: ${output.stdout}${output.stderr}`, isThere);
    t.not(readdirSync(TMPDIR).length, 0, 'it works in the temporary folder');

    if (ending.startsWith('SIG')) child.kill(ending);
    mkdirSync(join(cwd, 'go'));
    const { code } = await patience.within(() => `the command to end: ${output.stdout}${output.stderr}`, finished);
    t.equal(code, { SIGINT: 130, SIGKILL: null, 'a normal end': 0 }[ending], ending);

    const isOwn = ({ id }) => own.some((each) => each.id === id);
    // Node's cache of compiled code is kept on purpose.
    const files = () => readdirSync(TMPDIR).filter((name) => name !== 'node-compile-cache');
    const left = () => [...family.filter(isAlive), ...files(), ...segments().filter(isOwn)];
    await t.resolves(
      patience.until(
        () => `these to go: ${JSON.stringify(left())}`,
        () => left().length === 0,
        { deadlineMs: 8000 },
      ),
    );
    t.equal(statSync(TMPDIR).mode & 0o777, 0o700, 'the folder was not opened to others');
  });
