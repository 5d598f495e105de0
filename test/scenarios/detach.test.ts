import t from 'tap';
import { project, soak } from '../support/cli.ts';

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

for (const transport of ['grpc', 'connect']) {
  t.test(`the suite over ${transport}`, async (t) => {
    const { code, byId } = await soak(project(t), ['--bundled', 'SOAK-10', ...Object.keys(FIGURES)], {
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
}
