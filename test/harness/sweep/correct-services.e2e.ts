// What correct services do that could be taken for a fault. Beside each stands a fault that the same leniency could hide.
import t from 'tap';
import { only, orElse, serviceFiles, sweepOf } from '../../support/sweeps.ts';

t.jobs = 2;

const SOME = only('client/close/after-2/*', 'upstream/close/start/*', 'upstream/close/after-2/*');
const sweep = (t, code: string, args = SOME, service = '') =>
  sweepOf(t, serviceFiles(code, service), orElse(args, '--jobs', '3'));
const isClean = (t, { code, stdout, stderr }) => t.equal(code, 0, code === 0 ? 'it is clean' : stdout + stderr);

t.test('calls in the background', async (t) => {
  const polling = (url: string, ms: number, signal = 'signal') =>
    `setInterval(() => call(${url}).then((answer) => answer.text()).catch(() => {}), ${ms});
    serve((_, response, signal) => relay(response, ${signal}));`;
  isClean(t, await sweep(t, polling("UPSTREAM + '/health'", 20)));
  isClean(t, await sweep(t, polling('UPSTREAM', 50)));
  const script =
    'upstream: { script: { preset: sse, routes: [{ match: GET /, steps: [{ send: alpha }, { send: omega }] }] } }';
  isClean(
    t,
    await sweep(
      t,
      polling("UPSTREAM + '/unscripted'", 1500),
      [...only('client/close/start/silent'), '--grace', '2s'],
      script,
    ),
  );
  t.same((await sweep(t, polling("UPSTREAM + '/health'", 20, 'undefined'), only('client/close/start/silent'))).broke, [
    'cancel',
  ]);
  t.same((await sweep(t, polling('UPSTREAM', 50, 'undefined'), only('client/close/start/silent'))).broke, ['cancel']);
  const storm = `const again = () => call(UPSTREAM + '/other').then((answer) => answer.text()).finally(again);
    serve((_, response, signal) => relay(response, signal).catch((error) => Promise.reject(error, again())));`;
  const hidden = `${polling('UPSTREAM', 100).split('\n')[0]}
    serve(function again(_, response, signal) { return relay(response, signal).catch(() => signal.aborted || again(_, response, signal)); });`;
  t.same(
    (await sweep(t, hidden, only('upstream/close/start/always'))).broke,
    ['bounded'],
    'retries that look like polls',
  );
  // It starts slowly, as any does on a busy machine.
  const slowStorm = storm.replace('.finally(again)', '.finally(() => sleep(20).then(again))');
  for (const code of [storm, slowStorm])
    t.same((await sweep(t, code, [...only('upstream/close/start/once'), '--grace', '2s'])).broke, ['bounded']);
});

t.test('a balancer gets faults at each upstream', async (t) => {
  const balancer = (ending: string) => `let turn = 0;
    serve(async (_, response, signal) => {
      const url = turn++ % 2 ? process.env.A : process.env.B;
      try { for await (const chunk of (await call(url, signal)).body) response.write(chunk); } catch (error) { if (${ending}) throw error; }
      response.end();
    });`;
  const [cases, service] = [
    only('upstream/*/close/after-2/once'),
    "upstreams: { a: http1, b: http1 }\nenv: { A: '{a.url}', B: '{b.url}' }",
  ];
  isClean(t, await sweep(t, balancer('true'), cases, service));
  t.match((await sweep(t, balancer('url === process.env.A'), cases, service)).byId, {
    'upstream/a/close/after-2/once': { verdict: 'pass' },
    'upstream/b/close/after-2/once': { broke: ['honest'] },
  });
});

t.test('a breaker is a note, and a pool that is used up is a finding', async (t) => {
  const refusing = (limit: number, status: number, counts: string) => `let strikes = 0;
    serve((_, response, signal) => strikes >= ${limit} ? response.writeHead(${status}).end()
      : relay(response, signal).catch((error) => { if (${counts}) strikes++; throw error; }));`;
  const STARTS = [...only('upstream/{close,reset,status-500}/start/once'), '--jobs', '1', '--grace', '250ms'];
  for (const [limit, status] of [
    [1, 503],
    [2, 500],
  ]) {
    const outcome = await sweep(t, refusing(limit, status, '!signal.aborted'), STARTS);
    isClean(t, outcome);
    t.match(outcome.notes, 'circuit breaker');
  }
  t.same(
    (await sweep(t, refusing(1, 503, 'signal.aborted'), only('client/close/start/silent'))).broke,
    ['recover'],
    'a held slot',
  );
  t.same(
    (await sweep(t, refusing(1, 502, 'true'), only('upstream/reset/start/once'))).broke,
    ['recover'],
    'no reconnecting',
  );
  const pool = (size: number) => `let free = ${size};
    serve((_, response, signal) => free === 0 ? response.writeHead(503).end()
      : relay(response, signal, (free--, UPSTREAM)).then(() => free++, (error) => { if (signal.aborted) free++; throw error; }));`;
  for (const size of [1, 3]) {
    const { broke, stdout } = await sweep(t, pool(size), STARTS);
    t.same(broke, ['recover'], 'a slot that leaks when the upstream fails');
    t.match(stdout, `at once before the case, and ${size - 1} after it`);
  }
  const unread = `let stuck = 0;
    serve((_, response) => stuck >= 2 ? response.writeHead(503).end() : http.get(UPSTREAM, { agent: new http.Agent({ keepAlive: true }) }, (answer) => {
      if (answer.statusCode === 200) return pipeline(answer, response).catch(() => {});
      stuck++;
      response.writeHead(502).end();
    }));`;
  t.same(
    (await sweep(t, unread, [...only('upstream/status-*/start/once'), '--jobs', '1'])).broke,
    ['recover'],
    'open connections',
  );
});

t.test('a compressed reply', async (t) => {
  const compressing = (onError: string) => `import zlib from 'node:zlib';
    serve(async (_, response, signal) => {
      const [answer, gzip] = [await call(UPSTREAM, signal), zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH })];
      gzip.pipe(response.writeHead(200, { 'content-encoding': 'gzip' }));
      try { for await (const chunk of answer.body) gzip.write(chunk); } catch (error) { ${onError} }
      gzip.end();
    });`;
  isClean(t, await sweep(t, compressing('throw error')));
  t.same((await sweep(t, compressing(''), only('upstream/close/after-2/once'))).broke, ['honest']);
});

t.test("MCP's error result", async (t) => {
  const tool = (isError: boolean) => `serve(async (_, response, signal) => response.end(JSON.stringify(
    await call(UPSTREAM, signal).then((answer) => answer.text()).then((text) => ({ text }), () => ({ text: 'it failed', isError: ${isError} })))));`;
  const ONE = only('upstream/close/after-2/once');
  isClean(t, await sweep(t, tool(true), ONE));
  t.same((await sweep(t, tool(false), ONE)).broke, ['honest']);
});

t.test('a slow start', async (t) => {
  const RELAY = 'serve((_, response, signal) => relay(response, signal));';
  const ONE = only('upstream/close/start/once');
  t.match(await sweep(t, `await sleep(2000); ${RELAY}`, [...ONE, '--ready-timeout', '500ms']), {
    code: 2,
    stderr: /raise --ready-timeout/,
  });
  isClean(
    t,
    await sweep(t, `await sleep(2000); ${RELAY}`, [...ONE, '--ready-timeout', '20s'], 'ready: { timeout: 500ms }'),
  );
  const mounting =
    'serve((_, response, signal) => process.uptime() < 1.5 ? response.writeHead(404).end() : relay(response, signal));';
  isClean(t, await sweep(t, mounting));
  isClean(
    t,
    await sweep(
      t,
      `setInterval(() => call(UPSTREAM + '/up').then((a) => a.text(), () => {}), 30); ${mounting.replace('404', '500')}`,
      ONE,
    ),
  );
});

t.test('a chat answer that does not stream', async (t) => {
  const parsing = (onError: string) => `serve(async (_, response, signal) => {
    const answer = await call(UPSTREAM, signal, { method: 'POST', body: '{"stream":false}' });
    response.end(await answer.json().then(({ choices }) => choices[0].message.content)${onError});
  });`;
  const SPOILT = only('upstream/{cut-*,drip,wrong-length,junk,status-503}/*');
  isClean(t, await sweep(t, parsing(''), SPOILT, 'upstream: openai'));
  t.same(
    (await sweep(t, parsing(".catch(() => '')"), only('upstream/cut-message-close/*'), 'upstream: openai')).broke,
    ['honest'],
  );
});

t.test('one large message', async (t) => {
  const script = `upstream: { script: { routes: [{ match: /, steps: [{ send: ${'lengthy '.repeat(30_000)}finale }] }] } }`;
  isClean(
    t,
    await sweep(t, 'serve((_, response, signal) => relay(response, signal));', only('upstream/drip/*'), script),
  );
});

t.test('a short timeout of its own', async (t) => {
  const OVERLAPS = only('upstream/delay/after-2/overlap', 'client/close/after-2/silent/overlap');
  const timing = `serve((_, response) => {
    const late = new AbortController();
    setTimeout(() => late.abort(), 1500);
    return call(UPSTREAM, late.signal).then((answer) => answer.text()).then((text) => response.end(text));
  });`;
  const outcome = await sweep(t, timing, [...OVERLAPS, '--grace', '2s']);
  isClean(t, outcome);
  t.match(outcome.notes, 'ends any request that waits as long');
  const shared = `let all = new AbortController();
    serve((_, response) => {
      response.on('close', () => { if (!response.writableEnded) [all] = [new AbortController(), all.abort()]; });
      return relay(response, all.signal);
    });`;
  t.same((await sweep(t, shared, OVERLAPS)).broke, ['recover']);
});

t.test("a subject that hangs up at its format's last event", async (t) => {
  const code = `serve(async (_, response, signal) => {
    for await (const chunk of (await call(UPSTREAM, signal)).body) {
      response.write(chunk);
      if (Buffer.from(chunk).includes('[DONE]')) return response.end();
    }
    throw new Error('no end');
  });`;
  const steps = '[{ send: alpha }, { send: omega }, { send: "[DONE]" }, { delay: 150 }, { send: "[DONE]" }]';
  const service = `upstream: { script: { preset: sse, routes: [{ match: /, steps: ${steps} }] } }`;
  const outcome = await sweep(t, code, only('*/after-3/*', '*/after-4/*', '*/idle/*'), service);
  isClean(t, outcome);
  t.match(outcome.notes, 'had all that it needed');
});
