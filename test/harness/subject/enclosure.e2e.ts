import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { isAlive, patience, project, scenarioFile } from '../../support/cli.ts';
import {
  FAR,
  MACHINES,
  soakOn,
  standIn,
  startOn,
  WITH_NAMESPACE,
  WITHOUT_NAMESPACE,
} from '../../support/own-network.ts';

/** It swallows the failure of each further call. Those in AT_START come once, and those in EACH with each request. */
const PYTHON = `
import json, os, socket
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen
def call(how, where):
    try:
        if how == 'url': return urlopen(where, timeout=5).read().decode()
        connection = HTTPConnection(where if how == 'raw' else 'localhost', timeout=5)
        if how == 'unix':
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(where)
        connection.request('GET', '/' + how)
        return connection.getresponse().read().decode()
    except Exception: return 'refused'
calls = lambda name: [call(*each.split('=')) for each in os.environ.get(name, '').split()]
status = open('/proc/self/status').read()
json.dump({'env': dict(os.environ), 'uid': os.getuid(), 'pid': os.getpid(), 'status': status, 'got': calls('AT_START')}, open('seen.json', 'w'))
socket.getaddrinfo('localhost', 80, socket.AF_INET, flags=socket.AI_ADDRCONFIG)
class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_): pass
    def do_GET(self):
        calls('EACH')
        try: body = urlopen(os.environ.get('MODEL') or os.environ['UPSTREAM'], timeout=5).read()
        except Exception: return self.send_error(502)
        self.send_response(200); self.send_header('content-length', len(body)); self.end_headers(); self.wfile.write(body)
ThreadingHTTPServer(('127.0.0.1', int(os.environ['PORT'])), Handler).serve_forever()`;
const ONE_CASE = ['--case', 'upstream/close/after-2/once', '--jobs', '1'];
const SWEEP = ['sweep', ...ONE_CASE, '--', 'python3', 'app.py'];
const seenIn = (folder: string) => JSON.parse(readFileSync(join(folder, 'seen.json'), 'utf8'));

for (const machine of MACHINES) {
  const { name, guard, skip } = machine;

  t.test(`${name}: a sweep reaches only what is named`, { skip }, async (t) => {
    const folder = project(t, { 'app.py': PYTHON });
    const [far, named, unnamed] = await Promise.all(
      [FAR, '127.0.0.1', '127.0.0.1'].map((host) => standIn(t, { host })),
    );
    const socket = await standIn(t, { path: join(folder, '.s.PGSQL.5432') });
    const closed = [`raw=${FAR}:${far.port}`, `raw=127.0.0.1:${unnamed.port}`, 'unix=.s.PGSQL.5432'];
    const AT_START = [`url=${named.url}`, `url=${far.url}`, ...(guard === 'namespace' ? closed : [])].join(' ');
    const shell = { AT_START, REDIS_URL: 'redis://127.0.0.1:1', CACHE: 'redis://canary', PGSERVICE: 'dev' };
    const args = ['sweep', ...ONE_CASE, '--', 'env', `REDIS_URL=redis://localhost:${named.port}`, 'python3', 'app.py'];
    const { code, record, stdout, stderr } = await soakOn(machine, folder, args, shell);
    t.same([code, record.verdict, record.results[0].verdict], [2, 'vacuous', 'pass'], stderr);
    t.same([far.calls, unnamed.calls, socket.calls], [[], [], []]);
    const { env, got, uid, status } = seenIn(folder);
    t.same(got.slice(0, 2), ['real', 'refused']);
    t.same([env.REDIS_URL, env.CACHE, env.PGSERVICE], [`redis://localhost:${named.port}`, undefined, undefined]);
    t.equal(env.PGHOST, guard === 'proxy' ? '/dev/null/withheld-by-soak' : undefined);
    t.equal(uid, name.includes('nobody') ? 65_534 : process.getuid?.());
    if (name.includes('nobody')) t.match(status, /CapEff:\s0{16}/);
    t.hasStrict(record.guard, { kind: guard, withheld: ['CACHE', 'PGSERVICE', 'REDIS_URL'] });
    t.match(stdout, guard === 'proxy' ? /^Guard: a proxy/m : /^Guard: a private network namespace/m);
    t.match(stderr, /withheld.*CACHE, PGSERVICE, REDIS_URL.*SOAK_ALLOW/);
    t.notMatch(stderr + stdout + JSON.stringify(record), /canary/);
    t.match(stderr, `refused ${FAR}:${far.port}; to answer it`);
    if (guard === 'proxy') return;
    t.match(stderr, `SOAK_ALLOW=127.0.0.1:${unnamed.port}`);
    t.match(stderr, `SOAK_ALLOW=${join(folder, '.s.PGSQL.5432')}`);
    t.match(stderr, 'did not use HTTP_PROXY');
  });

  t.test(`${name}: so does a scenario`, { skip }, async (t) => {
    const [far, own, allowed] = await Promise.all([FAR, '127.0.0.1', '127.0.0.1'].map((host) => standIn(t, { host })));
    const get = (url: string) => `await fetch('${url}').then((answer) => answer.text(), () => 'refused')`;
    const spawning = `const upstream = await run.upstream({ preset: 'sse' });
      const service = await run.spawn(['python3', 'app.py'], { upstream, env: { EACH: 'url=${far.url}' } });
      run.equal((await service.call('/')).status, 200);`;
    const folder = project(t, {
      'app.py': PYTHON,
      'empty.mjs': '',
      'far.soak.mjs': scenarioFile('FAR', spawning),
      'unnamed.soak.mjs': scenarioFile('UNNAMED', `run.equal(${get(`${own.url}/unnamed`)}, 'refused');`),
      'named.soak.mjs': scenarioFile(
        'NAMED',
        `run.equal([process.env.REDIS_URL, process.env.DB_PORT], [undefined, '${allowed.port}']);
        await run.import('./empty.mjs', { env: { OWN: '${own.url}' } });
        run.equal([${get(`${own.url}/named`)}, ${get(allowed.url)}], ['real', 'real']);`,
      ),
    });
    const shell = { REDIS_URL: 'redis://localhost', DB_PORT: allowed.port, SOAK_ALLOW: 'DB_PORT', TMPDIR: folder };
    const { byId, record } = await soakOn(machine, folder, [], shell);
    t.same([far.calls, own.calls], [[], ['/named']]);
    t.same(byId.NAMED.findings, []);
    t.match(byId.FAR, { verdict: 'fail', findings: [{ message: `run.mapHost('${FAR}'` }] });
    t.match(byId.UNNAMED, { verdict: 'fail', findings: [{ message: `SOAK_ALLOW=127.0.0.1:${own.port}` }] });
    t.hasStrict(record.guard, { kind: guard, withheld: ['REDIS_URL'] });
  });

  if (guard === 'proxy')
    t.test(`${name}: the run stops at the first foreign socket`, { skip }, async (t) => {
      const spawning = "await run.spawn(['python3', 'app.py']); run.equal(1, 1);";
      for (const [host, args] of [
        [FAR, SWEEP],
        ['127.0.0.1', ['run']],
      ] as const) {
        const folder = project(t, { 'app.py': PYTHON, 'a.soak.mjs': scenarioFile('A', spawning) });
        const { port, calls } = await standIn(t, { host }, 3000);
        const shell = { AT_START: `raw=${host}:${port} raw=${host}:${port}`, TMPDIR: folder };
        const { code, record } = await soakOn(machine, folder, [...args], shell);
        t.same([code, record.verdict], [2, 'error']);
        t.match(JSON.stringify(record), `the run was stopped: python3 connected to ${host}:${port}`);
        t.ok(calls.length <= 1);
      }
    });
}

t.test('a refused call that each request makes is no pass, and hosts settles it', async (t) => {
  const service = `command: [python3, app.py]\nupstreams: { upstream: {}, billing: { hosts: [billing.invalid] } }`;
  const folder = project(t, { 'app.py': PYTHON, 'service.yaml': service });
  const shell = { EACH: 'url=https://billing.invalid/charges' };
  const race = ['race', '--upstream', 'http1', '--request', 'GET /', '--request', 'GET /', '--grace', '300ms'];
  for (const args of [SWEEP, [...race, '--', 'python3', 'app.py']]) {
    const { code, stdout, stderr } = await soakOn(WITH_NAMESPACE, folder, args, shell);
    t.equal(code, 2);
    t.match(stdout + stderr, /a call could not be tried.*billing.invalid:443.*hosts: \[billing.invalid\]/);
  }
  const { stdout } = await soakOn(WITH_NAMESPACE, folder, ['sweep', '--service', 'service.yaml', '--list'], shell);
  t.match(stdout, /^upstream\/billing\/close/m);
});

const GO = `package main
import ("io"; "net/http"; "os")
func main() {
  http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
    answer, err := http.Get(os.Getenv("MODEL"))
    if err != nil { w.WriteHeader(502); return }
    defer answer.Body.Close()
    body, err := io.ReadAll(answer.Body)
    if err != nil && os.Getenv("BUG") == "" { w.WriteHeader(502); return }
    w.Write(body)
  }))
}`;

t.test('hosts leads Go and Python to an upstream, whose faults they feel', async (t) => {
  const file = (command: string) => `command: ${command}\nupstream: { hosts: [model.invalid] }`;
  const folder = project(t, {
    'main.go': GO,
    'app.py': PYTHON,
    // A launcher in Node does not use the proxy, but must pass it on.
    'launch.cjs': "require('node:child_process').spawn('python3', ['app.py'], { stdio: 'inherit' });",
    'go.yaml': file('[./main]'),
    'python.yaml': file(JSON.stringify([process.execPath, 'launch.cjs'])),
  });
  execFileSync('go', ['build', 'main.go'], { cwd: folder });
  const sweep = (machine, name: string, env: object) =>
    soakOn(machine, folder, ['sweep', '--service', `${name}.yaml`, ...ONE_CASE], env);
  for (const [machine, MODEL] of [
    [WITH_NAMESPACE, 'https://model.invalid/v1'],
    [WITHOUT_NAMESPACE, 'http://model.invalid/v1'],
  ] as const) {
    t.same((await sweep(machine, 'go', { MODEL, BUG: 1 })).record.results[0].broke, ['honest']);
    for (const name of ['go', 'python'])
      t.match(await sweep(machine, name, { MODEL }), { code: 0 }, `${name}, ${MODEL}`);
  }
});

t.test("and in a scenario, curl and Python's requests", async (t) => {
  const body = `const upstream = await run.upstream({ protocol: 'http1', tls: true, routes: [{ match: '*', steps: [{ send: 'fake' }] }] });
    run.mapHost('model.invalid', upstream);
    run.trust(upstream);
    const output = async (...words) => (await promisify(execFile)(words[0], words.slice(1))).stdout.trim();
    run.equal(await output('curl', '-sS', 'https://model.invalid'), 'fake');
    run.equal(await output('python3', '-c', 'import requests; print(requests.get("https://model.invalid").text)'), 'fake');
    run.equal(process.env.https_proxy, undefined);`;
  const imports = "import { execFile } from 'node:child_process'; import { promisify } from 'node:util';";
  const folder = project(t, { 'a.soak.mjs': scenarioFile('A', body, '{}', imports) });
  const { byId } = await soakOn(WITH_NAMESPACE, folder, [], { https_proxy: 'http://127.0.0.1:1', no_proxy: '*' });
  t.same(byId.A.findings, []);
});

t.test('the metrics port is reached from outside, and nothing outlives kill -9', async (t) => {
  const folder = project(t, { 'app.py': PYTHON });
  const args = ['sweep', '--duration', '60s', '--metrics-port', '0', '--', 'python3', 'app.py'];
  const { child, output, finished } = startOn(WITH_NAMESPACE, folder, args);
  await patience.until('the subject', () => existsSync(join(folder, 'seen.json')) && output.stdout.includes('Guard'));
  t.match(await (await fetch(/http:\S+/.exec(output.stderr)?.[0] ?? '')).text(), 'soak_seconds_left');
  const { pid } = seenIn(folder);
  t.ok(isAlive(pid));
  child.kill('SIGKILL');
  await finished;
  await patience.until('the subject to end', () => !isAlive(pid));
});

t.test("SOAK_ALLOW=localhost and a debugger share the machine's loopback", async (t) => {
  const { url } = await standIn(t, { host: '127.0.0.1' });
  const folder = project(t, { 'a.soak.mjs': scenarioFile('A', `run.equal((await fetch('${url}')).status, 200);`) });
  const proxied = { code: 0, record: { guard: { kind: 'proxy' } } };
  t.match(await soakOn(WITH_NAMESPACE, folder, [], { SOAK_ALLOW: 'localhost' }), proxied);
  t.match(await soakOn(WITH_NAMESPACE, folder, ['--node-arg=--inspect=0'], { SOAK_ALLOW: url }), proxied);
});

t.test("a mutation table's tests are kept from the user's database", async (t) => {
  const { url, calls } = await standIn(t, { host: '127.0.0.1' });
  const folder = project(t, {
    'one.mjs': 'export default 1;\n',
    'one.test.mjs': `import test from 'node:test'; import assert from 'node:assert'; import one from './one.mjs';
      test('one', async () => { await fetch('${url}').catch(() => {}); assert.deepEqual([one, process.env.PGHOST], [1, undefined]); });`,
    'spec.json': JSON.stringify({
      tests: ['one.test.mjs'],
      mutations: [{ name: 'two', file: 'one.mjs', anchor: '1', replacement: '2' }],
    }),
  });
  const { code, stderr } = await soakOn(WITH_NAMESPACE, folder, ['mutate', 'spec.json'], { PGHOST: 'localhost' });
  t.same([code, calls], [0, []], stderr);
});

t.test('a worker that dies at once has still told of its secrets, when it had doors to hand over', async (t) => {
  await standIn(t, { host: '127.0.0.1' });
  const body = "await run.import('./dies.cjs', { env: { API_TOKEN: ['plum', 7731, 'orchard'].join('-') } });";
  const folder = project(t, {
    'a.soak.mjs': scenarioFile('A', body, "{ fresh: 'process', cycles: 1 }"),
    'dies.cjs': "console.log('using', process.env.API_TOKEN); process.kill(process.pid, 'SIGKILL');",
  });
  const { stdout } = await soakOn(WITH_NAMESPACE, folder, []);
  t.match(stdout, 'using ');
  t.notMatch(stdout, 'plum-7731');
});
