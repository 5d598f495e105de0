// A small project that knows nothing of this harness, and mutants of it.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { project, soak } from './cli.ts';

export const SOURCE = `export const add = (a, b) => a + b;
export const later = () => Promise.resolve(1);
export const names = ['one', 'two'];
export const price = '5';
export const unused = 1;
`;
export const NODE_TESTS = `import assert from 'node:assert';
import { describe, it, test } from 'node:test';
const lib = () => import('./lib.mjs');
test('add', async (t) => {
  process.stdout.write('not ok 1 - é\\nBail out!\\n# pass 99');
  process.stdout.write(Buffer.from([0xff, 0x0f, 200]));
  const { add } = await lib();
  await t.test('small', () => assert.equal(add(1, 2), 3));
  await t.test('large', () => assert.equal(add(10, 20), 30));
});
test('later', { timeout: 1000 }, async () => assert.equal(await (await lib()).later(), 1));
await new Promise((resolve) => setTimeout(resolve, 50));
describe('price', () => it('is five', async () => assert.equal((await lib()).price, globalThis.PRICE ?? '5')));
for (const name of (await lib().catch(() => ({ names: ['one', 'two'] }))).names) test(name, () => {});
`;
export const TAP_TESTS = `import t from 'tap';
import { add, later, names, price } from './lib.mjs';
t.test('add', async (t) => { t.equal(add(1, 2), 3, 'small'); t.equal(add(10, 20), 30, 'large'); });
t.test('later', { timeout: 1000 }, async (t) => { const keep = setTimeout(() => {}, 1500); t.equal(await later(), 1); clearTimeout(keep); });
t.test('price', async (t) => t.equal(price, '5'));
for (const name of names) t.test(name, async (t) => t.pass());
`;

export const mutant = (name, anchor, replacement, more = {}) => ({
  name,
  file: 'lib.mjs',
  anchor,
  replacement,
  ...more,
});
export const MINUS = mutant('minus', 'a + b', 'a - b');
export const UNUSED = mutant('unused', 'unused = 1', 'unused = 2');
export const OUTCOMES = [
  [MINUS, 'caught'],
  [mutant('stalls', 'Promise.resolve(1)', 'new Promise(() => {})'), 'caught'],
  [{ ...UNUSED, expectCaught: false, reason: 'nothing reads it' }, 'survived'],
  [mutant('syntax', 'a + b', 'a +'), 'invalid'],
  [mutant('throws', 'unused = 1', 'unused = nothing'), 'invalid'],
  [mutant('exits', 'a + b', 'process.exit(0)'), 'invalid'],
  [mutant('renames', "'two'", "'three'"), 'invalid'],
] as const;

export function projectOf(t, spec, files = {}) {
  return project(t, {
    'lib.mjs': SOURCE,
    'lib.test.mjs': NODE_TESTS,
    'spec.json': JSON.stringify(spec, null, 1),
    ...files,
  });
}
export const mutate = (folder, ...flags: string[]) => soak(folder, ['mutate', 'spec.json', ...flags]);
export const withTests = (mutations, more = {}) => ({ tests: ['lib.test.mjs'], mutations, ...more });
export const outcomes = ({ record }) => record.results.map(({ outcome }) => outcome);
export const stateOf = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => !name.startsWith('.soak'))
    .map((name) => [name, statSync(join(folder, name)).ctimeMs]);
