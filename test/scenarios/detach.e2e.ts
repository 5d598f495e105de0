import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { project, ROOT, soak } from '../support/cli.ts';

/** Claims, bills and aborts: the figures of the suite's README, then what its extra parts add. */
const FIGURES = {
  'SOAK-1': [[10, 10, 10]],
  'SOAK-2': [[0, 1, 1]],
  'SOAK-3a': [[1, 2, 2]],
  'SOAK-3b': [
    [0, 0, 2],
    [1, 1, 2],
  ],
  'SOAK-3c': [[0, 1, 1]],
  'SOAK-4': [
    [6, 3, 6],
    [2, 1, 2],
  ],
  'SOAK-5': [[3, 6, 3]],
  'SOAK-6': [[1, 1, 1]],
  'SOAK-7': [
    [0, 2, 2],
    [0, 0, 2],
  ],
  'SOAK-8': [[8, 14, 8]],
  'SOAK-9': [[2, 2, 2]],
  'SOAK-11': [[0, 1, 1]],
};

// `test:e2e` runs this file again over Connect.
const transport = process.env.DETACH_TRANSPORT ?? 'grpc';
t.test(`the suite over ${transport}`, async (t) => {
  const { code, byId } = await soak(project(t), ['--bundled', 'SOAK-10', 'SOAK-1[2-8]', ...Object.keys(FIGURES)], {
    DETACH_TRANSPORT: transport,
  });
  t.equal(code, 0);
  t.same(byId['SOAK-10'].findings, []);
  for (const [id, [base, extra = [0, 0, 0]]] of Object.entries(FIGURES)) {
    const { findings, corroborations, notes } = byId[id];
    const totals = base.map((count, index) => [count + extra[index], count + extra[index]]);
    t.same(
      { findings, totals: corroborations.map(({ counter, log }) => [counter, log]) },
      { findings: [], totals },
      id,
    );
    t.same(
      notes.filter((note) => !note.startsWith('checked at zero')),
      [],
    );
  }
});

t.test('with the check on the path filter taken out, M11 survives', async (t) => {
  const folder = project(t, { 'package.json': '{ "type": "module" }' });
  const suite = join(folder, 'scenarios/detach');
  cpSync(join(ROOT, 'scenarios/detach'), suite, { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const edit = (file: string, change) =>
    writeFileSync(join(suite, file), change(readFileSync(join(suite, file), 'utf8')));
  edit('mutations.json', (text) => JSON.stringify({ scenarios: ['SOAK-15'], mutations: JSON.parse(text).mutations }));
  const outcome = async () => {
    const { code, record } = await soak(folder, ['mutate', 'scenarios/detach/mutations.json', '--case', 'M11']);
    return [code, record.results[0]?.outcome];
  };
  t.same(await outcome(), [0, 'caught']);
  edit('15-path-filter.soak.ts', (text) => text.replace(/run.equal\(contentOf.*/, ''));
  t.same(await outcome(), [1, 'survived']);
});
