// A whole service: its upstreams, its login, its own figures, and what is known of it.
import { spawn } from 'node:child_process';
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { freePort } from '../../../harness/process/free-port.ts';
import { isAlive, project, scenarioFile, soak } from '../../support/cli.ts';
import { documentedService, only, serviceFiles, sweepOf } from '../../support/sweeps.ts';

t.jobs = 2;

const DOCUMENTED = documentedService();
const planted = (before: string, after: string) => {
  t.ok(DOCUMENTED['gateway.mjs'].includes(before));
  return { ...DOCUMENTED, 'gateway.mjs': DOCUMENTED['gateway.mjs'].replace(before, after) };
};
const CLOSES = only('upstream/*/close/start/*', 'client/close/model/after-2/silent');
const LEAKS = planted('} finally {', '  seats++;\n} finally {');

t.test('the documented gateway passes, with faults at each upstream', async (t) => {
  const { code, stdout, byId } = await sweepOf(t, DOCUMENTED, ['--grace', '700ms']);
  t.equal(code, 0, stdout);
  for (const name of ['quota', 'model', 'usage'])
    t.match(byId[`upstream/${name}/reset/start/once`], { verdict: 'pass' });
  t.match(byId['policy/fail-closed/quota'], { verdict: 'pass' });
});

t.test('each planted defect breaks only what names it', { jobs: 2 }, async (t) => {
  const defects = [
    ['seats_taken', LEAKS],
    ['turns_billed', planted('.catch(console.error)', '.catch(() => setTimeout(() => billed++, 350))')],
    [
      'fail-closed',
      planted('left.signal)).json();', 'left.signal).catch(() => Response.json({ granted: true }))).json();'),
    ],
    [
      'fail-closed',
      planted(
        'if (response.headersSent) response.destroy();',
        "await call('https://models.example.test/generate', left.signal).then((a) => a.text(), () => {}).catch(() => {});\nif (response.headersSent) response.destroy();",
      ),
    ],
  ] as const;
  for (const [name, files] of defects)
    t.test(name, async (t) => t.match(await sweepOf(t, files, CLOSES), { code: 1, broke: { length: 1, 0: name } }));
});

t.test('a call that is made for a client that has already left must be cancelled', { jobs: 2 }, async (t) => {
  const [id, auth] = [
    'client/close/auth/start/finishes',
    'auth: { script: { routes: [{ match: GET /, steps: [{ send: { ok: true } }] }] }, allow: [cancel] }',
  ];
  const gateway = (signal: string, model = 'http1', pauseMs = 0) =>
    serviceFiles(
      `serve(async (request, response, signal) => {
        await (await call(process.env.AUTH)).json().catch(() => {});
        await sleep(${pauseMs});
        const late = new AbortController();
        response.on('close', () => late.abort());
        await relay(response, ${signal}, process.env.MODEL);
      });`,
      `env: { AUTH: '{auth.url}', MODEL: '{model.url}' }\nupstreams: { ${auth}, model: ${model} }`,
    );
  t.test('it starts to watch its client after the key check', async (t) =>
    t.match(await sweepOf(t, gateway('late.signal'), only(id)), {
      code: 1,
      broke: ['cancel'],
      stdout: /for a client that had already left/,
    }),
  );
  const forms = {
    'and works for a while before it calls': [gateway('late.signal', 'http1', 300)],
    'and its answer is one message': [gateway('late.signal', '{ messages: 1 }')],
    'in a long run': [gateway('late.signal'), '--duration', '20s'],
  } as const;
  for (const [name, [files, ...flags]] of Object.entries(forms))
    t.test(name, async (t) =>
      t.match((await sweepOf(t, files, [...only(id), ...flags])).byId[id], { broke: ['cancel'] }),
    );
  t.test('it watches from the start', async (t) => t.equal((await sweepOf(t, gateway('signal'), only(id))).code, 0));
  t.test('it may keep that call', async (t) =>
    t.equal((await sweepOf(t, gateway('late.signal', '{ allow: [cancel] }'), only(id))).code, 0),
  );
});

t.test('the summary says what was not tried, and where a policy is required', async (t) => {
  const files = serviceFiles(
    `serve(async (request, response, signal) => {
      const verdict = await (await call(process.env.AUTH, signal)).text();
      if (!verdict.includes('piece1of1') || verdict.includes('error')) throw new Error('refused');
      await relay(response, signal, process.env.MODEL).catch((error) => {
        if (response.headersSent) throw error;
        response.end('data: {"text":"piece1of4 piece2of4 piece3of4 piece4of4"}\\n\\n');
      });
    });`,
    `env: { AUTH: '{auth.url}', MODEL: '{model.url}' }
upstreams: { auth: { messages: 1, require: [fail-closed] }, model: http1, spare: http1 }
allow: [honest]`,
  );
  const { stdout, folder } = await sweepOf(t, files);
  t.match(stdout, /goes silent was not tried.*--deadline/);
  t.match(stdout, /No fault was tried at spare/);
  t.match(
    stdout,
    /fail-closed \(required at auth\) +holds +\d+ cases\n +fail-closed \(elsewhere\) +does not hold +upstream\/model/,
  );
  t.match((await soak(folder, ['report', '.soak', '--reporter', 'markdown'])).stdout, /Not tried.*spare/);
  t.notMatch((await sweepOf(t, files, ['--deadline', '1s', '--shard', '1/200'])).stdout, 'goes silent was not');
});

t.test('a bill that always comes late is no alarm, and a second one is found', async (t) => {
  const billing = (times: string) =>
    serviceFiles(
      `let bills = 0;
      serve((request, response, signal) => request.url === '/stats' ? response.end(JSON.stringify({ up: process.uptime(), money: { bills } }))
        : relay(response, signal).finally(() => setTimeout(() => (bills += ${times}), 700)));`,
      'counters: /stats\nat-most-once: [money.bills]',
    );
  const cases = [...only('upstream/close/after-?/once'), '--jobs', '2'];
  t.match(await sweepOf(t, billing('1'), cases), { code: 0 });
  t.same((await sweepOf(t, billing('response.writableEnded ? 1 : 2'), cases)).broke, ['money.bills']);
});

t.test('requests that are refused leave no room for a second bill', async (t) => {
  const files = serviceFiles(
    `let [bills, coolsUntil] = [0, 0];
    serve((request, response, signal) => request.url === '/m' ? response.end('bills ' + bills) : Date.now() < coolsUntil ? response.writeHead(503).end()
      : relay(response, signal, (bills++, UPSTREAM)).catch((error) => { coolsUntil = Date.now() + 300; setTimeout(() => bills++, 200); throw error; }));`,
    'counters: /m\nat-most-once: [bills]',
  );
  t.same((await sweepOf(t, files, only('upstream/status-500/start/once'))).broke, ['bills']);
});

t.test('each of two calls to one route must fail closed', async (t) => {
  const files = serviceFiles(
    `serve(async (_, response, signal) => {
      const check = async () => (await call(process.env.AUTH, signal)).text();
      await check();
      await check().catch(() => {});
      await relay(response, signal, process.env.MODEL);
    });`,
    "upstreams: { auth: { messages: 1, require: fail-closed }, model: http1 }\nenv: { AUTH: '{auth.url}', MODEL: '{model.url}' }",
  );
  t.match((await sweepOf(t, files, only('upstream/auth/close/start/once*'))).byId, {
    'upstream/auth/close/start/once': { verdict: 'pass' },
    'upstream/auth/close/start/once/call-2': { broke: ['fail-closed'] },
  });
});

t.test('what could not have shown a fault is vacuous', async (t) => {
  const still = (service: string) =>
    serviceFiles(
      `serve((request, response, signal) => request.url === '/m' ? response.end('slots 0\\nbills 0') : relay(response, signal));`,
      `counters: /m\n${service}`,
    );
  const ONE = only('client/close/start/silent');
  t.match(await sweepOf(t, still('gauges: [slots]\nat-most-once: [bills]'), ONE), {
    code: 2,
    byId: {
      'gauge/slots': { verdict: 'vacuous' },
      'counter/bills': { verdict: 'vacuous' },
      [ONE[1]]: { verdict: 'pass' },
    },
  });
  t.match(await sweepOf(t, still('gauges: [slot]'), ONE), { code: 2, stderr: /did you mean "slots"/ });
  t.match(
    await sweepOf(
      t,
      still('upstreams: { upstream: http1, spare: { require: fail-closed } }'),
      only('policy/fail-closed/spare'),
    ),
    {
      code: 2,
      verdicts: ['vacuous'],
      stderr: /do not call spare/,
    },
  );
});

t.test('known findings', async (t) => {
  const { code, stdout, folder } = await sweepOf(t, LEAKS, CLOSES);
  t.equal(code, 1);
  const pasted = `${LEAKS['service.yaml']}\n${/^known:\n(  - .*\n)+/m.exec(stdout)?.[0]}`;
  const again = await sweepOf(t, { ...LEAKS, 'service.yaml': pasted }, CLOSES);
  t.match(again, { code: 0, record: { verdict: 'known' }, broke: ['seats_taken'] }, 'the pasted lines make it green');
  const mended = await sweepOf(t, { ...DOCUMENTED, 'service.yaml': pasted }, CLOSES);
  t.match(mended, { code: 1, stdout: /stale: .*Remove the entry/ }, 'and stale once it is mended');

  const id = 'upstream/quota/close/start/once';
  const wrong = await sweepOf(t, LEAKS, [...only(id), '--known', `${id}:settle`]);
  t.match(wrong.byId, { [id]: { verdict: 'fail' }, [`known/settle/${id}`]: { verdict: 'fail' } });
  const narrowed = await sweepOf(t, DOCUMENTED, [...only(id), '--known', 'upstream/*:settle']);
  t.equal(narrowed.code, 0, 'an entry whose cases were not all played is not stale');
  for (const shard of ['1/2', '2/2']) {
    const args = [
      'sweep',
      '--service',
      'service.yaml',
      '--grace',
      '500ms',
      ...only(id),
      '--known',
      `${id}:seats_taken`,
      '--shard',
      shard,
    ];
    t.equal((await soak(folder, args)).code, 0, `nor one whose finding falls to another shard than ${shard}`);
  }
});

t.test('a known finding does not hide the next', async (t) => {
  const files = serviceFiles(`let isWedged;
    serve((_, response, signal) => isWedged ? response.end() : relay(response, AbortSignal.any([])).finally(() => signal) && response.on('close', () => (isWedged ||= !response.writableEnded)));
    process.on('unhandledRejection', () => {});`);
  const id = 'client/close/start/silent';
  const { byId } = await sweepOf(t, files, [...only(id), '--known', `${id}:cancel`]);
  t.match(byId[id], { verdict: 'fail', broke: ['cancel', 'honest', 'recover'], notes: [/^known/] });
});

t.test('a cookie and a kept value are sent, and reach no report', async (t) => {
  const files = serviceFiles(
    `serve((request, response) => {
      console.log('got', request.url, request.headers.cookie?.slice(2));
      if (request.url === '/in') console.log('gives crumbling-biscuit');
      if (request.url === '/in') return response.writeHead(302, { 'set-cookie': 's=crumbling-biscuit', location: '/r/quiet-lantern' }).end();
      if (request.url !== '/r/quiet-lantern' || request.headers.cookie !== 's=crumbling-biscuit') return response.writeHead(401).end();
      return call(UPSTREAM).then((answer) => answer.text()).catch(() => 'quiet').then((text) => response.end(text));
    });`,
    "setup: [{ request: POST /in, keep: { room: headers.location } }]\nrequest: 'GET {room}'",
  );
  const { broke, stdout, folder } = await sweepOf(t, files, only('upstream/close/start/once'));
  t.same(broke, ['honest']);
  t.match(stdout, /got \[hidden-\w+\] \[hidden-\w+\]/);
  t.notMatch(stdout + readFileSync(join(folder, '.soak/result.json'), 'utf8'), /lantern|biscuit/);
  writeFileSync(join(folder, 'a.soak.ts'), scenarioFile('A', "await run.sweep('service.yaml');"));
  await soak(folder, ['A', '--case', 'upstream/close/start/once', '--out', 'out']);
  const logs = globSync('out/**/*.log', { cwd: folder }).map((file) => readFileSync(join(folder, file), 'utf8'));
  t.match(logs.join(), 'gives [hidden-');
  t.notMatch(logs.join(), /lantern|biscuit/);
});

t.test('each upstream has its own protocol', async (t) => {
  const files = serviceFiles(
    `import http2 from 'node:http2';
    serve(async (_, response, signal) => {
      await http2Get('https://keys.test');
      await relay(response, signal, 'http://model.test');
    });
    const http2Get = (url) => new Promise((resolve, reject) => {
      const session = http2.connect(url).on('error', reject);
      session.request().on('error', reject).on('close', () => resolve(session.close())).resume();
    });`,
    'upstreams: { keys: { protocol: h2c, hosts: keys.test, messages: 1 }, model: { hosts: model.test } }',
  );
  const { code, stdout, record } = await sweepOf(t, files, ['--list']);
  t.same([code, record], [0, undefined]);
  t.match(stdout, /^upstream\/keys\/rst-CANCEL\/start\/once$/m);
  t.match(stdout, /^upstream\/model\/close\/start\/once$/m);
  t.notMatch(stdout, 'model/rst');
});

t.test('a running service is swept as it is', async (t) => {
  const [port, upstream] = [await freePort(), await freePort()];
  const code = `serve(async (request, response, signal) => {
    if ((await Array.fromAsync(request)).join() !== 'from a file') return response.writeHead(400).end();
    await relay(response, signal).catch((error) => { if (error.message === 'status 500') process.exit(); throw error; });
  });`;
  const folder = project(t, serviceFiles(code, '', { body: '\ufefffrom a file' }));
  const env = { PORT: String(port), UPSTREAM: `http://127.0.0.1:${upstream}` };
  const service = spawn(process.execPath, ['app.mjs'], { cwd: folder, env });
  t.teardown(() => void service.kill());
  const args = [
    'sweep',
    '--url',
    `localhost:${port}`,
    '--body-file',
    'body',
    '--ready-timeout',
    '10s',
    '--grace',
    '500ms',
  ];
  t.match(await soak(folder, args), { code: 2, stderr: /--upstream-port/ });
  args.push('--upstream-port', String(upstream));
  t.match(await soak(folder, [...args, ...only('*/close/after-2/{once,silent}')]), {
    code: 0,
    record: { results: { length: 2 } },
  });
  t.ok(isAlive(service.pid));
  const { record, stdout } = await soak(folder, [...args, ...only('upstream/status-500/start/once')]);
  t.same([record.results[0].broke, record.results[0].confirmed], [['alive'], undefined]);
  t.match(stdout, 'not tried on a fresh subject');
});

t.test('a healthy request that fails is explained', { jobs: 2 }, async (t) => {
  const script = 'upstream: { script: { routes: [{ match: GET /items, steps: [{ send: alpha }] }] } }';
  const failures: [string, string, RegExp][] = [
    [
      "(_, r, s) => (console.log('asking'), relay(r, s, UPSTREAM + '/item'))",
      script,
      /GET \/.*status 502.*GET \/item, not matched.*GET \/items.*asking.*add a route/s,
    ],
    [
      "(_, r) => r.writeHead(401).end('who are you')",
      'request: { headers: { authorization: Bearer abc } }',
      /authorization: (Bearer )?\[hidden-\w+\].*who are you.*none.*wants credentials/s,
    ],
    ["(_, r, s) => relay(r, s, 'https://api.example.test')", '', /guard refused api.example.test.*"hosts"/s],
    ['(_, r, s) => relay(r, s)', 'upstream: h2c', /no call was understood/],
    ['async (_, r) => r.end(await (await call(UPSTREAM)).json())', '', /did not accept an upstream's answer/],
    [
      '(_, r) => r.end(\'{"key":1}\')',
      'setup: [{ request: /in, keep: { k: body.kye } }]',
      /setup request 1 has no body.kye.*did you mean "key"/,
    ],
  ];
  for (const [handler, service, stderr] of failures)
    t.test(String(stderr), async (t) =>
      t.match(await sweepOf(t, serviceFiles(`serve(${handler})`, service), ['--grace', '200ms']), { code: 2, stderr }),
    );
});

t.test('run.sweep takes the same description', async (t) => {
  const id = 'upstream/usage/close/start/once';
  const billsTwice = planted('.catch(console.error)', '.catch(() => setTimeout(() => billed++, 3000))');
  const served = `await run.sweep({ upstreams: { auth: { messages: 1 }, model: 'http1' }, request: '/', gauges: ['slots'], grace: 300,
    start(_, { auth, model }) {
      const stats = { slots: 0 };
      run.counters(stats);
      return run.serve(async (_, response) => {
        stats.slots++;
        try { await (await fetch(auth.url)).text(); response.end(await (await fetch(model.url)).text()); stats.slots--; } catch { response.destroy(); }
      });
    } });`;
  const folder = project(t, {
    ...DOCUMENTED,
    'a.soak.ts': scenarioFile('FILE', "await run.sweep('service.yaml');"),
    'b.soak.ts': scenarioFile(
      'KNOWN',
      `await run.sweep({ service: 'service.yaml', known: [{ case: '${id}', breaks: 'turns_billed', why: 'open' }] });`,
    ),
    'c.soak.ts': scenarioFile('SERVED', served),
  });
  const run = async (...args) => (await soak(folder, args)).byId;
  t.match(await run('FILE', 'KNOWN', '--case', id), {
    FILE: { verdict: 'pass' },
    KNOWN: { verdict: 'fail', findings: [{ message: /stale/ }] },
  });
  writeFileSync(join(folder, 'gateway.mjs'), billsTwice['gateway.mjs']);
  t.match(await run('FILE', 'KNOWN', '--case', id), {
    FILE: { findings: [{ invariant: 'turns_billed' }] },
    KNOWN: { verdict: 'known', known: 'open' },
  });
  t.match(await run('SERVED', '--case', 'upstream/auth/close/start/once'), {
    SERVED: { findings: [{ invariant: 'slots' }] },
  });
});

t.test('soak init --service writes a file that sweeps', async (t) => {
  const folder = project(t, {
    'server.js': serviceFiles('serve((_, r, s) => relay(r, s, process.env.MODEL_URL))')['app.mjs'],
    'package.json': '{"type":"module"}',
  });
  t.equal((await soak(folder, ['init', '--service'])).code, 0);
  t.match(await soak(folder, ['init', '--service']), { code: 2, stderr: /nothing was written/ });
  t.equal(
    (await soak(folder, ['sweep', '--service', 'service.yaml', ...only('upstream/model/close/start/once')])).code,
    0,
  );
});
