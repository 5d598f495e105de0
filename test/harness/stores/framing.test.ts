import { createHash } from 'node:crypto';
import fc from 'fast-check';
import t from 'tap';
import { mayInterfere, rivalsOf } from '../../../harness/race/overlaps.ts';
import { statementsIn } from '../../../harness/stores/postgres/statement.ts';
import { Catalog } from '../../../harness/stores/postgres/catalog.ts';
import { PostgresConversation } from '../../../harness/stores/postgres/conversation.ts';
import { encodeMessage as message } from '../../../harness/stores/postgres/messages.ts';
import { RedisConversation } from '../../../harness/stores/redis/conversation.ts';
import { Vocabulary } from '../../../harness/stores/redis/meaning.ts';
import { encodeCommand } from '../../../harness/stores/redis/resp.ts';
import { FrameError, LARGEST_FRAME_BYTES } from '../../../harness/stores/relay/conversation.ts';

// As a server lists them: flags, and the first, last and step of the keys.
const COMMANDS = {
  GET: ['readonly', 1, 1, 1],
  MGET: ['readonly', 1, -1, 1],
  SET: ['write', 1, 1, 1],
  MSET: ['write', 1, -1, 2],
  DEL: ['write', 1, -1, 1],
  RENAME: ['write', 1, 2, 1],
  SORT: ['write movablekeys', 1, 1, 1],
  WATCH: ['fast', 1, -1, 1],
  XREADGROUP: ['write movablekeys', 0, 0, 0],
  XGROUP: ['', 0, 0, 0],
  FLUSHALL: ['write', 0, 0, 0],
};
const KINDS = { a: 'plain', b: 'plain', Übung: 'plain', 'x"y': 'plain', parent: 'linked', view: 'opaque' };
const LONG_NAME = 'n'.repeat(63);
const STARTUP = message('?', '\0\x03\0\0user\0me\0\0').subarray(1);
const ASKS_TLS = Buffer.from('0000000804d2162f', 'hex');
const [SYNC, FLUSH, READY] = [message('S'), message('H'), message('Z', 'I')];

const bytesOf = (...parts) => Buffer.concat(parts.flat(9).map((part) => Buffer.from(part)));
const command = (words) => encodeCommand(Array.isArray(words) ? words : words.split(' '));
const query = (sql) => message('Q', `${sql}\0`);
const parse = (sql, name = '') => message('P', `${name}\0${sql}\0\0\0`);
const bind = (name = '') => message('B', `\0${name}\0\0\0\0\0\0\0`);
const EXECUTE = message('E', '\0\0\0\0\0');
const run = (sql) => [parse(sql), bind(), EXECUTE];

function redis() {
  const infoOf = ([flags, first, last, step]) => ({ flags: flags.split(' '), first, last, step });
  return new RedisConversation(new Vocabulary(new Map(Object.entries(COMMANDS).map(([k, v]) => [k, infoOf(v)]))));
}

function postgres({ isOpen = true } = {}) {
  const catalog = new Catalog();
  const kinds = { ...KINDS, [LONG_NAME]: 'plain', spend: 'function', current_balance: 'function' };
  catalog.learn(Object.entries(kinds).map(([name, kind]) => ({ name, kind, source: null })));
  const conversation = new PostgresConversation(catalog);
  if (isOpen) hear(conversation, [[STARTUP]], [[READY]]);
  return conversation;
}

/** Each piece names its request by its place. */
function hear(conversation, fromClient, fromServer) {
  const requests = fromClient.flatMap((chunk) => conversation.fromClient(bytesOf(chunk)));
  const pieces = fromServer.flatMap((chunk) => conversation.fromServer(bytesOf(chunk)));
  return {
    requests: requests.map(({ bytes, meaning, reply }) => ({ hex: bytes.toString('hex'), text: meaning?.text, reply })),
    pieces: pieces.map(({ bytes, request, result }) => ({
      hex: bytes.toString('hex'),
      of: requests.indexOf(request),
      result,
    })),
  };
}

const blob = fc.oneof(fc.uint8Array({ maxLength: 6 }), fc.constantFrom('\r\n', '$1\r\n', 'é')).map((x) => bytesOf([x]));
const { value: respValue } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 2 }, tie('line'), tie('blob'), tie('list'), tie('map'), tie('attributed')),
  line: fc.constantFrom('+OK', '-ERR no', ':-1', '_', '#t', ',1.5', '(12', '$-1', '*-1').map((line) => `${line}\r\n`),
  blob: fc.tuple(fc.constantFrom('$', '!', '='), blob).map(([type, x]) => [`${type}${x.length}\r\n`, x, '\r\n']),
  list: fc
    .tuple(fc.constantFrom('*', '~'), fc.array(tie('value'), { maxLength: 3 }))
    .map(([type, all]) => [`${type}${all.length}\r\n`, all]),
  map: fc.tuple(tie('value'), tie('value')).map((pair) => ['%1\r\n', pair]),
  attributed: tie('value').map((value) => ['|1\r\n+ttl\r\n:1\r\n', value]),
}));
const respCommand = fc.oneof(
  fc.tuple(fc.constantFrom('GET', 'set', 'BLPOP', 'MULTI', 'EXEC'), blob, blob).map(command),
  fc.constantFrom('PING\n', 'SET "a b" 1\r\n'),
);
const rows = fc.array(
  fc.string({ unit: 'binary', maxLength: 4 }).map((text) => message('D', text)),
  { maxLength: 2 },
);
const DONE = message('C', 'SELECT 1\0');
const pgExchange = fc.tuple(fc.constantFrom('select é from a', 'begin', 'delete from b'), rows).chain(([sql, data]) =>
  fc.constantFrom(
    [query(sql), [data, DONE, READY]],
    [query(sql), [message('A', 'x'), message('E', 'Mno\0\0'), READY]],
    [
      [run(sql), SYNC],
      [message('1'), message('2'), data, DONE, READY],
    ],
    [
      [run(sql), FLUSH],
      [message('1'), message('2'), data, message('s')],
    ],
  ),
);

for (const [name, start, exchange, opening] of [
  ['RESP', redis, fc.tuple(respCommand, respValue), []],
  [
    'PostgreSQL',
    () => postgres({ isOpen: false }),
    pgExchange,
    [
      [ASKS_TLS, 'N'],
      [STARTUP, [message('R', '\0\0\0\0'), READY]],
    ],
  ],
] as const) {
  t.test(`${name} is framed and paired alike wherever it is split`, async (t) => {
    const property = fc.property(fc.array(exchange, { minLength: 1, maxLength: 3 }), (drawn) => {
      const exchanges = [...opening, ...drawn];
      const [sent, answered] = [0, 1].map((side) => bytesOf(exchanges.map((each) => each[side])));
      const whole = hear(start(), [sent], [answered]);
      const joined = (all) => all.map(({ hex }) => hex).join('');
      const cutAt = (bytes, at) => [bytes.subarray(0, at), bytes.subarray(at)];
      const singly = (bytes) => Array.from(bytes, (byte) => Buffer.of(byte));
      const splits = Array.from({ length: Math.max(sent.length, answered.length) }, (_, at) => [
        cutAt(sent, at),
        cutAt(answered, at),
      ]);
      return (
        joined(whole.requests) === sent.toString('hex') &&
        joined(whole.pieces) === answered.toString('hex') &&
        whole.pieces.flatMap(({ of, result }) => (result ? [of] : [])).join() === [...exchanges.keys()].join() &&
        [...splits, [singly(sent), singly(answered)]].every(
          (split) => JSON.stringify(hear(start(), ...split)) === JSON.stringify(whole),
        )
      );
    });
    t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 15 }));
  });

  t.test(`damaged ${name} is passed on or refused, and breaks nothing`, async (t) => {
    const property = fc.property(exchange, fc.nat(), fc.nat(255), (sides, at, byte) => {
      const [sent, answered] = sides.map((side) => bytesOf([side]));
      for (const bytes of [sent, answered]) bytes[at % bytes.length] = byte;
      try {
        hear(name === 'RESP' ? redis() : postgres(), [sent], [answered]);
      } catch (error) {
        if (!(error instanceof FrameError)) throw error;
      }
    });
    t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
  });
}

t.test('what cannot be framed is refused in words', async (t) => {
  const TLS = Buffer.from('16030100c8010000c40303', 'hex');
  const huge = Buffer.from('Q\0\0\0\0');
  huge.writeInt32BE(LARGEST_FRAME_BYTES, 1);
  const unopened = () => postgres({ isOpen: false });
  for (const [start, side, bytes, words] of [
    [redis, 'fromClient', `*1\r\n$${LARGEST_FRAME_BYTES}\r\n`, /over the limit of 64 MiB/],
    [redis, 'fromServer', `$${LARGEST_FRAME_BYTES + 1}\r\n`, /over the limit of 64 MiB/],
    [redis, 'fromClient', Buffer.alloc(LARGEST_FRAME_BYTES + 1), /over the limit of 64 MiB/],
    [redis, 'fromClient', '*x\r\n', /"\*x" is not RESP2 or RESP3/],
    [redis, 'fromClient', TLS, /speaks no TLS/],
    [redis, 'fromServer', '*1\r\n'.repeat(200), /deeper than the limit of 128/],
    [postgres, 'fromClient', huge, /over the limit of 64 MiB/],
    [postgres, 'fromServer', huge, /over the limit of 64 MiB/],
    [postgres, 'fromClient', 'Q\0\0\0\x03', /not PostgreSQL's protocol/],
    [unopened, 'fromClient', 'GET / HTTP/1.1\r\n', /not PostgreSQL's protocol/],
    [unopened, 'fromClient', TLS, /speaks no TLS/],
  ] as const)
    t.throws(() => start()[side](Buffer.from(bytes)), words, `${start.name} ${side}: ${words.source}`);
});

t.test('a reply goes to its own request', async (t) => {
  const said = (...words) => command(words);
  const confirmed = (kind, channel, count) => `*3\r\n$${kind.length}\r\n${kind}\r\n$1\r\n${channel}\r\n:${count}\r\n`;
  const pushed = (list) => `>${String(list).slice(1)}`;
  const published = said('message', 'a', 'x');
  const failed = message('E', 'Mno\0\0');
  // The last column has, for each piece, the request that it ends.
  for (const [what, start, sent, answered, ends] of [
    ['a list that looks published', redis, ['LRANGE l 0 9'], [published], '0'],
    ['a message', redis, ['SUBSCRIBE a', 'PING'], [confirmed('subscribe', 'a', 1), published, said('pong', '')], '0-1'],
    [
      'a confirmation for each channel',
      redis,
      ['UNSUBSCRIBE a b', 'GET k'],
      [confirmed('unsubscribe', 'a', 0), confirmed('unsubscribe', 'b', 0), '_\r\n'],
      '-01',
    ],
    [
      'the end of all',
      redis,
      ['SUBSCRIBE a b', 'UNSUBSCRIBE', 'LRANGE l 0 9'],
      [['subscribe', 'unsubscribe'].map((kind) => [confirmed(kind, 'a', 1), confirmed(kind, 'b', 1)]), published],
      '-0-12',
    ],
    [
      'shards, which are counted apart',
      redis,
      ['SUBSCRIBE a', 'SUNSUBSCRIBE b', 'PING'],
      [confirmed('subscribe', 'a', 1), confirmed('sunsubscribe', 'b', 0), published, said('pong', '')],
      '01-2',
    ],
    [
      'RESET',
      redis,
      ['SUBSCRIBE a', 'RESET', 'LRANGE l 0 9'],
      [confirmed('subscribe', 'a', 1), '+RESET\r\n', published],
      '012',
    ],
    [
      'pushes',
      redis,
      ['SUBSCRIBE a', 'LRANGE l 0 9'],
      [pushed(confirmed('subscribe', 'a', 1)), pushed(published), published],
      '0-1',
    ],
    [
      'replies that are off',
      redis,
      ['CLIENT REPLY SKIP', 'GET k', 'GET k', 'CLIENT REPLY OFF', 'GET k', 'RESET'],
      ['_\r\n', '+RESET\r\n'],
      '25',
    ],
    [
      'what is skipped up to a Sync',
      postgres,
      [run('x'), FLUSH, run('y'), FLUSH, query('z'), SYNC],
      [failed, READY],
      '0123',
    ],
    ['a Query behind a failed Parse', postgres, [parse('x'), query('y'), SYNC], [failed, READY], '01'],
    [
      'an extended COPY',
      postgres,
      [run('copy a from stdin'), SYNC, message('d', '1'), message('c'), SYNC],
      [message('1'), message('2'), message('G'), DONE, READY],
      '--0-3',
    ],
  ]) {
    const { pieces } = hear(start(), [start === redis ? sent.map(command) : sent], [answered]);
    t.equal(pieces.map(({ of, result }) => (result ? of : '-')).join(''), ends, what);
  }
});

/** Of the last request: `free`, or its kind and then what it touches. */
function verdictOf(conversation, sent) {
  const { meaning } = conversation.fromClient(bytesOf(sent)).at(-1);
  if (!meaning) return 'free';
  const footprint = meaning.footprint();
  const written = new Set<string>(footprint?.writes);
  const read = new Set<string>(footprint?.reads.filter((name) => !written.has(name)));
  const touched =
    footprint && !footprint.dependsOnAll ? [...read, ...[...written].map((name) => `${name}!`)].sort() : ['anything'];
  return [meaning.isRead ? 'read' : 'write', ...touched].join(' ');
}

t.test('what a Redis command touches', async (t) => {
  const lua = (script) => [['EVAL', script, 2, 'a', 'b', 'c']];
  const GETS = "return redis.call('get', KEYS[1])";
  const digest = createHash('sha1').update(GETS).digest('hex');
  for (const [verdict, cases] of Object.entries({
    free: ['PING', 'hello 3', 'PUBLISH a b', 'SUBSCRIBE a', 'WAIT 1 0', ['MULTI', 'SET a 1'], `EVALSHA ${digest} 1 a`],
    'read a': ['get a', 'WATCH a', [['EVAL_RO', GETS, 1, 'a']]],
    'read a b': ['MGET a b'],
    'write a!': [
      'SET a b',
      ['CLIENT REPLY OFF', 'SET a 1'],
      [['SCRIPT', 'LOAD', GETS], `EVALSHA ${digest} 1 a`],
      ['WATCH b', 'UNWATCH', 'MULTI', 'SET a 1', 'EXEC'],
    ],
    'write a! b!': [
      'MSET a 1 b 2',
      'DEL a b',
      'RENAME a b',
      lua(`redis.pcall("set", KEYS[2], ARGV[1]) ${GETS}`),
      lua("for i = 1, #KEYS do redis.call('del', KEYS[i]) end"),
    ],
    'write a! b': [
      ['WATCH b', 'MULTI', 'SET a 1', 'EXEC'],
      ['WATCH b', 'DISCARD', 'MULTI', 'SET a 1', 'EXEC'],
      ['MULTI', 'GET b', 'DEL a', 'EXEC'],
    ],
    'write anything': [
      'FLUSHALL',
      'BLPOP a 0',
      'XREADGROUP GROUP g c BLOCK 0 STREAMS a >',
      'SORT a STORE b',
      'XGROUP CREATE a g 0',
      'NEW.COMMAND a',
      'FCALL f 1 a',
      'XREADGROUP GROUP block block STREAMS block >',
      ['MULTI', 'SET a 1', 'FLUSHALL', 'EXEC'],
      lua("redis.call('set', ARGV[1], 1)"),
      lua("redis.call('set', KEYS[1] .. ':n', 1)"),
      lua("redis.call('rename', KEYS[1], ARGV[1])"),
      lua("redis.call('sort', KEYS[1], 'store', 'c')"),
      lua("KEYS[1] = 'c' redis.call('del', KEYS[1])"),
      lua("table.insert(KEYS, 'c') redis.call('del', KEYS[3])"),
      lua("redis['call']('del', 'c')"),
      lua("local send = redis.call send('del', 'c')"),
    ],
  }))
    for (const sent of cases) t.equal(verdictOf(redis(), [sent].flat().map(command)), verdict, String(sent));
});

t.test('a Redis command is refused only as a server could refuse it', async (t) => {
  const commands = { SET: ['write', 'denyoom'], DEL: ['write'], GET: ['readonly'], WATCH: ['loading'] };
  const vocabulary = new Vocabulary(new Map(Object.entries(commands).map(([name, flags]) => [name, { flags }])));
  const refusalOf = (words) => {
    const conversation = new RedisConversation(vocabulary);
    const [request] = conversation.fromClient(command(words));
    conversation.spoil(request);
    return request.meaning.cannotFail
      ? 'none'
      : conversation.fromServer(Buffer.from('+PONG\r\n'))[0].result.text.split(' ')[0];
  };
  const scripts = ['set', 'del'].map((name) => ['EVAL', `redis.call('${name}', KEYS[1])`, 1, 'a']);
  t.same(['SET a 1', 'DEL a', 'GET a', 'WATCH a', ...scripts].map(refusalOf), [
    'OOM',
    'READONLY',
    'LOADING',
    'none',
    'OOM',
    'READONLY',
  ]);
});

t.test('commands on the keys of two seconds conflict, as they would within one', async (t) => {
  const waiting = (owner: string, key: string) => ({
    owner,
    command: {},
    meaning: redis().fromClient(command(`SET ${key} 1`))[0].meaning,
  });
  const rivals = (key: string) => rivalsOf(waiting('a', 'rate:1800000000'), [waiting('b', key)]).length;
  t.same(['rate:1800000001', 'other:1800000000'].map(rivals), [1, 0]);
});

t.test('what a statement touches', async (t) => {
  for (const [verdict, cases] of Object.entries({
    free: [
      '',
      'begin',
      'set search_path = x',
      'select 1',
      'select pg_catalog.version()',
      'listen x',
      ['table a', 'set statement_timeout = 5'],
      ['table a', 'begin'],
      "select set_config('x.y', '1', false), current_schema()",
      'select t.oid from pg_catalog.pg_type t left join pg_range r on (r.rngtypid = t.oid) where t.oid in (1)',
      'with r as (select oid from pg_type) select * from r',
      'prepare p as delete from a',
      ['begin', 'commit'],
    ],
    read: [
      ['table a', 'set search_path = x'],
      ['table a', 'SET ROLE tenant'],
      ['table a', "set app.tenant to 'x'"],
      ['table a', "select set_config('app.tenant', 'x', false)"],
      ['begin', 'set local role tenant', 'commit', 'begin'],
    ],
    'read a': [
      'SELECT * FROM public.A',
      'table a',
      "select 'delete from b' from a -- update b",
      'select extract(day from at) from only a where x is distinct from y',
      "select $x1$ ' $x1$, E'\\'' from a",
    ],
    'read a b': [
      'select * from a, b',
      'select (table a), (table b)',
      'with c as (select * from a) select * from c join b on true',
      "select 1 from a /* /* */ ' */, b",
    ],
    'read parent': ['select * from parent'],
    'read Übung': ['select * from Übung'],
    'read x"y': ['select * from "x""y"'],
    [`read ${LONG_NAME}`]: [`select * from ${LONG_NAME}nn`],
    'write a!': [
      'update only a set x = 1, y = 2',
      'insert into a (x) values (1), (2) on conflict (x) do update set x = 2',
      'select * from a for update',
      'select * from a for key share',
      'with gone as (delete from a returning *) select * from gone',
      'with c as (update a set x = 1 returning x) select * from c',
      'begin; delete from a; commit',
      [[...run('delete from a'), FLUSH, SYNC]],
    ],
    'write a! b!': ['delete from a using b', 'merge into a using b on true when matched then delete'],
    'write a! b': [
      ['begin', 'delete from a', 'table b', 'commit'],
      [[...run('delete from a'), FLUSH, ...run('table b'), SYNC]],
    ],
    'read b': [[[parse('table b'), bind(), FLUSH]]],
    'read anything': [
      'select * from view',
      'select now()',
      'select * from a join made_since on true',
      'select * from pg_type, a',
      'select * from a join pg_class on true',
      "select query_to_xml('table b', true, true, '') from a",
      'with c as (table c) table c',
      'select * from pg_locks',
    ],
    'write anything': [
      'select spend(1)',
      'select current_balance()',
      'select spend(x) from a',
      'select spend(1) from pg_class',
      'select * from spend(1)',
      'select pg_advisory_lock(1)',
      "select setval('s', 1) from a",
      'select 1 into c',
      'delete from parent',
      'truncate a',
      'copy a from stdin',
      'call p()',
      'do $$ begin end $$',
      'explain analyze delete from a',
      'copy (delete from a returning *) to stdout',
      "commit prepared 'x'",
      'set constraints all immediate',
      ['prepare p as delete from a', 'execute p'],
      [[parse('select 1', 'p'), SYNC], 'deallocate p', 'prepare p as delete from a', [bind('p'), EXECUTE, SYNC]],
      [[message('F')]],
      ['begin', 'copy a from stdin', 'commit'],
      ['begin', 'delete from a', 'rollback to s'],
      ['begin isolation level serializable', 'delete from a'],
      ['alter table a add y int', 'delete from a'],
    ],
  }))
    for (const sent of cases) {
      const messages = [sent].flat().map((each) => (typeof each === 'string' ? query(each) : each));
      t.equal(verdictOf(postgres(), messages), verdict, JSON.stringify(bytesOf(messages).toString('latin1')));
    }
});

t.test(
  'a write reads the tables that its foreign keys refer to, and may cascade to those that refer to it',
  async (t) => {
    const catalog = new Catalog();
    catalog.learn([
      { name: 'users', kind: 'plain', source: null },
      { name: 'orders', kind: 'plain', source: null, parents: ['users'] },
      { name: 'items', kind: 'plain', source: null, parents: ['orders'] },
    ]);
    const touched = (sql: string) => catalog.footprintOf(statementsIn(sql));
    t.same(touched('insert into orders values (1)'), { reads: ['users'], writes: ['orders'] });
    t.same(touched('delete from users').writes, ['users', 'orders', 'items']);
  },
);

t.test('which writes may end otherwise if they overlap', async (t) => {
  const overlapOf = (sql: string) =>
    postgres()
      .fromClient(bytesOf([query(sql)]))
      .at(-1).meaning;
  const interfere = ([a, b = a]: string[]) => mayInterfere({ meaning: overlapOf(a) }, { meaning: overlapOf(b) });
  for (const pair of [
    ['insert into a select 1 where not exists (select from a)'],
    ['update a set x = (select max(x) + 1 from a)'],
    ['update a set x = 1 where y = 0', 'update a set y = 1 where x = 0'],
    ['select spend(1)', 'update a set x = x + 1'],
    ['delete from a; insert into a values (1)'],
  ])
    t.ok(interfere(pair), String(pair));
  for (const pair of [
    ['insert into a values (1) on conflict do nothing'],
    ['update a set x = x + 1 where id = 1'],
    ['delete from a where x = 1', 'update a set x = 2'],
    ['select * from a for update', 'select spend(1)'],
    ['create table c as select * from a'],
  ])
    t.notOk(interfere(pair), String(pair));
  const commits = [
    'delete from a',
    'begin; delete from a; commit;',
    'begin; delete from a',
    'do $$ begin commit; end $$',
  ];
  t.same(
    commits.map((sql) => overlapOf(sql).overlap.commit),
    ['at-end', 'at-end', 'later', 'inside'],
  );
});

t.test('only a procedure that commits, or calls one that does, is taken to commit', async (t) => {
  const catalog = new Catalog();
  const sources = {
    tidy: 'begin commit; end',
    nightly: 'begin call tidy(); end',
    pay: 'begin -- no rollback\n delete from a; end',
  };
  catalog.learn(Object.entries(sources).map(([name, source]) => ({ name, kind: 'procedure', source })));
  const commits = (sql: string) => catalog.mayCommit(statementsIn(sql)[0], sql);
  t.same(['call tidy()', 'call nightly()', 'call pay()', 'do $$ begin call pay(); end $$'].map(commits), [
    true,
    true,
    false,
    false,
  ]);
});

t.test('a commit is a moment though an error kept an earlier one from running', async (t) => {
  const conversation = postgres();
  hear(conversation, [query('begin; delete from a; savepoint s; select 1/0; commit')], [message('Z', 'E')]);
  t.equal(verdictOf(conversation, [query('rollback to s'), query('commit')]), 'write anything');
});
