import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { project, scenarioFile } from '../../support/cli.ts';
import {
  FAR,
  MACHINES,
  soakOn,
  standIn,
  WITH_NAMESPACE,
  WITHOUT_NAMESPACE,
  type Machine,
} from '../../support/own-network.ts';

/** As it starts, it calls the URL in FIRST, the Unix socket in SOCKET, and with curl the URL in CURL. It serves only if it made no call. */
const APP = `
import { execFileSync, execSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
const { FIRST, SOCKET, CURL, UPSTREAM, PORT } = process.env;
const got = [];
const call = (where) => new Promise((done) => get(where, ({ statusCode }) => done(statusCode)).on('error', ({ code }) => done(code)));
if (FIRST) got.push(await call(FIRST));
if (SOCKET) got.push(await call({ socketPath: SOCKET }));
const words = ['-sf', '-o', '/dev/null', '-w', '%{http_code}', CURL];
if (CURL) got.push(...[execSync('curl ' + words.join(' ')), execFileSync('curl', words), spawnSync('curl', words, { env: { ...process.env } }).stdout].map(Number));
writeFileSync(new URL('got.json', import.meta.url), JSON.stringify(got));
if (got.length > 0) process.exit(1);
createServer(async (_, response) => response.end(await fetch(UPSTREAM).then((answer) => answer.text(), () => ''))).listen(PORT, '127.0.0.1');`;
const gotIn = (folder: string) => JSON.parse(readFileSync(join(folder, 'got.json'), 'utf8'));
const LIST = ['sweep', '--list'];
const COMMAND = ['--', process.execPath, 'app.mjs'];
const MUTATIONS = [{ name: 'two', file: 'one.mjs', anchor: '1', replacement: '2' }];

t.test("a flag's value does not turn the guard off, and a named server is said to be reached", async (t) => {
  const folder = project(t, { 'app.mjs': APP });
  const { url, port, calls } = await standIn(t, { host: '127.0.0.1' });
  const args = ['sweep', '--body', '- item: shoes', '--ignore', '--help'];
  const closed = await soakOn(WITH_NAMESPACE, folder, [...args, ...COMMAND], { FIRST: url });
  t.same([closed.record.guard?.kind, calls], ['namespace', []]);
  t.notMatch(closed.stderr, 'was reached');
  for (const machine of [WITH_NAMESPACE, WITHOUT_NAMESPACE]) {
    const { stderr } = await soakOn(machine, folder, [...args, ...COMMAND], { FIRST: url, SOAK_ALLOW: port });
    t.match(stderr, `your own server at localhost:${port} was reached`, machine.name);
  }
});

t.test("Node is kept from a database's socket, unless its folder is given as a host", async (t) => {
  const folder = project(t, { 'app.mjs': APP });
  await standIn(t, { path: join(folder, '.s.PGSQL.5432') });
  for (const [machine, flag, got] of [
    [WITH_NAMESPACE, '--uploads', 'ECONNREFUSED'],
    [WITHOUT_NAMESPACE, '--uploads', 'ECONNREFUSED'],
    [WITHOUT_NAMESPACE, '--host', 200],
  ] as const) {
    await soakOn(machine, folder, [...LIST, ...COMMAND, flag, folder], { SOCKET: '.s.PGSQL.5432' });
    t.same(gotIn(folder), [got], `${flag}, ${machine.name}`);
  }
});

t.test('a Unix socket of any name is hidden, even one bound by a relative path, unless it is named', async (t) => {
  const folder = project(t, { 'app.mjs': APP });
  const socket = join(folder, 'cache.sock');
  const serve = `require('http').createServer((_, response) => response.end()).listen('cache.sock', () => console.log())`;
  const server = spawn(process.execPath, ['-e', serve], { cwd: folder });
  t.teardown(() => void server.kill());
  await once(server.stdout, 'data');
  const curl = [
    '--',
    'sh',
    '-c',
    'curl -s --noproxy "*" --unix-socket cache.sock http://localhost && echo [200] > got.json || echo [0] > got.json',
  ];
  for (const [machine, command, env, got] of [
    [WITHOUT_NAMESPACE, COMMAND, {}, 'ECONNREFUSED'],
    [WITH_NAMESPACE, curl, {}, 0],
    [WITH_NAMESPACE, curl, { SOAK_ALLOW: socket }, 200],
    [WITH_NAMESPACE, COMMAND, { SSH_AUTH_SOCK: socket }, 200],
  ] as const) {
    await soakOn(machine, folder, [...LIST, ...command], { SOCKET: socket, ...env });
    t.same(gotIn(folder), [got], `${JSON.stringify(env)}, ${machine.name}`);
  }
});

t.test("a call to a container's socket in a shared folder is refused in any language, and is no pass", async (t) => {
  const folder = project(t, { 'app.mjs': APP, 'shared/.keep': '', 'inside/.keep': '' });
  const serve = `require('http').createServer((_, response) => (console.log('called'), response.end()))
    .listen({ path: '${folder}/inside/db.sock', writableAll: true }, () => console.log())`;
  const mounting = ['sh', '-c', 'mount --bind shared inside && exec "$@"', 'sh', process.execPath, '-e', serve];
  const server = spawn('unshare', ['--net', '--mount', ...mounting], { cwd: folder });
  t.teardown(() => void server.kill());
  let printed = '';
  await once(server.stdout, 'data');
  server.stdout.on('data', (text) => (printed += text));
  const script = `curl -s --noproxy "*" --unix-socket shared/db.sock http://localhost; exec "${process.execPath}" app.mjs`;
  const args = ['sweep', '--case', 'healthy/repeated', '--', 'sh', '-c', script];
  for (const machine of MACHINES.filter(({ guard, skip }) => guard === 'namespace' && !skip)) {
    const { code, stdout } = await soakOn(machine, folder, args);
    t.same([code, printed], [2, ''], machine.name);
    t.match(stdout, new RegExp(`^vacuous: .*SOAK_ALLOW=${folder}/shared/db.sock `, 'm'));
    for (const made of ['.soak', 'got.json']) rmSync(join(folder, made), { recursive: true });
  }
  t.equal((await soakOn(WITH_NAMESPACE, folder, args, { SOAK_ALLOW: `${folder}/shared/db.sock` })).code, 0);
  t.match(printed, 'called');
});

t.test('a word of a service file does not turn the namespace off', async (t) => {
  const folder = project(t, { 'app.mjs': APP, 'service.yaml': '# To debug it, add --inspect\nupstream: http1' });
  const { record } = await soakOn(WITH_NAMESPACE, folder, ['sweep', '--service', 'service.yaml', '--', 'false']);
  t.equal(record.guard.kind, 'namespace');
});

t.test("a schema's command that the shell has filled in is refused", async (t) => {
  const folder = project(t, { 'app.mjs': APP });
  const { url, port, calls } = await standIn(t, { host: '127.0.0.1' });
  const args = [...LIST, '--store', 'postgres', '--schema', `curl ${url}`, ...COMMAND];
  const { code, stderr } = await soakOn(WITH_NAMESPACE, folder, args);
  t.same([code, calls], [2, []]);
  t.match(stderr, `the schema's command names localhost:${port}`);
});

t.test('a variable that a scenario only passes on names no server', async (t) => {
  const { url, port, calls } = await standIn(t, { host: '127.0.0.1' });
  const body = `process.env.FIRST = '${url}';
    await run.import('./one.mjs', { env: { ...process.env } });
    await run.spawn([process.execPath, 'app.mjs'], { env: { ...process.env, LOG_LEVEL: 'debug' } });`;
  const folder = project(t, { 'app.mjs': APP, 'one.mjs': 'export default 1;', 'a.soak.mjs': scenarioFile('A', body) });
  const { stdout, stderr } = await soakOn(WITH_NAMESPACE, folder, ['run', 'a.soak.mjs']);
  t.same(calls, []);
  t.match(stdout + stderr, `SOAK_ALLOW=127.0.0.1:${port}`);
});

t.test('hosts works for a child that Node waits for', async (t) => {
  const folder = project(t, { 'app.mjs': APP, 'service.yaml': 'upstream: { hosts: [model.invalid] }' });
  const args = [...LIST, '--service', 'service.yaml', ...COMMAND];
  await soakOn(WITHOUT_NAMESPACE, folder, args, { CURL: 'http://model.invalid/' });
  t.same(gotIn(folder), [200, 200, 200]);
});

t.test('a service file and a body may come through pipes', async (t) => {
  const folder = project(t, { 'app.mjs': APP });
  const piping = (script: string): Machine => ({
    ...WITH_NAMESPACE,
    launcher: [...WITH_NAMESPACE.launcher, 'bash', '-c', `exec "$@" ${script}`, 'bash'],
  });
  const pipes = piping('--service /dev/fd/11 --body-file /dev/fd/3 11< <(echo "$SERVICE") 3< <(echo {})');
  const SERVICE = `command: ${JSON.stringify([process.execPath, join(folder, 'app.mjs')])}`;
  t.match(await soakOn(pipes, folder, LIST, { SERVICE }), { code: 0, stdout: /^upstream\/close/m });

  const { url, calls } = await standIn(t, { host: '127.0.0.1' });
  const running = { SERVICE: `url: ${url}\nupstream: { port: 9000 }` };
  const { record } = await soakOn(piping('--service /dev/stdin < <(echo "$SERVICE")'), folder, ['sweep'], running);
  t.equal(record.guard, undefined);
  t.ok(calls.length > 0);
});

t.test("with no namespace, mutate's tests and corpus's readers are kept from other hosts", async (t) => {
  const far = await standIn(t, { host: FAR });
  const shellProxy = await standIn(t, { host: '127.0.0.1' });
  const calling = `import { spawnSync } from 'node:child_process';
    await fetch('${far.url}/node').catch(() => {}); spawnSync('curl', ['-m', '5', '${far.url}/curl']);`;
  const folder = project(t, {
    'one.mjs': 'export default 1;\n',
    'one.test.mjs': `import test from 'node:test'; import assert from 'node:assert'; import one from './one.mjs';
      ${calling} test('one', () => assert.equal(one, 1));`,
    'spec.json': JSON.stringify({ tests: ['one.test.mjs'], mutations: MUTATIONS }),
    'format.mjs': `${calling} const events = [{ seq: 1 }];
      export default { logs: { one: events }, encodings: { plain: { encode: () => ['1'] } }, readers: { only: () => events } };`,
    'catalog.json': JSON.stringify({ format: 'format.mjs', cases: [{ id: 'A', shape: 'healthy', expect: 'whole' }] }),
  });
  for (const args of [
    ['mutate', 'spec.json'],
    ['corpus', 'catalog.json'],
  ]) {
    const { code, stderr } = await soakOn(WITHOUT_NAMESPACE, folder, args, { http_proxy: shellProxy.url });
    t.same([code, far.calls.splice(0), shellProxy.calls.splice(0)], [0, [], []], stderr);
  }
});

t.test('under mutate, a scenario can name a loopback server', async (t) => {
  const { url } = await standIn(t, { host: '127.0.0.1' });
  const body = `const { default: one } = await run.import('./one.mjs', { env: { OWN: '${url}' } });
    run.equal([one, await (await fetch('${url}')).text()], [1, 'real']);`;
  const folder = project(t, {
    'one.mjs': 'export default 1;\n',
    'a.soak.mjs': scenarioFile('A', body),
    'spec.json': JSON.stringify({ scenarios: ['a.soak.mjs'], mutations: MUTATIONS }),
  });
  const { code, stderr } = await soakOn(WITH_NAMESPACE, folder, ['mutate', 'spec.json']);
  t.equal(code, 0, stderr);
});
