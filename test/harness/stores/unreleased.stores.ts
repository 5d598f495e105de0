import t from 'tap';
import { appOf, runOn } from '../../support/stores.ts';
import { only } from '../../support/sweeps.ts';

/** It works between a `take` and a `give` on one connection. After a failure, the bug pools that connection as it is. */
const locking = (take: string, give: string, work: string) => `serve(async (_, request, response) => {
  const db = await pool.connect();
  try {
    await db.query('${take}');
    const result = await ${work};
    await db.query('${give}');
    db.release();
    return result;
  } catch (error) {
    db.release(!BUG);
    throw error;
  }
});`;
const ADVISORY = ['select pg_advisory_lock(-7)', 'select pg_advisory_unlock(-7)'] as const;
const FETCH = `centsOf(db).then(async () => {
  const leaving = new AbortController();
  response.on('close', () => leaving.abort());
  return (await fetch(UPSTREAM, leaving)).text();
})`;
/** Every instance keeps one lock as all do, and one under a new id each time that it connects. */
const LEADER = `const lead = async () => {
  const db = await pool.connect();
  db.once('error', () => (db.release(true), retry()));
  await db.query('select pg_advisory_lock(1), pg_advisory_lock(2, (random() * 1e9)::int)');
};
const retry = () => sleep(250).then(lead).catch(retry);
await lead();`;
const AT_UPSTREAM = ['--upstream', 'http1', ...only('upstream/close/start/once', 'client/close/start/silent')];

const LEAKS = {
  "a lock after a store's fault, beside a leader's": {
    code: LEADER + locking(...ADVISORY, "add(db, 'ann', -1).then(() => 200)"),
    flags: only('store/{error,restart}/2-*/once'),
    failing: [/^store\/error/],
    words: /release: it kept the advisory lock .*-7/,
  },
  "a lock after an upstream's fault, and after the client has left": {
    code: locking(...ADVISORY, FETCH),
    flags: AT_UPSTREAM,
    failing: [/^client\//, /^upstream\//],
    words: /release: it kept the advisory lock -7 once/,
  },
  "a transaction after an upstream's fault": {
    code: locking('begin', 'commit', FETCH),
    flags: ['--upstream', 'http1', ...only('upstream/close/start/once')],
    failing: [/^upstream\//],
    words: /release: it left a transaction open/,
  },
};

for (const [name, { code, flags, failing, words }] of Object.entries(LEAKS)) {
  t.test(`${name} breaks release`, async (t) => {
    const args = ['sweep', '--store', 'postgres', '--request', 'POST /x', ...flags];
    const [broken, fixed] = [await runOn(appOf(t, code), args, true), await runOn(appOf(t, code), args)];
    const failed = broken.record.results.filter(({ verdict }) => verdict === 'fail').map(({ id }) => id);
    t.strictSame([broken.broke, failed.length], [['release'], failing.length]);
    t.match(failed.sort(), failing);
    t.match(broken.stdout, words);
    t.same([fixed.code, fixed.record.results.flatMap(({ findings }) => findings)], [0, []]);
  });
}
