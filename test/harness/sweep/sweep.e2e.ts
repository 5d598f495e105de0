import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { isAlive, patience, project, ROOT, soak, startSoak } from '../../support/cli.ts';
import { orElse } from '../../support/sweeps.ts';

const proxy = (name) => ['--', process.execPath, join(ROOT, 'test/support/proxies', name)];
const script = (code) => ['--', process.execPath, '-e', code];
const serving = (handler) => script(`require('http').createServer(${handler}).listen(process.env.PORT, '127.0.0.1')`);
const QUICK = ['--grace', '250ms'];

t.test('a correct proxy is clean', async (t) => {
  const { code, record, stdout } = await soak(project(t), [
    'sweep',
    '--upstream',
    'http1',
    '--request',
    'POST /x',
    ...proxy('http1.js'),
  ]);
  t.equal(code, 0, stdout);
  t.ok(
    record.results.length > 50 &&
      record.results.every(({ id, checks, broke }) => (checks >= 3 || id === 'healthy/sigterm') && broke.length === 0),
  );
  t.equal(new Set(record.results.map(({ id }) => id)).size, record.results.length);
});

t.test('each invariant is broken by its planted bug, on a fresh subject too', { jobs: 3 }, async (t) => {
  const planted = [
    ['cancel', 'client/close/after-2/silent', 'http1'],
    ['settle', 'upstream/close/after-2/once', 'http1'],
    ['honest', 'upstream/close/after-2/once', 'http1'],
    ['alive', 'upstream/cut-frame-close/after-2/once', 'http1'],
    ['recover', 'client/reset/after-2/silent', 'http1'],
    ['bounded', 'upstream/close/start/always', 'http1'],
    ['drain', 'upstream/goaway-NO_ERROR/after-2/once', 'h2c'],
  ];
  for (const [FLAW, id, upstream] of planted) {
    t.test(FLAW, async (t) => {
      const args = [
        'sweep',
        '--upstream',
        upstream,
        ...QUICK,
        '--case',
        id,
        ...proxy(upstream === 'http1' ? 'http1.js' : 'h2.js'),
      ];
      const { code, record, stdout } = await soak(project(t), args, { FLAW });
      t.same({ code, broke: record.results.map(({ broke }) => broke) }, { code: 1, broke: [[FLAW]] });
      t.match(
        stdout,
        new RegExp(
          `What was done: the .*again on a fresh subject.*${FLAW}: .*Replay: soak sweep --upstream ${upstream} --grace 250ms --case ${id} -- `,
          's',
        ),
      );
      if (FLAW === 'alive') t.match(stdout, /last output:.*response.missing is not a function/s);
    });
  }
});

t.test('it does not cry wolf', { jobs: 3 }, async (t) => {
  const verdictOf = async (t, id, flags, subject, env = {}) =>
    (
      await soak(
        project(t),
        ['sweep', '--upstream', 'http1', '--case', id, ...orElse(flags, '--grace', '500ms'), ...subject],
        env,
      )
    ).record.results[0]?.verdict;
  const retries = serving(`async (_, response) => {
    const ask = async () => (await fetch(process.env.UPSTREAM)).text();
    response.end(JSON.stringify({ id: crypto.randomUUID(), at: Date.now(), text: (await ask().catch(ask).catch(() => response.destroy() && '')).toUpperCase() }));
  }`);
  const confesses = (event) =>
    serving(`async (_, response) => {
    try { for await (const chunk of (await fetch(process.env.UPSTREAM)).body) response.write(chunk); } catch { response.write('${event}'); }
    response.end();
  }`);
  const BROKEN = 'upstream/close/after-2/once';
  t.test('a retry that delivers the answer once, among ids and times', async (t) =>
    t.equal(await verdictOf(t, BROKEN, [], retries), 'pass'),
  );
  t.test('an in-band error', async (t) => t.equal(await verdictOf(t, BROKEN, [], confesses('event: error')), 'pass'));
  t.test("one in the user's words", async (t) => {
    t.equal(await verdictOf(t, BROKEN, [], confesses('oops')), 'fail');
    t.equal(await verdictOf(t, BROKEN, ['--error-pattern', 'oops'], confesses('oops')), 'pass');
  });
  t.test('a fault that no one could detect', async (t) =>
    t.equal(await verdictOf(t, 'upstream/cut-message-end/after-2/once', [], proxy('http1.js')), 'pass'),
  );
  t.test('an allowed invariant', async (t) =>
    t.equal(
      await verdictOf(t, 'client/close/after-2/silent', ['--allow', 'cancel'], proxy('http1.js'), { FLAW: 'cancel' }),
      'pass',
    ),
  );
  t.test('silence, unless there is a deadline', async (t) => {
    t.match(await soak(project(t), ['sweep', '--case', 'upstream/stall/after-2/once', ...proxy('http1.js')]), {
      code: 2,
      stderr: /unknown case "upstream\/stall\/after-2\/once"/,
    });
    t.equal(
      await verdictOf(t, 'upstream/stall/after-2/once', [...QUICK, '--deadline', '50ms'], proxy('http1.js')),
      'fail',
    );
  });
});

t.test('with no healthy exchange, nothing is judged', { jobs: 3 }, async (t) => {
  const cases: [string[], RegExp][] = [
    [
      script('console.error("no config"); process.exit(3)'),
      /never started: it exited with code 3, after printing:\nsoak: no config/,
    ],
    [['--', 'no-such-program'], /there is no no-such-program/],
    [serving('(_, response) => response.end("cached")'), /without reaching the upstream.*make it use UPSTREAM/s],
    [serving('(_, response) => response.writeHead(404).end()'), /a healthy request ended in status 404.*--request/s],
    [['--case', 'upstream/clsoe/start/once', ...proxy('http1.js')], /did you mean "upstream\/close\/start\/once"/],
    [['--allow', 'cancle', ...proxy('http1.js')], /did you mean "cancel"/],
    [[], /name the subject after "--"/],
  ];
  for (const [args, message] of cases) {
    t.test(String(message), async (t) => {
      const { code, stderr, record } = await soak(project(t), ['sweep', '--upstream', 'http1', ...args]);
      t.match({ code, stderr, verdict: record.verdict }, { code: 2, stderr: message, verdict: 'error' });
      t.notMatch(stderr, /^\s+at /m);
    });
  }
});

t.test('a script, a preset, and the h2c and gRPC clients', { jobs: 2 }, async (t) => {
  const files = { 'up.yaml': 'routes: [{ match: GET /, steps: [{ send: alpha }, { send: bravo }] }]' };
  const cases: [string[], object][] = [
    [['--script', 'up.yaml', '--case', 'upstream/close/after-1/once', ...proxy('http1.js')], { FLAW: 'honest' }],
    [['--preset', 'openai', '--case', 'upstream/close/after-1/once', ...proxy('http1.js')], { FLAW: 'honest' }],
    [
      ['--upstream', 'h2', '--client', 'h2c', '--case', 'upstream/reset/after-1/once', ...proxy('h2.js')],
      { CLIENT: 'h2c' },
    ],
    [
      [
        '--upstream',
        'grpc',
        '--client',
        'grpc',
        '--request',
        '/demo.Feed/Watch',
        '--case',
        'client/reset/after-2/silent',
        ...proxy('grpc.js'),
      ],
      { CLIENT: 'grpc' },
    ],
  ];
  for (const [args, env] of cases) {
    t.test(args.slice(0, 2).join(' '), async (t) => {
      const { record, stderr } = await soak(project(t, files), ['sweep', '--grace', '1s', ...args], env);
      t.same(
        [record.results.map(({ broke }) => broke), record.verdict, stderr],
        'FLAW' in env ? [[['honest']], 'fail', ''] : [[[]], 'pass', ''],
      );
    });
  }
});

t.test('an interrupt ends every subject with its process group', async (t) => {
  const folder = project(t, { pids: '' });
  const command = ['--', 'sh', '-c', `sleep 60 & echo $! $$ >> pids; exec "$0" "$1"`, ...proxy('hangs.js').slice(1)];
  const { child, output, finished } = startSoak(folder, ['sweep', '--upstream', 'http1', '--jobs', '2', ...command]);
  const pids = () => readFileSync(join(folder, 'pids'), 'utf8').split(/\s+/).filter(Boolean);
  await patience.until('two subjects', () => output.stdout.includes('Trying') && pids().length >= 4);
  child.kill('SIGINT');
  t.match(await finished, { code: 130, record: { complete: false } });
  await patience.until('their groups to be gone', () => !pids().some((pid) => isAlive(Number(pid))));
});

t.test('what a subject does a little later is judged too', { jobs: 3 }, async (t) => {
  const relay = (onError) =>
    serving(`(_, response) => {
      const left = new AbortController();
      response.on('close', () => left.abort());
      const ask = (options) => fetch(process.env.UPSTREAM, options).then((answer) => answer.text());
      ask(left).then((text) => response.end(text), () => { response.destroy(); ${onError} });
    }`);
  const cases = [
    ['cancel', 'client/close/start/silent', 'setTimeout(() => ask().catch(() => {}), 100);'],
    [
      'bounded',
      'upstream/close/start/always',
      'const again = () => ask().catch(() => setTimeout(again, 60)); again();',
    ],
    ['alive', 'upstream/close/start/once', 'setTimeout(() => process.exit(1), 400);'],
  ];
  for (const [invariant, id, onError] of cases) {
    t.test(invariant, async (t) => {
      const { byId } = await soak(project(t), ['sweep', '--grace', '1s', '--case', id, ...relay(onError)]);
      t.same(byId[id].broke, [invariant]);
    });
  }
});
