// Planted leaks at 2,000 cycles, and healthy subjects again and again. Usage: npm run test:leaks [-- HEALTHY_RUNS]
import t from 'tap';
import { project, soak } from '../support/cli.ts';
import { leaksOf, leakyFiles } from '../support/leaks.ts';

const PLANTED = {
  timer: ['timers', /a timer, from leaky.mjs/],
  socket: ['handles', /a socket, from leaky.mjs/],
  heap: ['heap', /\+1 a cycle: Receipt/],
};
const runs = Number(process.argv[2] ?? 20);
t.setTimeout(0);

const ids = ['own', 'child'].flatMap((where) => Object.keys(PLANTED).map((leak) => `${where}-${leak}`));
t.plan(ids.length + runs);
const [planted, healthy] = [project(t, leakyFiles(ids)), project(t, leakyFiles(['own-nothing', 'child-nothing']))];
const { byId } = await soak(planted, ['--cycles', '2000']);
for (const id of ids) {
  const [resource, detail] = PLANTED[id.split('-')[1]];
  const found = byId[id].findings.find(({ message }) => message.startsWith(resource));
  t.match(found, { verdict: 'fail', actual: detail }, `${id}: ${found?.message}`);
}

for (let run = 1; run <= runs; run++) {
  const { code, record } = await soak(healthy, ['--cycles', '2000']);
  t.same([code, record.results.flatMap(leaksOf)], [0, []], `healthy run ${run}`);
}
