// A run must not pass on less than it was asked to do.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { verdictOf } from '../../../harness/result/result.ts';
import { project, ROOT, scenarioFile, soak } from '../../support/cli.ts';

const FILES = { 'a.soak.mjs': scenarioFile('A', 'run.equal(1, 1);') };
const PROXY = ['--', process.execPath, join(ROOT, 'test/support/proxies/http1.js')];
const NOTHING = /shard 2\/2 has nothing to run; use at most 1 shard/;

t.test('a shard that gets nothing is vacuous, whatever reports it', async (t) => {
  const folder = project(t, FILES);
  t.match(await soak(folder, ['--shard', '1/2']), { code: 0 });
  t.match(await soak(folder, ['--shard', '2/2', '--reporter', 'tap']), { code: 2, stdout: /^not ok 1/m });
  t.match(await soak(folder, ['sweep', '--case', 'answer/split', '--shard', '2/2', ...PROXY]), {
    code: 2,
    stdout: NOTHING,
    record: { verdict: 'vacuous' },
  });
});

t.test('so is a stored run with no result', async (t) => {
  const record = JSON.parse(readFileSync(join(ROOT, 'test/stored/format-1-run.json'), 'utf8'));
  t.equal(verdictOf({ ...record, results: [] }), 'vacuous');
});

t.test('a second value for a flag that takes one is refused', { jobs: 2 }, async (t) => {
  const twice = [
    ['run', '--case', 'A', '--case', 'B'],
    ['race', '--case=A', '--case=B'],
    ['sweep', '--request', 'GET /a', '--request', 'GET /b'],
    ['report', '--gates', 'a.yaml', '--gates', 'b.yaml'],
    ['sweep', '--header', 'a: 1', '--header', 'A: 2', ...PROXY],
    ['sweep', '--upstream-port', '9001', '--upstream-port', '9002', ...PROXY],
  ];
  for (const args of twice) {
    const stderr = new RegExp(`${args[1].replace(/=.*/, '')} is given twice`);
    t.test(args.slice(0, 2).join(' '), async (t) => t.match(await soak(project(t, FILES), args), { code: 2, stderr }));
  }
  t.test('the same value again drops nothing', async (t) =>
    t.match(await soak(project(t, FILES), ['--seed', '1', '--seed', '1']), { code: 0 }),
  );
});
