// Leaks of files, on a system with no /proc.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import t from 'tap';
import { freePort } from '../../../harness/process/free-port.ts';
import { project, ROOT, scenarioFile, soak } from '../../support/cli.ts';
import { only, serviceFiles, sweepOf } from '../../support/sweeps.ts';

const NO_PROC = { NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'test/support/no-proc.cjs'))}` };
const NO_LSOF = { ...NO_PROC, NO_LSOF: '1' };
const withTools = { skip: ['ps', 'lsof'].some((name) => spawnSync(name, ['-h']).error) && 'needs ps and lsof' };
const REPEATED = 'healthy/repeated';
const FILES = serviceFiles(`import { openSync } from 'node:fs';
serve((_, response, signal) => {
  if (process.env.LEAK) openSync('service.yaml');
  return relay(response, signal);
}).on('listening', () => console.log('up'));`);
const UNCOUNTED = { verdict: 'vacuous', message: /files and sockets cannot be counted/ };

t.test('lsof counts them', withTools, async (t) => {
  t.match(await sweepOf(t, FILES, only(REPEATED), { ...NO_PROC, LEAK: '1' }), { code: 1, broke: ['release'] });
  t.match(await sweepOf(t, FILES, only(REPEATED), NO_PROC), { code: 0 });
});

t.test('also those of a service that was already running', withTools, async (t) => {
  const folder = project(t, FILES);
  const [PORT, upstream] = [String(await freePort()), String(await freePort())];
  const env = { PORT, UPSTREAM: `http://127.0.0.1:${upstream}`, LEAK: '1' };
  const service = spawn(process.execPath, ['app.mjs'], { cwd: folder, env });
  t.teardown(() => service.kill('SIGKILL'));
  await once(service.stdout, 'data');
  const flags = ['--url', `http://127.0.0.1:${PORT}`, '--upstream-port', upstream, '--grace', '500ms'];
  t.match((await soak(folder, ['sweep', ...flags, ...only(REPEATED)], NO_PROC)).byId[REPEATED].broke, ['release']);
});

t.test('with nothing to count them, a repeated case is no pass unless a leak is allowed', async (t) => {
  const { code, byId } = await sweepOf(t, FILES, only(REPEATED), NO_LSOF);
  t.match([code, byId[REPEATED].findings], [2, [UNCOUNTED]]);
  t.match(await sweepOf(t, FILES, [...only(REPEATED), '--allow', 'release'], NO_LSOF), { code: 0 });
});

t.test("a scenario's verdict on leaks", async (t) => {
  const body = `await run.cycles(() => run.equal(typeof (process.env.LEAK ? openSync('a.soak.mjs') : 1), 'number'));`;
  const options = `{ cycles: 150, quiet: 0, leaks: { ignore: ['heap', 'rss'] } }`;
  const folder = project(t, { 'a.soak.mjs': scenarioFile('A', body, options, "import { openSync } from 'node:fs';") });
  const findingsWith = async (env) => (await soak(folder, [], env)).byId.A.findings;
  t.match(await findingsWith(NO_LSOF), [UNCOUNTED]);
  await t.test('with lsof', withTools, async (t) => {
    t.match(await findingsWith({ ...NO_PROC, LEAK: '1' }), [{ message: /descriptors of the process: a leak of 1 / }]);
    t.same(await findingsWith(NO_PROC), []);
  });
});
