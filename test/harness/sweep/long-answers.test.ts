// The parts of a sweep that meet an answer of thousands of messages.
import fc from 'fast-check';
import t from 'tap';
import { mostJobsFor } from '../../../harness/sweep/answer-load.ts';
import { casesOf } from '../../../harness/sweep/cases/all.ts';
import { Catalogue } from '../../../harness/sweep/cases/catalogue.ts';
import { planSweep } from '../../../harness/sweep/plan.ts';
import { Answer, ERROR_EVENT } from '../../../harness/sweep/replies/answer.ts';
import { WordFinder } from '../../../harness/sweep/replies/word-finder.ts';

function keptCases(messages: number) {
  const main = { name: '', upstream: '', route: 0, messages, isFramed: true, largestBytes: 20, calls: 1 };
  const space = { main, targets: [main], ways: ['close'], room: { marks: [] }, canOverlap: true, writes: [] };
  return casesOf(space as never, { commands: [], hasDeadline: false });
}

const BASELINE = { cases: new Catalogue(keptCases(5000)), still: { gauges: [], counts: [] }, stores: { unused: [] } };
const plan = (choice, known = []) =>
  planSweep(BASELINE as never, { known, require: [] } as never, { isFull: false, wanted: [], ...choice });
const idsOf = async (choice) => (await plan(choice)).cases.map(({ id }) => id);

t.test('no more cases are kept for a longer answer', async (t) => {
  t.equal(keptCases(5000).length, keptCases(50).length);
});

t.test('only large answers keep cases from running side by side', async (t) => {
  const jobsFor = (messages, bytes) =>
    mostJobsFor({ targets: [{ messages, calls: 1 }], reply: 'x'.repeat(bytes) } as never);
  t.ok(jobsFor(100, 30_000) >= 32);
  t.same([jobsFor(5000, 90_000), jobsFor(4, 1_000_000), jobsFor(40_000, 700_000)], [2, 2, 2]);
});

t.test('every position still has its cases', async (t) => {
  t.match((await plan({ wanted: ['UPSTREAM/close/after-4321/once'] })).cases, {
    length: 1,
    0: {
      id: 'upstream/close/after-4321/once',
      story: 'the upstream closes the connection after 4321 messages of 5000',
      repeatedId: 'upstream/close/after-4321/repeated',
    },
  });
  t.has(BASELINE.cases.named('client/close/after-77/silent'), { position: { sent: 77 } });
  const ids = Array.from({ length: 5000 }, (_, index) => `upstream/reset/after-${index + 1}/once`);
  t.same(await idsOf({ isFull: true, wanted: ['upstream/reset/after-[0-9]*/once'] }), ids);
  t.same(await idsOf({ wanted: [ids[3000], ids[9], ids[2499]] }), [ids[9], ids[2499], ids[3000]], 'simplest first');
  await t.rejects(plan({ wanted: ['upstream/close/after-5001/once'] }), /unknown case/);
  await t.rejects(plan({ wanted: ['upstream/clsoe/after-137/once'] }), /mean "upstream\/close\/after-137\/once"/);
});

t.test('a known finding at such a position is not stale', async (t) => {
  const known = [{ case: 'client/close/after-77/silent', breaks: 'cancel', why: 'later' }];
  t.same((await plan({}, known)).audits, []);
});

t.test('too many cases are refused, and a search among them can be called off', async (t) => {
  await t.rejects(plan({ isFull: true }), /over the limit of 50,000 cases/);
  await t.rejects(plan({ wanted: ['*/nowhere/*'], signal: AbortSignal.abort() }), /the run has ended/);
});

t.test('a message that is lost anywhere in a long answer is missed', async (t) => {
  for (const textOf of [(index: number) => `word${index}x`, String]) {
    const messages = Array.from({ length: 5000 }, (_, index) => textOf(index));
    const answer = Answer.learn(messages, [messages.join(' ')], ERROR_EVENT);
    const kindOf = (got: string[]) => answer.read({ text: `[${got.join(' ')}]` } as never).kind;
    t.equal(kindOf(messages), 'whole');
    for (const lost of [0, 2500, 4999]) t.equal(kindOf(messages.toSpliced(lost, 1)), 'spoilt', `${textOf(lost)}`);
  }
});

t.test('words are found as a pattern that tries the longest first finds them', async (t) => {
  const words = fc.array(fc.stringMatching(/^[ab]{3,6}$/), { minLength: 1 });
  const property = fc.property(words, fc.stringMatching(/^[abAB ]{20,60}$/), (some, text) => {
    const pattern = new RegExp(some.toSorted((a, b) => b.length - a.length).join('|'), 'g');
    const finder = new WordFinder(some);
    const inside = new Set(finder.allIn(text));
    return (
      String(finder.sequenceIn(text)) === String(text.toLowerCase().match(pattern) ?? []) &&
      some.every((word) => inside.has(word) === text.toLowerCase().includes(word))
    );
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1 }));
});
