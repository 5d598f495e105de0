import fc from 'fast-check';
import t from 'tap';
import { BlankList } from '../../../harness/stores/data/blank-list.ts';
import { anyVariation, idsAndTimes, sequenceBlanks } from '../../../harness/stores/data/blanks.ts';
import { itemsOf } from '../../../harness/stores/data/item.ts';
import { areOnlyTimes, Comparison } from '../../../harness/stores/data/outcome.ts';
import { Pattern } from '../../../harness/stores/data/pattern.ts';
import { isHiddenBy, writesIn } from '../../../harness/stores/data/writes.ts';
import { Secrets } from '../../../logs/secrets.ts';

const [A, B, C, D, E, F] = Array.from('abcdef', (letter) => `${letter}1${letter.repeat(14)}`);
const NOW = Date.UTC(2027, 0, 2, 12, 0, 30);
const inDays = (days: number) => new Date(NOW + days * 86_400_000).toISOString();

function rows(given: object[], { ignore = [], at = NOW, name = 'bills', group = `table ${name}` } = {}) {
  const items = given.flatMap((row) => itemsOf({ group, name }, row));
  return new Comparison(ignore, new Secrets()).prepare(items, [at, at + 10]);
}

function learnt(first, ...others) {
  const pattern = new Pattern(first);
  for (const other of others) pattern.learn(other, anyVariation);
  return pattern;
}

/** Two runs of one order, an outcome that is like them, and one that is not. */
const TABLE: Record<string, [first: object[], second: object[], like: object[], unlike: object[]]> = {
  'the order of rows': [
    [{ n: 1 }, { n: 2 }],
    [{ n: 1 }, { n: 2 }],
    [{ n: 2 }, { n: 1 }],
    [{ n: 2 }, { n: 2 }],
  ],
  'a row twice': [[{ n: 1 }], [{ n: 1 }], [{ n: 1 }], [{ n: 1 }, { n: 1 }]],
  'an amount beside an id': [[{ id: A, n: 1 }], [{ id: B, n: 1 }], [{ id: C, n: 1 }], [{ id: C, n: 2 }]],
  'one id for two rows': [
    [{ x: A }, { y: A }],
    [{ x: B }, { y: B }],
    [{ x: C }, { y: C }],
    [{ x: C }, { y: D }],
  ],
  'two ids for two rows': [
    [{ x: A }, { x: B }],
    [{ x: C }, { x: D }],
    [{ x: E }, { x: F }],
    [{ x: E }, { x: E }],
  ],
  'the number of a revision': [[{ x: `3-${A}` }], [{ x: `3-${B}` }], [{ x: `3-${C}` }], [{ x: `2-${C}` }]],
  'an id that is missing': [[{ x: A }], [{ x: B }], [{ x: C }], [{ x: null }]],
  'a word beside a duration': [
    [{ x: 'ok in 12 ms' }],
    [{ x: 'ok in 40 ms' }],
    [{ x: 'ok in 7 ms' }],
    [{ x: 'lost in 7 ms' }],
  ],
  'a time that repeats': [
    [{ x: '2030-01-01 02:00:00+00' }],
    [{ x: '2030-01-01 02:00:00+00' }],
    [{ x: '2030-01-01 02:00:00+00' }],
    [{ x: '2030-01-01 02:00:01+00' }],
  ],
  'a time from now': [
    [{ x: inDays(0.02) }],
    [{ x: inDays(0.020001) }],
    [{ x: inDays(0.020002) }],
    [{ x: inDays(0.0201) }],
  ],
  'one short code for two rows': [
    [{ x: 123456 }, { y: 123456 }],
    [{ x: 654321 }, { y: 654321 }],
    [{ x: 111111 }, { y: 111111 }],
    [{ x: 111111 }, { y: 222222 }],
  ],
  'a time with jitter': [[{ x: inDays(60) }], [{ x: inDays(60.01) }], [{ x: inDays(60.015) }], [{ x: inDays(60.03) }]],
  'a list in JSON text': [[{ x: '[1,2]' }], [{ x: '[1,2]' }], [{ x: '[1, 2]' }], [{ x: '[2,1]' }]],
  'a long number': [
    [{ x: '[9007199254740993]' }],
    [{ x: '[9007199254740993]' }],
    [{ x: '[9007199254740993]' }],
    [{ x: '[9007199254740992]' }],
  ],
  'two cents of a balance that drifts': [[{ x: 9.9598 }], [{ x: 9.9596 }], [{ x: 9.9595 }], [{ x: 9.9798 }]],
  'the same behind its name': [
    [{ x: 'usd=9.959812' }],
    [{ x: 'usd=9.959634' }],
    [{ x: 'usd=9.959555' }],
    [{ x: 'usd=9.979812' }],
  ],
  'the same before its unit': [
    [{ x: '9.959812USD' }],
    [{ x: '9.959634USD' }],
    [{ x: '9.959555USD' }],
    [{ x: '9.979812USD' }],
  ],
  'an amount that looks like the time': [
    [{ x: NOW / 1000 }],
    [{ x: NOW / 1000 }],
    [{ x: NOW / 1000 }],
    [{ x: NOW / 1000 + 1 }],
  ],
  "one row's drift is not another's": [
    [
      { who: 'ann', x: 50 },
      { who: 'bob', x: 50 },
    ],
    [
      { who: 'bob', x: 50 },
      { who: 'ann', x: 60 },
    ],
    [
      { who: 'ann', x: 55 },
      { who: 'bob', x: 50 },
    ],
    [
      { who: 'ann', x: 50 },
      { who: 'bob', x: 55 },
    ],
  ],
};

for (const [name, [first, second, like, unlike]] of Object.entries(TABLE)) {
  t.test(name, async (t) => {
    const pattern = learnt(rows(first), rows(second));
    t.same([pattern.fits(rows(like)), pattern.fits(rows(unlike))], [true, false]);
  });
}

t.test('a time is a blank once it has been seen to follow the clock, in whatever unit', async (t) => {
  for (const unitMs of [0.001, 1, 1000, 60_000]) {
    const at = (ms: number, ahead = 0) => rows([{ x: Math.floor((ms + ahead) / unitMs) }], { at: ms });
    const pattern = new Pattern(at(NOW));
    t.notOk(pattern.fits(at(NOW + 600_000)));
    pattern.learn(at(NOW + 120_000), idsAndTimes);
    t.same([pattern.fits(at(NOW + 600_000)), pattern.fits(at(NOW + 600_000, 300_000))], [true, false]);
  }
});

t.test("a key's TTL is compared by its length, and to touch it is no change of data", async (t) => {
  const key = (ttl: number, at: number) => rows([{ value: 'on', ttl }], { at, name: 'pass', group: 'redis string' });
  const pattern = learnt(key(7_199_990, NOW), key(7_199_980, NOW + 5000));
  t.same([pattern.fits(key(7_199_900, NOW + 9000)), pattern.fits(key(3_600_000, NOW + 9000))], [true, false]);
  const gone = itemsOf({ group: 'redis string', name: 'pass' }, { value: 'on', ttl: 5 }).map((item) => ({
    ...item,
    isGone: true,
  }));
  t.ok(areOnlyTimes([...gone, ...key(9000, NOW)]));
});

t.test("a limiter's windows are added up, and a key with another time is left alone", async (t) => {
  const counts = (...pairs: number[][]) => {
    const items = pairs.flatMap(([second, value]) => {
      const name = `rate:${NOW / 1000 + second}`;
      return itemsOf({ group: 'redis string', name }, { key: name, value });
    });
    return new Comparison([], new Secrets()).prepare(items, [NOW + 900, NOW + 1100]);
  };
  const pattern = new Pattern(counts([0, 3]));
  const others = [counts([0, 1], [1, 2]), counts([0, 1], [1, 1]), counts([60, 3])];
  t.same(
    others.map((each) => pattern.fits(each)),
    [true, false, false],
  );
});

t.test('a reply may list its rows in any order', async (t) => {
  const reply = (...list: number[]) => rows([{ list }], { group: 'reply a' });
  t.same(
    [reply(2, 1), reply(2)].map((each) => new Pattern(reply(1, 2)).fits(each)),
    [true, false],
  );
});

t.test("a reply's status is never a blank", async (t) => {
  const reply = (status: number) => rows([{ status }], { group: 'reply a' });
  t.notOk(learnt(reply(200), reply(503)).fits(reply(503)));
});

t.test(
  "a sequence's values may be any, but stay distinct, and a count that looks like one is still judged",
  async (t) => {
    const entries = (...pairs: number[][]) => rows(pairs.map(([id, count]) => ({ id, count })));
    const pattern = new Pattern(entries([1, 1], [2, 2]));
    pattern.learn(entries([5001, 1], [5002, 2]), sequenceBlanks([5000]));
    t.ok(pattern.fits(entries([3, 1], [1, 2])));
    t.notOk(pattern.fits(entries([1, 1], [1, 2])));
    t.notOk(pattern.fits(entries([1, 1], [2, 1])));
  },
);

t.test('among thousands of rows with ids, one id or one amount that is wrong still shows', async (t) => {
  const run = (salt: string, spoil: (row, at: number) => object = (row) => row) =>
    rows(
      Array.from({ length: 2000 }, (_, at) =>
        spoil({ id: `${salt}-${at}-0123456789`, parent: `${salt}-${at >> 2}-0123456789`, n: at % 3 }, at),
      ).sort((a, b) => (salt < 'c' ? 0 : b.id.localeCompare(a.id))),
    );
  const pattern = learnt(run('a'), run('b'));
  t.ok(pattern.fits(run('c')));
  t.notOk(pattern.fits(run('c', (row, at) => (at === 1500 ? { ...row, id: 'c-1503-0123456789' } : row))));
  t.notOk(pattern.fits(run('c', (row, at) => (at === 1500 ? { ...row, n: 7 } : row))));
});

t.test('an outcome fits whatever its ids are called, and in whatever order its rows are', async (t) => {
  const row = fc.record({ id: fc.nat(9), parent: fc.nat(9), n: fc.nat(2) });
  const named = (given, salt: string) =>
    rows(
      given.map(({ id, parent, n }) => ({ id: `${salt}${id}-0123456789`, parent: `${salt}${parent}-0123456789`, n })),
    );
  const property = fc.property(fc.array(row, { minLength: 1, maxLength: 12 }), (given) =>
    learnt(named(given, 'a'), named(given, 'b')).fits(named(given.toReversed(), 'c')),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 200 }));
});

t.test('each blank is listed, with what it allows', async (t) => {
  const run = (id: string, ms: number, usd: number, word: string) => rows([{ id, at: NOW + ms, usd, word, same: 1 }]);
  const list = new BlankList();
  list.add(learnt(run(A, 1, 9.5, 'x'), run(B, 5, 9.75, 'y')).blanks);
  t.match(list.notes, [
    /times .*: bills\.at \(3 s\)$/,
    /ids .*: bills\.id$/,
    /amounts .*: bills\.usd \(0\.5\)$/,
    /not compared: bills\.word$/,
  ]);
});

/** What one request and then a second leave, the same in another run, and whether a lost write could go unnoticed. */
const WRITES: Record<string, [afterOne: unknown, afterBoth: unknown, inAnother: unknown, isHidden: boolean]> = {
  'a price that hardly varies': [9.98, 9.96, 9.9601, false],
  'a cost that varies by as much as it is': [850, 320, 700, true],
  'a stamp': [NOW + 3, NOW + 8, NOW + 9, false],
  'an expiry that gains an hour': [NOW + 3_600_000, NOW + 7_200_000, NOW + 7_200_004, false],
  'a turn that is a fifth of a second later': [NOW + 200, NOW + 400, NOW + 404, true],
  "a bucket's tokens beside their stamp": [`9.001:${NOW + 3}`, `8.002:${NOW + 8}`, `8.003:${NOW + 9}`, false],
  'a text that is rewritten': ['x', 'y', 'z', true],
  'a text that grows': ['one', 'one two', 'one two three', true],
  'an amount in a cipher': [A, B, C, true],
  'a version that is a UUID': [crypto.randomUUID(), crypto.randomUUID(), crypto.randomUUID(), false],
};

for (const [name, [afterOne, afterBoth, inAnother, isHidden]] of Object.entries(WRITES)) {
  t.test(`${name} ${isHidden ? 'could' : 'cannot'} hide a lost write`, async (t) => {
    const turns = [[], [{ x: afterOne }], [{ x: afterBoth }]].map((each) => ({
      changes: rows(each),
      span: [NOW, NOW + 10],
    }));
    const { blanks } = learnt(rows([{ x: afterBoth }]), rows([{ x: inAnother }]));
    t.same(
      writesIn(turns).map((write) => isHiddenBy(write, blanks)),
      [isHidden],
    );
  });
}

t.test('what is ignored is named by its table, its column or both', async (t) => {
  const fieldsLeft = (name: string) =>
    rows([{ n: 1, note: { by: 'x' } }], { ignore: [name] }).map(({ fields }) => fields.length);
  t.same(['BILLS', 'note', 'bills.note', 'by', 'no*', 'other'].map(fieldsLeft), [[], [1], [1], [1], [1], [2]]);
});

t.test('a table is ignored with or without its schema and its quotes, and a hash by its field', async (t) => {
  const isLeft = (name: string, ignore: string) => rows([{ n: 1 }], { name, ignore: [ignore] }).length > 0;
  for (const ignore of ['audit', 'ops.audit', '"ops"."audit"']) t.notOk(isLeft('ops.audit', ignore), ignore);
  for (const ignore of ['AuditLog', '"AuditLog"', 'public."AuditLog"']) t.notOk(isLeft('AuditLog', ignore), ignore);
  t.ok(isLeft('ops.audit', 'public.audit'));
  const hash = [
    { field: 'seen', value: 1 },
    { field: 'cents', value: 2 },
  ];
  t.match(rows(hash, { name: 'user:1', group: 'redis hash', ignore: ['user:*.seen'] }), {
    length: 1,
    0: { fields: [['field', 'cents']] },
  });
});
