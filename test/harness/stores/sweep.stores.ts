import t from 'tap';
import { scenarioFile, soak } from '../../support/cli.ts';
import { appOf, runOn } from '../../support/stores.ts';
import { NODE, only } from '../../support/sweeps.ts';

const TRANSFER = `const move = async (db) => [await add(db, 'ann', -10), await add(db, 'bob', 10), await db.query('insert into entries default values')].length && 200;
  serve(() => (BUG ? move(pool) : transaction(move)));`;

/** The bug breaks this and nothing else, in these cases. The fix passes the same cases. */
const BUGS: Record<string, { store: string; breaks: string; code: string; flags?: string[] }> = {
  'a transfer with no transaction': { store: 'postgres', breaks: 'atomic', code: TRANSFER },
  'a charge that the client library sends again': {
    store: 'redis',
    breaks: 'atomic',
    code: `serve(() => (BUG ? redis.incrby('bill', 5) : redis.hset('bills', crypto.randomUUID(), 5)).then(() => 200));`,
  },
  'a success for what was not stored': {
    store: 'redis',
    breaks: 'atomic',
    code: `serve(() => redis.set('paid', 1).then(() => 200, () => (BUG ? 200 : 503)));`,
    flags: only('store/error/*/once'),
  },
  'a lease that stays when the upstream fails': {
    store: 'redis',
    breaks: 'atomic',
    code: `serve(async () => {
      await redis.set('lease', 1);
      const text = await fetch(UPSTREAM).then((answer) => answer.text()).finally(() => BUG || redis.del('lease'));
      await redis.multi().del('lease').set('bill', 5).exec();
      return text;
    });`,
    flags: ['--upstream', 'http1', ...only('upstream/close/start/once', 'store/close/*/once')],
  },
  'a crash when the connection closes': {
    store: 'postgres',
    breaks: 'alive',
    code: `if (BUG) pool.on('acquire', (client) => client.removeAllListeners('error'));
      serve(() => transaction((db) => sleep(1).then(() => add(db, 'ann', 1))).then(() => 200));`,
    flags: only('store/{close,restart}/*/once'),
  },
  'a transaction that is left open': {
    store: 'postgres',
    breaks: 'release',
    code: `serve(async () => {
      const db = await pool.connect();
      await db.query('begin');
      const isDone = await centsOf(db).then(() => db.query('commit'), () => false);
      if (isDone || !BUG) db.release(!isDone);
      return isDone ? 200 : 500;
    });`,
    flags: only('store/error/1-*/once'),
  },
  'a client that never connects again': {
    store: 'redis',
    breaks: 'recover',
    code: `if (BUG) redis.options.retryStrategy = () => null;
      serve(() => redis.set('x', 1).then(() => 200));`,
    flags: only('store/restart/*'),
  },
  'no timeout': {
    store: 'redis',
    breaks: 'settle',
    code: `serve(() => Promise.race([redis.set('x', 1).then(() => 200), sleep(BUG ? 60_000 : 700).then(() => 504)]));`,
    flags: ['--deadline', '1s', ...only('store/silence/*')],
  },
};

for (const [name, { store, breaks, code, flags = [] }] of Object.entries(BUGS)) {
  t.test(`${name} breaks ${breaks}`, async (t) => {
    const args = ['sweep', '--store', store, '--request', 'POST /x', '--require', 'atomic', ...flags];
    const [broken, fixed] = [await runOn(appOf(t, code), args, true), await runOn(appOf(t, code), args)];
    t.same(broken.broke, [breaks]);
    t.same([fixed.code, fixed.record.results.flatMap(({ findings }) => findings)], [0, []]);
  });
}

t.test('atomic is only observed unless it is required, and is vacuous where nothing is stored', async (t) => {
  const args = ['sweep', '--store', 'postgres', '--request', 'POST /x'];
  t.match(await runOn(appOf(t, TRANSFER), args, true), { code: 0, stdout: /atomic +does not hold/ });
  const reader = await runOn(appOf(t, 'serve(() => centsOf(pool).then(String));'), [...args, '--require', 'atomic']);
  t.match(reader, { code: 2, byId: { 'policy/atomic': { verdict: 'vacuous' } } });
});

t.test('atomic is vacuous where a second charge would not show, and holds for a stamp in seconds', async (t) => {
  const args = [
    'sweep',
    '--store',
    'postgres',
    '--request',
    'POST /x',
    '--require',
    'atomic',
    ...only('store/*/1-*/once'),
  ];
  const random = `serve(() => add(pool, 'ann', Math.ceil(Math.random() * 1e4)).then(() => 200));`;
  t.match(await runOn(appOf(t, random), args), { code: 2, stdout: /would not show.* --ignore wallets.cents/ });
  const created = `serve(() => redis.multi().incrby('spend', Math.ceil(Math.random() * 1e4)).set('seen', 1).exec().then(() => 200));`;
  t.match(await runOn(appOf(t, created), args.with(2, 'redis')), { code: 2, stdout: /--ignore spend/ });
  const stamped = `serve(() => pool.query('insert into entries (id) values ($1)', [Math.floor(Date.now() / 1000)]).then(() => 200));`;
  t.equal((await runOn(appOf(t, stamped), args)).code, 0);
});

t.test('a store that gets no command is vacuous, and one that only a failure uses is not', async (t) => {
  const args = ['sweep', '--store', 'redis', '--upstream', 'http1', ...only('upstream/close/start/once')];
  const code = `serve(() => fetch(UPSTREAM).then((answer) => answer.text()).catch(() => (BUG ? 502 : redis.rpush('failed', 1).then(() => 502))));`;
  t.match(await runOn(appOf(t, code), args, true), { code: 2, byId: { 'store/redis': { verdict: 'vacuous' } } });
  t.equal((await runOn(appOf(t, code), args)).code, 0);
});

t.test('run.sweep takes a store', async (t) => {
  const body = `await run.sweep({ command: [${NODE}, 'app.mjs'], store: 'postgres', request: 'POST /x', require: ['atomic'], grace: '400ms' });`;
  const folder = appOf(t, TRANSFER, { 'a.soak.ts': scenarioFile('A', body, "{ timeout: '4m' }") });
  t.match(await soak(folder, ['A', '--case', 'store/error/2-UPDATE-wallets/once'], { BUG: 1 }), {
    code: 1,
    stdout: /atomic: the stored data is neither/,
  });
  t.match(await soak(folder, ['A', '--case', 'store/error/2-UPDATE-wallets/once']), { code: 0 });
});
