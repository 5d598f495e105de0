import t from 'tap';
import { project, scenarioFile, soak } from '../../support/cli.ts';

const SECRET = 'plum-7731-orchard';
const PRINTS = "console.log('using ' + process.env.DB_PASSWORD)";

t.test('what a scenario gives its subject as a secret is in no output', async (t) => {
  const env = "{ env: { DB_PASSWORD: ['plum', 7731, 'orchard'].join('-') } }";
  const folder = project(t, {
    'prints.mjs': PRINTS,
    'child.soak.mjs': scenarioFile('CHILD', `await run.spawn([process.execPath, 'prints.mjs'], ${env});`),
    'dies.soak.mjs': scenarioFile(
      'DIES',
      `await run.import('./prints.mjs', ${env}); process.kill(process.pid, 'SIGKILL');`,
    ),
  });
  const { stdout, record, byId } = await soak(folder, []);
  for (const id of ['CHILD', 'DIES']) t.match(byId[id].findings[0].message, 'using [hidden-', id);
  t.notMatch(stdout + JSON.stringify(record), SECRET);
});

t.test('a known failure stays known when its symptom is hidden', async (t) => {
  const body = `const service = await run.serve(({ headers }, response) => response.end(headers['x-odd']));
    run.equal((await service.call({ path: '/', headers: { 'x-odd': '${SECRET}' } })).text, 'other');`;
  const known = (symptom: string) => `{ known: { reason: 'it echoes', symptom: /${symptom}/ } }`;
  const folder = project(t, {
    'same.soak.mjs': scenarioFile('SAME', body, known('plum-\\d+')),
    'other.soak.mjs': scenarioFile('OTHER', body, known('pear-\\d+')),
  });
  const { record, byId } = await soak(folder, []);
  t.same([byId.SAME.verdict, byId.OTHER.verdict], ['known', 'fail']);
  t.notMatch(JSON.stringify(record), SECRET);
});
