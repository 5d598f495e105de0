// The cost of a mutant against a plain run of its tests, and two jobs against one. It uses the built package.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../support/cli.ts';

const [MUTANTS, ROUNDS] = [20, 5];
const folder = mkdtempSync(join(tmpdir(), 'soak-bench-'));
const numbers = Array.from({ length: MUTANTS }, (_, index) => index);
const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
mkdirSync(join(folder, 'src'));
symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
for (let index = 0; index < 300; index++) write(`src/other-${index}.mjs`, '// filler\n'.repeat(400));
write('src/lib.mjs', numbers.map((n) => `export const f${n} = () => ${n};\n`).join(''));
write(
  'lib.test.mjs',
  `import assert from 'node:assert'; import { pbkdf2Sync } from 'node:crypto'; import { test } from 'node:test';
  import * as lib from './src/lib.mjs';
  for (const n of ${JSON.stringify(numbers)})
    test('f' + n, () => { pbkdf2Sync('a', 'b', 100_000, 32, 'sha256'); assert.equal(lib['f' + n](), n); });`,
);
const mutations = numbers.map((n) => ({
  name: `m${n}`,
  file: 'src/lib.mjs',
  anchor: `=> ${n};`,
  replacement: '=> -1;',
}));
write('spec.json', JSON.stringify({ tests: ['lib.test.mjs'], mutations }));

function timed(...args: string[]) {
  const startedAt = performance.now();
  execFileSync(process.execPath, args, { cwd: folder });
  return performance.now() - startedAt;
}
const table = (jobs: number) =>
  timed(join(ROOT, 'dist/harness/cli/main.js'), 'mutate', 'spec.json', '--jobs', String(jobs));
const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1];

const rounds = Array.from({ length: ROUNDS }, () => {
  const plain = median([1, 2, 3, 4, 5].map(() => timed('--test', 'lib.test.mjs')));
  const one = table(1);
  const { baseline } = JSON.parse(readFileSync(join(folder, '.soak/result.json'), 'utf8'));
  return { plain, cost: (one - baseline.durationMs) / MUTANTS / plain, speedUp: one / table(2) };
});
rmSync(folder, { recursive: true });
for (const [key, label] of [
  ['plain', 'a plain run, in ms'],
  ['cost', 'a mutant against a plain run'],
  ['speedUp', 'two jobs against one'],
])
  console.log(`${label}: ${median(rounds.map((round) => round[key])).toFixed(2)}`);
