import t from 'tap';
import { project, scenarioFile, soak } from '../../support/cli.ts';

t.test('a subject behaves as it does under plain Node', async (t) => {
  const live = `
    const [typed, plain, common] = [await run.import('./limiter.ts'), await run.import('./plain.mjs'), await run.import('./common.cjs')];
    const readings = () => [typed.seen(), plain.count, common.default.count];
    run.equal(readings(), [0, 0, 0]);
    [typed, plain, common.default].forEach(({ add }) => add());
    run.equal(readings(), [1, 1, 1]);
    run.equal((await (await run.serve(await run.import('./app.cjs'))).call('/')).text, 'app');`;
  const counter = 'export let count = 0; export function add() { count++; }';
  const folder = project(t, {
    'state.ts': counter,
    'limiter.ts':
      "import { count } from './state.js'; export { add } from './state.ts'; export const seen = () => count;",
    'plain.mjs': counter,
    'common.cjs': 'exports.count = 0; exports.add = () => exports.count++;',
    'app.cjs': "module.exports = (_, response) => response.end('app');",
    'live.soak.ts': scenarioFile('LIVE', live),
    'twice.soak.ts': scenarioFile(
      'TWICE',
      "for (const MODE of ['a', 'b']) await run.import('./plain.mjs', { env: { MODE } });",
    ),
    'node_modules/soak-harness/index.js': 'throw new Error("another copy")',
    'own.soak.mjs': scenarioFile('OWN', 'run.equal(1, 1);'),
  });
  const { byId } = await soak(folder, []);
  t.same([byId.LIVE.findings, byId.OWN.findings], [[], []]);
  t.match(byId.TWICE, { verdict: 'error', findings: [{ message: /loaded already/ }] });
});
