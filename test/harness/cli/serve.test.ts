import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { patience, project, ROOT, scenarioFile, soak, startSoak } from '../../support/cli.ts';
import { http2Session } from '../../support/clients.ts';

async function serve(t, folder, ...args) {
  const served = startSoak(folder, ['serve', ...args]);
  t.teardown(() => served.child.kill('SIGKILL'));
  await patience.until('the URL', () => served.output.stdout.includes('seed') || served.child.exitCode !== null);
  const [url, adminLine] = served.output.stdout.split('\n');
  const admin = async (route) => {
    const [method, path] = route.split(' ');
    const text = await (await fetch(adminLine.replace('admin ', '') + path, { method })).text();
    return path === '/metrics' ? text : JSON.parse(text);
  };
  return { ...served, url, admin };
}

const HELD = 'routes:\n  - match: POST /a\n    steps: [{ send: one }, { hold: the rest }, { send: two }]\n';

t.test('it prints calls, and its admin port counts, lists, releases and restarts', async (t) => {
  const folder = project(t, { 'held.yaml': HELD });
  const { url, admin, child, finished } = await serve(t, folder, 'held.yaml');
  t.match(url, /^http:\/\/127.0.0.1:\d+$/);
  const response = await fetch(`${url}/a?key=k&q=1`, {
    method: 'POST',
    body: 'hi',
    headers: { authorization: 'Bearer secret' },
  });
  t.same(await admin('GET /holds'), [{ name: 'the rest', parked: 1, open: false }]);
  t.match(await admin('GET /metrics'), /^soak_upstream_open_calls\{route="POST \/a"\} 1$/m);
  t.match(await admin('POST /holds/rest/release'), { error: /did you mean "the rest"/ });
  t.same(await admin('POST /holds/the%20rest/release'), { released: 1 });
  t.equal(await response.text(), 'onetwo');
  t.equal((await fetch(`${url}/b`)).status, 404);

  t.match(await admin('GET /counts'), {
    calls: 2,
    unscripted: 1,
    routes: [{ route: 'POST /a', calls: 1, open: 0, faults: { hold: 1 } }],
  });
  const calls = await admin('GET /calls');
  t.match(calls, [
    { path: '/a', body: 'hi', outcome: 'answered', query: { key: '(hidden)', q: '1' } },
    { outcome: 'refused' },
  ]);
  t.notMatch(JSON.stringify(calls), 'secret');
  t.match(await admin('GET /count'), { error: /did you mean "GET \/counts"/ });

  await admin('POST /restart');
  await admin('POST /refuse');
  await t.rejects(fetch(url));
  await admin('POST /accept');
  await admin('POST /holds/the%20rest/open');
  t.equal(await (await fetch(`${url}/a`, { method: 'POST' })).text(), 'onetwo');

  const busy = await soak(folder, ['serve', 'held.yaml', '--port', new URL(url).port]);
  t.match(busy, { code: 2, stderr: /^soak: cannot listen on port \d+: it is in use\n$/ });
  child.kill('SIGINT');
  t.match(await finished, {
    code: 130,
    stdout: /#1 POST \/a\n#1 reaches the hold "the rest"\n/,
    stderr: /unscripted call, GET \/b/,
  });
});

t.test('over TLS, and quiet', async (t) => {
  const folder = project(t, { 'tls.json': '{ "protocol": "h2", "preset": "sse" }' });
  const { url, child, finished } = await serve(t, folder, 'tls.json', '--quiet', '--ca-file', 'ca.pem');
  const session = http2Session(t, { url, ca: readFileSync(join(folder, 'ca.pem')) });
  t.match((await session.request().toArray()).join(''), /^data: This \n\n/);
  await t.rejects(http2Session(t, { url }).request().toArray(), /certificate/);
  child.kill('SIGTERM');
  t.notMatch((await finished).stdout, '#1');
});

t.test('a bad script exits 2 with one line', async (t) => {
  const folder = project(t, { 'bad.yaml': HELD.replace('hold', 'hodl') });
  t.match(await soak(folder, ['serve', 'bad.yaml']), {
    code: 2,
    stdout: /^$/,
    stderr: /^soak: bad.yaml:3:30: unknown step "hodl".*\n$/,
  });
});

t.test('a scenario takes a script file, and its subject trusts a mapped TLS host', async (t) => {
  const body = `
    const model = await run.upstream('model.yaml');
    run.mapHost('api.invalid', model);
    const ask = async () => (await fetch('https://api.invalid/a')).text();
    run.equal(await ask().catch((error) => error.cause.code), 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
    run.trust(model);
    const since = await run.mark();
    run.equal(await ask(), 'one');
    const child = await promisify(execFile)(process.execPath, ['-e', 'fetch("https://api.invalid/a").then((r) => r.text()).then(console.log)']);
    run.equal(child.stdout, 'one\\n');
    await since.counted(model.connections(), 2);
    await model.restart();
    await run.mark();
    model.refuse();
    run.equal(await ask().catch((error) => error.cause.code), 'ECONNREFUSED');
    await model.accept();
    run.equal(await ask(), 'one');`;
  const folder = project(t, {
    'suite/model.yaml': 'tls: true\nroutes: [{ match: /a, steps: [{ send: one }] }]',
    'suite/tls.soak.ts': scenarioFile(
      'TLS',
      body,
      "{ clock: 'virtual' }",
      "import { execFile } from 'node:child_process'; import { promisify } from 'node:util';",
    ),
  });
  const stub = {
    NODE_OPTIONS: `--no-deprecation --require ${JSON.stringify(join(ROOT, 'test/support/stub-network.cjs'))}`,
    STUB_RECORD: join(folder, 'record'),
  };
  t.same((await soak(folder, [], stub)).byId.TLS.findings, []);
});
