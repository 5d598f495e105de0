import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import pg from 'pg';
import t from 'tap';
import { encodeMessage } from '../../../harness/stores/postgres/messages.ts';
import { StoreServers } from '../../../harness/stores/store-servers.ts';
import { patience, ROOT } from '../../support/cli.ts';
import { nodePostgres, postgresJs } from '../../support/store-clients/postgres-clients.ts';
import { python } from '../../support/store-clients/python.ts';
import { ioredis, nodeRedis } from '../../support/store-clients/redis-clients.ts';

const servers = new StoreServers(patience);
t.teardown(() => servers.close());

const KINDS = {
  redis: {
    setup: 'SET n 0',
    count: 'n',
    refusal: /OOM/,
    commitRefusal: /Transaction discarded/,
    uses: {
      ordinary: [1, { f: 'é' }, null],
      pipeline: 1000,
      watch: [null, [2]],
      script: [2, 4],
      subscribe: ['news', null],
      large: true,
    },
  },
  postgres: {
    setup: 'create table counter as select 0 as n; create table copied (n int)',
    count: 'select n from counter',
    refusal: /No space left/,
    commitRefusal: /No space left/,
    uses: {
      ordinary: 'é',
      prepared: [2, 4],
      cursor: [1, 2, 3, 4, 5],
      mistake: '22012',
      pipeline: [2, 4, 6],
      copy: '1\n2\n',
      listen: 'x',
      large: true,
    },
  },
};
const CLIENTS = [
  ['ioredis, RESP2', 'redis', (url) => ioredis(url, 2), { protocol: 2 }],
  ['ioredis, RESP3', 'redis', (url) => ioredis(url, 3), { protocol: 3 }],
  ['node-redis, RESP2', 'redis', (url) => nodeRedis(url, 2), { protocol: 2 }],
  ['node-redis, RESP3', 'redis', (url) => nodeRedis(url, 3), { protocol: 3 }],
  ["Python's redis", 'redis', (url) => python('Redis', url)],
  // Only other packages give it these.
  ['pg', 'postgres', nodePostgres, { pipeline: undefined, copy: undefined }],
  ['postgres.js', 'postgres', postgresJs],
  ['psycopg', 'postgres', (url) => python('Psycopg', url)],
];

async function open(t, kind, schema?) {
  const refusals = [];
  const store = await servers.open({ kind, schema }, { onEvent() {}, onRefusal: (words) => refusals.push(words) });
  t.teardown(() => store.close());
  const ask = (sql, ...values) => patience.within(sql, store.backend.query(sql, values));
  await ask(KINDS[kind].setup);
  return {
    store,
    refusals,
    ask,
    count: () => store.backend.readNumber(KINDS[kind].count),
    rest: () =>
      patience.until(
        () => `rest, but ${store.business}`,
        () => store.business === undefined,
      ),
    /** Sets fields of the next such command, and gives it. */
    next(pattern, fields) {
      const seen = new Promise((resolve) => {
        const stop = store.intercept(
          (command, { name }) => pattern.test(name) && (stop(), resolve(Object.assign(command, fields))),
        );
      });
      return patience.within(`a command like ${pattern}`, seen);
    },
  };
}

async function attach(t, start, { url }) {
  const client = await patience.within('the client to connect', Promise.resolve(start(url)));
  t.teardown(() => patience.within('the client to close', client.close()));
  return (use) => patience.within(use, client[use]());
}

function release(command, fields) {
  Object.assign(command, fields).link.flow();
}

for (const [name, kind, start, own] of CLIENTS) {
  t.test(name, async (t) => {
    const { store, refusals, ask, count, rest, next } = await open(t, kind);
    const use = await attach(t, start, store);
    const { uses, refusal, commitRefusal } = KINDS[kind];
    const [WRITE, COMMIT] = [/^(INCR|UPDATE)/, /^(EXEC|COMMIT)$/];

    for (const [what, expected] of Object.entries({ ...uses, ...own })) {
      if (expected === undefined) continue;
      t.strictSame(await use(what), expected, what);
      await rest();
    }

    if (kind === 'redis') {
      const popped = use('pop');
      await patience.until('the pop to block', async () => /blocked_clients:1/.test(await ask('INFO clients')));
      t.equal(store.business, undefined, 'a pop that blocks is not waited for');
      await ask('RPUSH jobs one');
      t.equal(await popped, 'one');
    } else {
      const slept = use('sleep');
      await patience.until(
        'the sleep',
        async () => (await ask("select from pg_stat_activity where wait_event = 'PgSleep'")).length,
      );
      t.match(store.business, /had not answered select pg_sleep/);
      await use('cancel');
      t.equal(await slept, '57014', 'a cancel request gets through');
    }
    await rest();

    const holding = next(WRITE, { isHeld: true, isReplyHeld: true });
    let answer;
    const adding = use('add').then((n) => (answer = n));
    const held = await holding;
    await rest();
    t.equal(await count(), 0, 'a held command has not run');
    release(held, { isHeld: false });
    await patience.until('the reply', () => held.link.heldReply);
    t.strictSame([await count(), answer], [1, undefined], 'a held reply has not come');
    release(held, { isReplyHeld: false });
    t.equal(await adding, 1);

    for (const [how, at] of [
      ['add', WRITE],
      ['addAtomically', COMMIT],
    ])
      for (const fault of ['error', 'close', 'lose-reply']) {
        const before = await count();
        const words = fault !== 'error' ? /./ : at === WRITE ? refusal : commitRefusal;
        await Promise.all([
          next(at, { fault }),
          t.rejects(use(how), { name: /^(?!Deadline)/, message: words }, `${fault} fails ${how}`),
        ]);
        if (fault !== 'error') await use('reconnect');
        t.equal(await use('add'), before + (fault === 'lose-reply' ? 2 : 1), 'and the next one works');
        await rest();
      }
    t.strictSame(refusals, []);
    t.notOk(
      [...store.relay.links].some(({ conversation }) => conversation.isInTransaction),
      'no transaction is left open',
    );
  });
}

t.test("a driver's own queries are no moments", async (t) => {
  for (const [name, kind, start] of CLIENTS) {
    const { store } = await open(t, kind);
    await (
      await attach(t, start, store)
    )('add');
    t.equal(store.commands, 1, name);
  }
});

t.test('a pipeline is committed by its Sync, which can be held and can fail', async (t) => {
  const { store, count, rest, next } = await open(t, 'postgres');
  const use = await attach(t, (url) => python('Psycopg', url), store);
  await Promise.all([next(/^UPDATE/, { fault: 'error' }), t.rejects(use('addInPipeline'), /No space left/)]);
  await rest();
  // psycopg 3.1 is lost after any error at a Sync, such as that of a deferred constraint.
  await Promise.all([
    next(/^COMMIT/, { fault: 'error' }),
    // What psycopg 3.1 says of an error at a Sync depends on its timing.
    t.rejects(use('addInPipeline')),
  ]);
  await rest();
  await use('reconnect');
  const [holding, adding] = [next(/^COMMIT/, { isHeld: true }), use('addInPipeline')];
  const held = await holding;
  t.equal(await count(), 0);
  release(held, { isHeld: false });
  t.strictSame([await adding, await count()], [2, 2]);
});

t.test('what the server will skip is not waited for, though it was held', async (t) => {
  const { store, rest, next } = await open(t, 'postgres');
  const client = new pg.Client(store.url).on('error', () => {});
  await patience.within('a login', client.connect());
  const flushed = (sql) => [
    encodeMessage('P', `\0${sql}\0\0\0`),
    encodeMessage('B', '\0'.repeat(8)),
    encodeMessage('E', '\0'.repeat(5)),
    encodeMessage('H'),
  ];
  const [holding, failed] = [next(/^DELETE/, { isHeld: true }), once(client, 'error')];
  client.connection.stream.write(Buffer.concat([...flushed('select 1/0'), ...flushed('delete from counter')]));
  await patience.within('the error', failed);
  release(await holding, { isHeld: false });
  t.equal(store.business, undefined);
  await rest();
});

t.test('a COPY that waits for its client is not waited for', async (t) => {
  const { store, rest } = await open(t, 'postgres');
  const client = new pg.Client(store.url).on('error', () => {});
  await patience.within('a login', client.connect());
  const asked = new Promise((resolve) =>
    client.query(Object.assign(new pg.Query('copy copied from stdin', () => {}), { handleCopyInResponse: resolve })),
  );
  await patience.within('the COPY', asked);
  await t.resolves(rest());
});

t.test('a wait for a lock is rest', async (t) => {
  const { store, ask } = await open(t, 'postgres');
  const use = await attach(t, nodePostgres, store);
  await ask('begin; update counter set n = 10');
  const adding = use('add');
  await patience.until(
    'the wait to be seen',
    async () => (await store.look(), store.relay.running[0]?.hasWaitedForLock),
  );
  t.equal(store.business, undefined);
  await ask('commit');
  t.equal(await adding, 11);
});

t.test('a refusal reaches the client and the harness', async (t) => {
  for (const [kind, bytes, words] of [
    ['redis', '*1\r\n$99999999\r\n', /over the limit of 64 MiB/],
    ['postgres', 'GET / HTTP/1.1\r\n\r\n', /not PostgreSQL's protocol/],
  ]) {
    const { store, refusals } = await open(t, kind);
    const socket = connect(store.port, '127.0.0.1');
    socket.write(bytes);
    t.match(await patience.within('the refusal', text(socket)), words);
    t.match(refusals, [words]);
  }
});

t.test('a script that was loaded past the relay is a moment', async (t) => {
  const script = "return redis.call('incr', KEYS[1])";
  const loads = `const c = new (require('ioredis'))(process.env.REDIS_URL); c.script('load', process.argv[1]).then(() => c.quit())`;
  const launchFor = () => ({ command: [process.execPath, '-e', loads, script], env: { NODE_OPTIONS: '' } });
  for (const schema of [{ cwd: ROOT, launchFor }, undefined]) {
    const { store, ask } = await open(t, 'redis', schema);
    if (!schema) await ask('SCRIPT LOAD', script);
    const socket = connect(store.port, '127.0.0.1');
    socket.write(`EVALSHA ${createHash('sha1').update(script).digest('hex')} 1 n\r\nQUIT\r\n`);
    t.strictSame([await patience.within('the reply', text(socket)), store.commands], [':1\r\n+OK\r\n', 1]);
  }
});

t.test("footprints follow the server's own schema", async (t) => {
  const { store, ask, next } = await open(t, 'postgres');
  await ask(`
    create function tick() returns int language sql as 'update counter set n = n + 1 returning n';
    create table numbered (n int default tick()); create table plain (id serial primary key, n int check (n > 0));
    create table parent (id int primary key); create table child (id int references parent on delete cascade);
    create view seen as table counter; create table split (n int) partition by list (n); create table part partition of split default`);
  await store.backend.study();
  const client = new pg.Client(store.url).on('error', () => {});
  await patience.within('a login', client.connect());
  for (const [sql, footprint] of [
    ['insert into plain default values', { reads: [], writes: ['plain'] }],
    ['table child', { reads: ['child'], writes: [] }],
    ['delete from parent', { reads: ['parent'], writes: ['parent', 'child'] }],
    ...[
      'insert into numbered default values',
      'table seen',
      'table split',
      'table part',
      'select tick() from plain',
      'select * from plain, plain_id_seq',
    ].map((each) => [each]),
  ]) {
    const [command] = await Promise.all([next(/./, {}), patience.within(sql, client.query(sql))]);
    t.strictSame(command.request.meaning.footprint(), footprint, sql);
  }
});

/** Each change must be seen under its name, and be gone after a restore. */
async function checkRestores(t, { store, ask }, changes, read) {
  const before = await read();
  const saved = await store.backend.save();
  for (const [change, names] of changes) {
    await ask(change);
    t.strictSame([...new Set<string>((await saved.changes()).map(({ name }) => name))].sort(), names, change);
    await saved.restore();
    t.strictSame([await saved.changes(), await read()], [[], before], 'is undone');
  }
}

t.test('keys of every type are saved, compared and restored', async (t) => {
  const opened = await open(t, 'redis');
  const { ask } = opened;
  for (const seed of [
    'RPUSH l a b',
    'SADD s a',
    'HSET h f 1',
    'ZADD z 1 a',
    'XADD x 1-1 f 1',
    'XGROUP CREATE x g 0',
    'PFADD p a',
    'SET t 1 EX 9999',
  ])
    await ask(seed);
  await ask('SET', Buffer.of(255), Buffer.of(0, 254));
  const reads = [
    'DBSIZE',
    'GET n',
    'LRANGE l 0 -1',
    'SMEMBERS s',
    'HGETALL h',
    'ZSCORE z a',
    'XRANGE x - +',
    'XPENDING x g',
    'PFCOUNT p',
  ];
  const read = async () => [
    await Promise.all(reads.map((each) => ask(each))),
    (await ask('TTL t')) > 0,
    await ask('STRLEN', Buffer.of(255)),
  ];
  const changes = [
    'INCR n',
    'LSET l 0 b',
    'SADD s b',
    'HSET h f 2',
    'ZINCRBY z 1 a',
    'XADD x * f 2',
    'PFADD p b',
    'PERSIST t',
    'DEL h',
    'MOVE n 3',
    'SET new 1',
  ];
  await checkRestores(
    t,
    opened,
    [
      ...changes.map((change) => [change, [change.split(' ')[1]]]),
      ['XGROUP CREATE empty g 0 MKSTREAM', ['empty']],
      ['SET n 0', []],
    ],
    read,
  );
});

t.test('tables of every kind are saved, compared and restored', async (t) => {
  const opened = await open(t, 'postgres');
  await opened.ask(`
    create table parent (id int generated always as identity primary key, n int, twice int generated always as (2 * n) stored);
    create table child (id int references parent on delete cascade, data bytea, doc json);
    create schema "Other"; create table "Other"."a b" (r int, "select" text[]);
    create table split (n int) partition by list (n); create table one partition of split for values in (1); create table rest partition of split default;
    create sequence falling increment -1; create sequence restarted; alter sequence restarted restart 500;
    insert into parent (n) values (1); insert into child values (1, '\\x00ff', '{"a": [1]}'); insert into "Other"."a b" values (1, '{x}'); insert into split values (1);
    create function log() returns trigger language plpgsql as 'begin insert into copied values (1); return null; end';
    create trigger log after insert on parent execute function log()`);
  const tables = ['parent', 'child', '"Other"."a b"', 'split', 'copied'];
  const sequences = ['parent_id_seq', 'falling', 'restarted'].map(
    (name) => `select last_value, is_called from ${name}`,
  );
  const read = () =>
    Promise.all([...tables.map((name) => `table ${name}`), ...sequences].map((sql) => opened.ask(sql)));
  await checkRestores(
    t,
    opened,
    [
      ['insert into parent (n) values (2)', ['copied', 'parent']],
      ['delete from parent', ['child', 'parent']],
      ['truncate parent restart identity cascade', ['child', 'parent']],
      ['update "Other"."a b" set r = 2', ['Other.a b']],
      ['update split set n = 2', ['split']],
      ['update parent set n = n', []],
      ["select nextval('falling'), nextval('restarted')", []],
      ['create table later (id serial); insert into later default values', ['later']],
      ['drop table counter; delete from child', ['child', 'counter']],
    ],
    read,
  );
  t.strictSame(await opened.ask('insert into later default values returning id'), [{ id: 1 }]);
});
