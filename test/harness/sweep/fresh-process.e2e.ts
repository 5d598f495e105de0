import t from 'tap';
import { project, scenarioFile, soak } from '../../support/cli.ts';
import { FRESH, RELAY, sweepOfRelay } from '../../support/fresh-process.ts';

t.test('a subject that reads its environment as it loads gets a process for each case', async (t) => {
  const folder = project(t, {
    'app.mjs': RELAY,
    'stale.soak.ts': scenarioFile('STALE', sweepOfRelay('')),
    'twice.soak.ts': scenarioFile('TWICE', sweepOfRelay('') + sweepOfRelay(''), FRESH),
    'half.soak.ts': scenarioFile('HALF', sweepOfRelay('') + sweepOfRelay('yes'), FRESH),
  });
  const { byId } = await soak(folder, ['--case', 'upstream/close/after-head/once']);
  t.match(byId.STALE, { verdict: 'error', findings: [{ message: /set fresh: 'process'/ }] });
  t.match(byId.TWICE, { verdict: 'pass', cases: 2 });
  t.match(byId.HALF, { verdict: 'fail', findings: [{ message: /broke honest/ }, { message: /happened again/ }] });
});
