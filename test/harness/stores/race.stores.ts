import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ROOT, soak } from '../../support/cli.ts';
import { appOf, RACES, runOn, storeProject } from '../../support/stores.ts';
import { NODE } from '../../support/sweeps.ts';

const OTHER_ENDS: Record<string, [code: string, verdict: string, words: RegExp, flags?: string[]]> = {
  'the store is never used': ['serve(async () => 200);', 'vacuous', /no request sent a command/],
  'every request fails': [
    "serve(() => redis.get('x').then(() => 500));",
    'vacuous',
    /in no order did POST \/use get more than 500/,
  ],
  'the setup is refused': [
    'serve(async () => 401);',
    'error',
    /setup request 1, POST \/in, got 401/,
    ['--setup', 'POST /in'],
  ],
  "a jump leaves the server's clock behind": [
    'serve(() => redis.time().then(() => 200));',
    'vacuous',
    /time of day cannot/,
    ['--jump', '1m'],
  ],
  'all that is stored is random': [
    "serve(() => redis.get('x').then(() => add(pool, 'ann', Math.ceil(Math.random() * 1e4))).then(() => 200));",
    'vacuous',
    /all that the requests store differs/,
    ['--store', 'postgres'],
  ],
  'one of two stores is never used': [
    "serve(() => add(pool, 'ann', 1).then(() => 200));",
    'vacuous',
    /redis got no command at all/,
    ['--store', 'postgres'],
  ],
  'a quota that is read and then written varies too much': [
    `serve(async () => {
      await redis.set('left', Number(await redis.get('left')) - 1 - Math.floor(Math.random() * 900));
      await redis.incr('calls');
    });`,
    'vacuous',
    /read and then write left, .* --ignore left/,
  ],
  'two requests make a call that one at a time only one makes': [
    `serve(async () => void ((await redis.get('paid')) || (await fetch(UPSTREAM, { method: 'POST' }).then((got) => got.text()), await redis.set('paid', 1))));`,
    'vacuous',
    /upstream got 2 calls .* --compare-calls, .* --ignore upstream/,
    ['--upstream', 'http1'],
  ],
  'a free room is picked at random': [
    `await redis.sadd('rooms', Array.from({ length: 5000 }, () => crypto.randomUUID()));
    serve(async () => void (await redis.srandmember('rooms').then((room) => redis.multi().srem('rooms', room).rpush('stays', room).exec())));`,
    'vacuous',
    /read and then write rooms.member/,
  ],
  'the same, among rooms that the setup has made': [
    `serve(async (path) => {
      if (path === 'build') return redis.sadd('rooms', Array.from({ length: 40 }, () => crypto.randomUUID())).then(() => 200);
      const room = await redis.srandmember('rooms');
      await redis.multi().srem('rooms', room).rpush('stays', room).exec();
    });`,
    'vacuous',
    /read and then write rooms.member/,
    ['--setup', 'POST /build', '--instances', '1'],
  ],
  'a chain of hashes could fork': [
    `serve(async () => {
      const last = (await redis.lindex('audit', -1)) + crypto.randomUUID();
      await redis.rpush('audit', (await import('node:crypto')).hash('sha256', last));
    });`,
    'vacuous',
    /read and then write audit/,
  ],
  'a count of rows is glued to a random code': [
    `await pool.query('create table bills (code text)');
    serve(async () => {
      const [{ count }] = (await pool.query('select count(*) from bills')).rows;
      await pool.query('insert into bills values ($1)', ['B000' + count + crypto.randomUUID().slice(0, 8)]);
      await redis.incr('calls');
    });`,
    'vacuous',
    /read and then write bills.code/,
    ['--store', 'postgres', '--instances', '1', '--orders', '5'],
  ],
  'a lock is given back before a random fee is taken': [
    `serve(async () => {
      const cents = await transaction((db) => centsOf(db, 'for update'));
      await setCents(pool, cents - Math.ceil(Math.random() * 1e4));
      await redis.incr('calls');
    });`,
    'vacuous',
    /read and then write wallets.cents/,
    ['--store', 'postgres', '--instances', '1', '--orders', '5'],
  ],
  "a worker sends a request's own commands": [
    `const spend = async () => redis.set('used', Number(await redis.get('used')) + 1);
    (async () => { for (;; await sleep(100)) if (await redis.lpop('jobs')) await spend(); })();
    serve(() => spend().then(() => redis.rpush('jobs', 'x')).then(() => 202));`,
    'vacuous',
    /a request's GET used and SET used was in no order/,
  ],
  'a write comes after several sleeps, by the clock, or again and again': [
    `let dueAt;
    const debounce = () => (Date.now() < dueAt ? setTimeout(debounce, dueAt - Date.now()) : ((dueAt = 0), redis.incr('debounced')));
    serve(async () => {
      void sleep(20_000).then(() => sleep(20_000)).then(() => sleep(20_000)).then(() => redis.incr('slept'));
      if (!dueAt) setTimeout(debounce, 50_000);
      dueAt = Date.now() + 50_000;
      setInterval(() => redis.incr('metered'), 40_000);
      await redis.incr('calls');
    });`,
    'vacuous',
    /none had (INCR (metered|debounced|slept)( or |, which)){3}/,
  ],
  'a charge goes where the heartbeats go': [
    `const rpc = (method) => fetch(UPSTREAM, { method: 'POST', body: JSON.stringify({ method }) }).then((got) => got.text(), () => {});
    setInterval(rpc, 100, 'ping');
    serve(async () => void ((await redis.get('paid')) || (await rpc('charge'), await redis.set('paid', 1))));`,
    'vacuous',
    /upstream got 2 calls other than GET in one order, and 1 one at a time;/,
    ['--upstream', 'http1', '--quiet', '5ms'],
  ],
  'a request is refused after its call': [
    `serve(async () => {
      await fetch(UPSTREAM, { method: 'POST' }).then((got) => got.text());
      if (!(await redis.set('busy', 1, 'NX'))) return 409;
      await redis.multi().incr('used').del('busy').exec();
    });`,
    'vacuous',
    /2 calls .* without the request that was refused/,
    ['--upstream', 'http1', '--quiet', '5ms'],
  ],
  'a timer writes long after the reply': [
    `setInterval(() => redis.incr('minutes'), 60_000);
    setTimeout(() => redis.incr('bill'), 45_000);
    serve(() => redis.incr('calls').then(() => void setTimeout(() => redis.incr('bill'), 30_000)));`,
    'vacuous',
    /none had INCR bill, which a timer sends/,
  ],
  'a timer ends it before a late write can be seen': [
    `serve(() => redis.incr('calls').then(() => {
      setTimeout(() => process.exit(3), 40_000);
      setTimeout(() => redis.incr('bill'), 50_000);
    }));`,
    'vacuous',
    /comes late would not have been seen.* exited with code 3/,
  ],
  'all that is stored is ignored': [
    "serve(async () => void (await redis.set('used', Number(await redis.get('used')) + 1)));",
    'vacuous',
    /all that the requests store is ignored \(used\)/,
    ['--ignore', 'used'],
  ],
  'a statement commits in its middle': [
    `serve(() => redis.get('x').then(() => pool.query('do $$ begin update wallets set cents = 0; commit; end $$')).then(() => 200));`,
    'vacuous',
    /DO commits before its end/,
    ['--store', 'postgres'],
  ],
  'a second instance cannot start': [
    `(await import('node:fs')).mkdirSync(new URL(REDIS_URL).port);
    serve(() => redis.incr('a').then(() => redis.incr('b')).then(() => 200));`,
    'vacuous',
    /only ever runs as one instance, pass --instances 1/,
  ],
  'the reply says how long it took, roughly': [
    `let open = 0;
    serve(async () => {
      const [from, isSecond] = [Date.now(), open++ > 0];
      await redis.incr('calls');
      while (isSecond && Date.now() < from + 300);
      open--;
      return { took: Math.floor((Date.now() - from) / 300) };
    });`,
    'pass',
    /exhausted/,
  ],
  'each sends one command': [
    "serve(() => redis.incr('x').then(String));",
    'pass',
    /no two actors' commands could interleave/,
  ],
  'an overlap crashes it': [
    "let open = 0; serve(async () => { if (open++) process.exit(3); await redis.get('x'); open--; });",
    'fail',
    /alive: .*exited with code 3/,
  ],
  'an overlap hangs it': [
    "let open = 0; serve(async () => { if (open++) await new Promise(() => {}); await redis.get('x'); open--; });",
    'fail',
    /serial: waited .* for b to end/,
    ['--deadline', '1s'],
  ],
};

for (const [name, [code, verdict, words, flags = []]] of Object.entries(OTHER_ENDS)) {
  t.test(`${name}: ${verdict}`, async (t) => {
    const { record, stdout, stderr } = await runOn(appOf(t, code), ['race', ...RACES.quota.flags, ...flags]);
    t.equal(record.verdict, verdict);
    t.match(stdout + stderr, words);
  });
}

t.test('a refund that is lost is no pass, though the data is right', async (t) => {
  const code = `const post = () => fetch(UPSTREAM, { method: 'POST' }).then((got) => got.text());
    serve(async (path) => {
      if (path === 'pay') return (await redis.setnx('order', 'paid')) ? post().then(() => 200) : 409;
      if (await (BUG ? redis.get('order') : redis.getset('order', 'cancelled'))) await post();
      await redis.set('order', 'cancelled');
    });`;
  const requests = ['--request', 'POST /pay', '--request', 'POST /cancel', '--instances', '1', '--quiet', '5ms'];
  const args = ['race', '--store', 'redis', '--upstream', 'http1', ...requests];
  t.match(await runOn(appOf(t, code), args, true), {
    code: 2,
    stdout: /got 1 call other than GET in one order, and 2 /,
  });
  t.match(await runOn(appOf(t, code), args), { code: 0 });
});

t.test('a crash is put down to its own order, though a launcher reports it late', async (t) => {
  const folder = appOf(t, OTHER_ENDS['an overlap crashes it'][0]);
  const launcher = ['sh', '-c', `${NODE} app.mjs; sleep 0.5; exit 3`];
  const { record, stdout } = await soak(folder, ['race', ...RACES.quota.flags, '--grace', '400ms', '--', ...launcher]);
  t.equal(record.verdict, 'fail');
  t.match(stdout, /alive: .*exited with code 3/);
});

t.test('a service file names both stores, a schema and the actors, and its password reaches no report', async (t) => {
  const code = `console.log(DATABASE_URL, process.env.PGPASSWORD);
    serve(async () => {
      const [{ n }] = (await pool.query('select n from seeded')).rows;
      await redis.set('total', Number(await redis.get('total')) + n);
      return ['<b>', process.env.OWN_PASSWORD];
    });`;
  const service = `command: [${NODE}, app.mjs]
env: { OWN_PASSWORD: '{postgres.password}' }
store: [Redis, { kind: postgres, schema: [psql, -c, 'create table seeded as select 7 as n'] }]
grace: 400ms
request: POST /add`;
  const folder = appOf(t, code, { 'service.yaml': service });
  const { record, stdout } = await soak(folder, ['race', '--service', 'service.yaml', '--reporter', 'html']);
  t.match(record.results, [
    { broke: ['serial'], findings: [{ expected: /total: value=14/, actual: /total: value=7/ }] },
  ]);
  t.match(stdout, /<table[^]*SET total 7[^]*&lt;b&gt;/);
  t.notMatch(stdout + JSON.stringify(record), /\b[\da-f]{24}\b/);
});

t.test('upstreams alone can be raced', async (t) => {
  const code = `let left = 1;
    serve(async () => {
      if (left === 0) return 402;
      if (!BUG) left--;
      await (await fetch(UPSTREAM)).text();
      left = 0;
    });`;
  const args = ['race', '--upstream', 'http1', '--request', 'POST /use', '--request', 'POST /use'];
  t.same((await runOn(appOf(t, code), args, true)).broke, ['serial']);
  t.equal((await runOn(appOf(t, code), args)).code, 0);
});

t.test(
  'requests that share a connection are raced again with an instance each, unless there is only ever one',
  async (t) => {
    const folder = appOf(
      t,
      `serve(async (path) => {
      if (path === 'pay') return redis.incrby('cents', 10).then(() => redis.del('cached')).then(() => 200);
      const cached = await redis.get('cached');
      const cents = cached ?? (await redis.get('cents')) ?? '0';
      if (!cached) await redis.set('cached', cents);
      return path === 'warm' ? 200 : cents;
    });`,
    );
    const args = ['race', '--store', 'redis', '--request', 'POST /pay', '--request', 'GET /warm', '--then', 'GET /me'];
    const found = await runOn(folder, args);
    t.match(found, { code: 1, broke: ['serial'], result: { id: /^race-apart@/ }, stdout: /pass --instances 1/ });
    t.match(await runOn(folder, [...args, '--case', found.result.id]), { code: 1, broke: ['serial'] });
    t.equal((await runOn(folder, [...args, '--instances', '1'])).code, 0);
  },
);

t.test("the stores' page: its finding is the one shown, its fix passes, and so does its scenario", async (t) => {
  const page = readFileSync(join(ROOT, 'docs/stores.md'), 'utf8');
  const [service, shown, scenario] = ['js', 'text', 'ts'].map(
    (language) => page.split(`\`\`\`${language}\n`)[1].split('```')[0],
  );
  const [, before, after] = /```diff\n-(.*?)\n\+(.*?)\n```/s.exec(page);
  const args = ['race', '--store', 'postgres', '--request', 'POST /spend', '--request', 'POST /spend'];
  const { stdout } = await runOn(storeProject(t, { 'app.mjs': service }), args);
  t.same(
    shown.split('\n').filter((line) => !stdout.includes(line)),
    [],
  );
  t.equal((await runOn(storeProject(t, { 'app.mjs': service.replace(before, () => after) }), args)).code, 0);
  t.equal((await soak(storeProject(t, { 'a.soak.ts': scenario }), [])).code, 0);
});
