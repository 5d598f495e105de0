import { join } from 'node:path';
import t from 'tap';
import { project, ROOT, soak } from '../../support/cli.ts';
import { LARGE_SCRIPTS } from '../../support/large-scripts.ts';
import { only } from '../../support/sweeps.ts';

const PROXY = ['--', process.execPath, join(ROOT, 'test/support/proxies/http1.js')];
const sweep = (t, script: string, ids: string[], FLAW = '') =>
  soak(project(t, { 'up.yaml': script }), ['sweep', '--script', 'up.yaml', ...only(...ids), ...PROXY], { FLAW });

t.test('an answer of 5,000 messages is judged at any of them', async (t) => {
  const [script, id] = [LARGE_SCRIPTS.messages(5000), 'upstream/close/after-4999/once'];
  t.match(await sweep(t, script, [id, 'client/close/after-2500/silent']), {
    code: 0,
    record: { results: { length: 2 } },
  });
  t.match((await sweep(t, script, [id], 'honest')).byId[id], { verdict: 'fail', broke: ['honest'] });
});

t.test('an answer of a megabyte falls short of its stated length too', async (t) => {
  const id = 'upstream/close-short-of-length/after-2/once';
  t.match((await sweep(t, LARGE_SCRIPTS['bytes a message'](250_000), [id])).byId[id], { verdict: 'pass' });
});
