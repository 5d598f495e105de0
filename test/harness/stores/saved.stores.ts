// What a store saves, compares and restores, asked of its backend with no subject.
import pg from 'pg';
import t from 'tap';
import { StoreServers } from '../../../harness/stores/store-servers.ts';
import { patience, ROOT } from '../../support/cli.ts';

const servers = new StoreServers(patience);
t.teardown(() => servers.close());

async function open(t, kind, schema?) {
  const store = await servers.open({ kind, schema }, { onEvent() {}, onRefusal() {} });
  t.teardown(() => store.close());
  const { backend } = store;
  const ask = (text, ...values) => patience.within(text, backend.query(text, values));
  const connect = async (database?) => {
    const client = new pg.Client(database ? new URL(database, store.url).href : store.url).on('error', () => {});
    await patience.within('a login', client.connect());
    return client;
  };
  /** Through the relay, on a connection of its own. */
  const askIn = async (database, sql) => {
    const client = await connect(database);
    const results = await patience.within(sql, client.query(sql)).finally(() => client.end());
    return [results].flat().at(-1).rows;
  };
  return { store, backend, ask, connect, askIn };
}

/** A line for each item, which starts with `-` if it is gone. */
async function linesOf(saved) {
  const changes = await saved.changes();
  const words = (fields) => fields.flatMap(([label, text]) => (label === 'key' ? [] : `${label}=${text}`));
  return changes.map(({ name, fields, isGone }) => [(isGone ? '-' : '') + name, ...words(fields)].join(' ')).sort();
}

function schemaOf(...statements: string[]) {
  const code = `const client = new (require('pg').Client)(process.env.DATABASE_URL);
    (async () => { await client.connect(); for (const sql of process.argv.slice(1)) await client.query(sql); await client.end(); })()`;
  const launchFor = () => ({ command: [process.execPath, '-e', code, ...statements], env: { NODE_OPTIONS: '' } });
  return { cwd: ROOT, launchFor };
}

t.test('each store has all that its schema made, and nothing of another store', async (t) => {
  const schema = schemaOf(
    'create database tenant',
    'create role app',
    'create unlogged table wallet as select 100 as cents, 0.1::float8 + 0.2 as rate',
    'revoke connect on database soak from public; grant create on database soak to app',
    "alter database soak set search_path = 'ops'; alter role postgres in database soak set work_mem = '7MB'",
    // None of these may reach the harness's own connection.
    'alter database soak set default_transaction_read_only = on; alter database soak set extra_float_digits = -5',
    "alter database soak set role = 'app'",
  );
  const [first, second] = [await open(t, 'postgres', schema), await open(t, 'postgres', schema)];
  const facts = `select current_setting('search_path') as path, current_setting('work_mem') as memory,
    has_database_privilege('app', 'soak', 'create') as creates, has_database_privilege('app', 'soak', 'connect') as connects`;
  for (const { askIn } of [first, second]) {
    t.strictSame(await askIn('soak', facts), [{ path: 'ops', memory: '7MB', creates: true, connects: false }]);
    await t.resolves(askIn('tenant', 'create table own (n int); create role later'), 'the names are free in each');
  }
  const saved = await first.backend.save();
  await first.ask('begin read write; set local role none; update public.wallet set cents = 70; commit');
  t.match(await linesOf(saved), [/^-wallet cents=100/, /^wallet cents=70/]);
  await saved.restore();
  t.equal(await first.backend.readNumber('select cents from public.wallet where rate = 0.1::float8 + 0.2'), 100);
});

t.test("what the server itself connects to is the store, and not the machine's own server", async (t) => {
  const { backend, ask } = await open(t, 'postgres');
  const shown = await ask("create table env (line text); copy env from program 'echo $PGHOST:$PGPORT'; table env");
  t.strictSame(shown, [{ line: `127.0.0.1:${backend.port}` }]);
});

t.test('other databases are compared and restored, and have no footprints', async (t) => {
  const { store, backend, ask, askIn, connect } = await open(t, 'postgres');
  await ask('create database tenant');
  const wallet = 'create table wallet (id serial, cents int); insert into wallet (cents) values (100)';
  for (const database of ['soak', 'tenant', 'postgres']) await askIn(database, wallet);
  const saved = await backend.save();
  for (const database of ['tenant', 'postgres']) await askIn(database, 'insert into wallet (cents) values (5)');
  await askIn('soak', 'create database later template tenant');
  t.strictSame(await linesOf(saved), [
    'later.wallet id=1 cents=100',
    'later.wallet id=2 cents=5',
    'postgres.wallet id=2 cents=5',
    'tenant.wallet id=2 cents=5',
  ]);
  await saved.restore();
  t.strictSame(await linesOf(saved), []);
  t.strictSame(await askIn('tenant', "select count(*)::int, nextval('wallet_id_seq')::int as id from wallet"), [
    { count: 1, id: 2 },
  ]);
  t.equal(new Set(await backend.spreadSequences()).size, 4, 'each sequence gets a start of its own');

  await askIn('tenant', 'create view fresh as select now()');
  await backend.study();
  t.equal(backend.clockReader, 'fresh');
  const footprints = [];
  store.intercept((_, meaning) => footprints.push(meaning.footprint()));
  for (const database of ['soak', 'tenant']) await (await connect(database)).query('table wallet');
  t.strictSame(footprints, [{ reads: ['wallet'], writes: [] }, undefined]);

  await ask('drop database tenant with (force)');
  t.strictSame(await linesOf(saved), ['-tenant.wallet id=1 cents=100']);
});

t.test('a table has one plain name, and its partitions are part of it', async (t) => {
  const { backend, ask } = await open(t, 'postgres');
  await ask(`create schema ops; create table ops.beats (n int); create table "Heartbeat" (n int);
    create table ledger (id int, cents int) partition by range (id);
    create table low partition of ledger for values from (0) to (10) partition by hash (id);
    create table ops.low_0 partition of low for values with (modulus 1, remainder 0);
    create table high (cents int, id int); alter table ledger attach partition high default;
    create table orders (n int); create table archived () inherits (orders); insert into orders values (1)`);
  const saved = await backend.save();
  await ask(`insert into ops.beats values (1); insert into "Heartbeat" values (2); insert into ledger values (1, 30), (11, 40);
    delete from orders; insert into archived values (1)`);
  t.strictSame(await linesOf(saved), [
    '-orders n=1',
    'Heartbeat n=2',
    'archived n=1',
    'ledger id=1 cents=30',
    'ledger id=11 cents=40',
    'ops.beats n=1',
  ]);
  await saved.restore();
  t.strictSame([await ask('table ledger'), await ask('table only orders')], [[], [{ n: 1 }]]);
});

t.test('a materialized view is compared, and comes back as stale or as unfilled as it was', async (t) => {
  const { backend, ask } = await open(t, 'postgres');
  await ask(`create table wallet as select 1 as id, 100 as cents;
    create materialized view total as table wallet; create unique index on total (id);
    create materialized view unfilled as table wallet with no data; update wallet set cents = 70`);
  const saved = await backend.save();
  for (const how of ['', 'concurrently']) {
    await ask(`refresh materialized view ${how} total; refresh materialized view unfilled`);
    t.strictSame(await linesOf(saved), ['-total id=1 cents=100', 'total id=1 cents=70', 'unfilled id=1 cents=70']);
    await saved.restore();
    t.strictSame([await linesOf(saved), await ask('select cents from total where id = 1')], [[], [{ cents: 100 }]]);
    await t.rejects(ask('table unfilled'), /has not been populated/);
    await t.rejects(ask('delete from total'), /cannot change materialized view/);
  }
});

t.test('large objects are compared and restored', async (t) => {
  const { backend, ask } = await open(t, 'postgres');
  await ask("select lo_from_bytea(1, '100'), lo_from_bytea(2, decode(repeat('00ff', 3000), 'hex'))");
  const read = () => ask('select oid, md5(lo_get(oid)) from pg_largeobject_metadata order by 1');
  const [before, saved] = [await read(), await backend.save()];
  await ask("select lo_put(1, 0, '070'), lo_create(3)");
  t.strictSame(await linesOf(saved), [
    '-pg_largeobject loid=1 pageno=0 data=100',
    'pg_largeobject loid=1 pageno=0 data=070',
    'pg_largeobject loid=3',
  ]);
  await ask('select lo_unlink(2)');
  await saved.restore();
  t.strictSame([await linesOf(saved), await read()], [[], before]);
});

t.test('values of awkward types come back as they were', async (t) => {
  const { backend, ask } = await open(t, 'postgres');
  await ask(`create type pair as (a int, b text); create table bare (); insert into bare default values;
    create table odd (r json, doc jsonb, list int[], pair pair, pad char(3), flags bit(3), span interval, host inet, words text);
    insert into odd values ('{"a":  1, "a": 2}', 'null', '[2:3]={1,NULL}', (null, ''), 'a', '101', '-1 day 2 s', '::1', e'\\\\"\\n'),
      (null, null, '{}', null, null, null, null, null, '')`);
  const read = () => ask('select (odd.*)::text, (select count(*) from bare) from odd');
  const [before, saved] = [await read(), await backend.save()];
  await ask('delete from odd; delete from bare');
  await saved.restore();
  t.strictSame(await read(), before);
});

t.test('no change escapes the mark of a table', async (t) => {
  const { backend, ask, connect } = await open(t, 'postgres');
  await ask('create table wallet (id int, cents int)');
  const [earlier, later] = [await connect(), await connect()];
  // The rows' transaction lies between those that change them, so the sum of their ids stays the same.
  await earlier.query('begin; select txid_current()');
  await ask('insert into wallet values (1, 100), (2, 100)');
  await later.query('begin; select txid_current()');
  const saved = await backend.save();
  await earlier.query('update wallet set cents = 70 where id = 1; commit');
  await later.query('update wallet set cents = 70 where id = 2; commit');
  t.equal((await linesOf(saved)).length, 4);
  await saved.restore();
  await ask('alter table wallet add paid bool default true');
  t.equal((await linesOf(saved)).length, 4, 'a new column writes no row');
});

t.test('more rows and keys than are handled at once all come back', async (t) => {
  const COUNT = 12_000;
  const each = (call: string) => ['EVAL', `for n = 1, ${COUNT} do redis.call(${call}) end`, 0];
  for (const [kind, seed, change] of [
    ['postgres', [`create table n as select generate_series(1, ${COUNT}) as id, 0 as n`], ['update n set n = 1']],
    ['redis', each("'SET', n, 0"), each("'INCR', n")],
  ]) {
    const { backend, ask } = await open(t, kind);
    await ask(...seed);
    const saved = await backend.save();
    for (const round of [1, 2]) {
      await ask(...change);
      t.equal((await saved.changes()).length, 2 * COUNT, `round ${round}`);
      await saved.restore();
    }
    t.strictSame(await saved.changes(), []);
  }
});

t.test('a HyperLogLog is compared by what it counts', async (t) => {
  const { backend, ask } = await open(t, 'redis');
  await ask('PFADD seen', ...Array.from({ length: 300 }, (_, n) => n));
  await ask('SET text HYLLand');
  const [bytes, saved] = [await ask('GET seen'), await backend.save()];
  t.equal(await ask('GET seen'), bytes, 'reading it writes no count');
  for (const command of ['PFCOUNT seen', 'PFDEBUG TODENSE seen']) {
    await ask(command);
    t.strictSame(await linesOf(saved), [], command);
  }
  await saved.restore();
  const withMember = async (member) => {
    await ask('PFADD seen', member);
    return linesOf(saved).finally(() => saved.restore());
  };
  const [ann, bob] = [await withMember('ann'), await withMember('bob')];
  t.match(ann, [/^-seen count=\d+ /, /^seen count=\d+ /]);
  t.not(ann[1], bob[1], 'the same count of other members');
  await ask('SET text HYLLo');
  t.strictSame(await linesOf(saved), ['-text value=HYLLand', 'text value=HYLLo']);
});

t.test("a stream's groups are compared by how far they are, and by what is pending", async (t) => {
  const { backend, ask } = await open(t, 'redis');
  for (const command of ['XADD jobs 1-1 n 1', 'XADD jobs 2-1 n 2', 'XGROUP CREATE jobs billing 0']) await ask(command);
  const saved = await backend.save();
  const start = '-jobs group=billing delivered=0 pending=0';
  await ask('XREADGROUP GROUP billing ann STREAMS jobs >');
  await ask('XACK jobs billing 1-1');
  const halfDone = [start, 'jobs group=billing delivered=2 pending=1', 'jobs group=billing unacknowledged=1'];
  t.strictSame(await linesOf(saved), halfDone);
  await ask('XCLAIM jobs billing bob 0 2-1');
  t.strictSame(await linesOf(saved), halfDone, 'whichever consumer has it');
  await saved.restore();
  t.strictSame(await linesOf(saved), []);
});

t.test("a counter's key is read in the database that the subject uses", async (t) => {
  const { store, backend, ask } = await open(t, 'redis');
  const { Redis } = await import('ioredis');
  const connect = (db: number) => {
    const client = new Redis(`${store.url}/${db}`).on('error', () => {});
    t.teardown(() => client.disconnect());
    return client;
  };
  t.equal(await backend.readNumber('jobs'), 0);
  await connect(3).rpush('jobs', 'a', 'b');
  t.equal(await backend.readNumber('jobs'), 2);
  await ask('SET jobs 7');
  t.equal(await backend.readNumber('jobs'), 2, 'though database 0 has such a key too');
  await connect(0).ping();
  await t.rejects(backend.readNumber('jobs'), /the databases 0 and 3 each have the key jobs/);
});

t.test("a key's TTL is a change only where the subject has moved its expiry", async (t) => {
  const HOUR = 3_600_000;
  const { backend, ask } = await open(t, 'redis');
  for (const command of [`SET lease a PX ${HOUR}`, 'HSET plan a 1 b 1', `PEXPIRE plan ${HOUR}`, 'SET brief 1 EX 600'])
    await ask(command);
  const saved = await backend.save();
  const minutesOf = async () =>
    (await linesOf(saved)).map((line) => line.replace(/ttl=(\d+)/, (_, ms) => `ttl=${Math.round(ms / 60_000)}m`));
  const left = await ask('PTTL lease');
  await patience.until('time to pass', async () => (await ask('PTTL lease')) < left - 20);
  t.strictSame(await minutesOf(), [], 'as time passes');
  await saved.restore();
  t.strictSame(await minutesOf(), [], 'after a restore');
  await backend.expiry.age(HOUR / 4);
  t.strictSame([await minutesOf(), await ask('EXISTS brief')], [[], 0], 'after ageing, though one has run out');

  for (const command of [`PEXPIRE lease ${HOUR}`, 'HSET plan a 2']) await ask(command);
  await backend.expiry.age(HOUR / 4);
  t.strictSame(await minutesOf(), [
    '-lease ttl=30m value=a',
    '-plan ttl=30m field=a value=1',
    'lease ttl=45m value=a',
    'plan ttl=30m field=a value=2',
  ]);
  await saved.restore();
  t.strictSame(await minutesOf(), []);
  for (const command of ['PERSIST lease', 'DEL brief']) await ask(command);
  t.strictSame(await minutesOf(), ['-brief ttl=10m value=1', '-lease ttl=60m value=a', 'lease value=a']);
});
