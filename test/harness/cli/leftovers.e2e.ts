import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { isAlive, patience, project, scenarioFile, soak, startSoak } from '../../support/cli.ts';

t.jobs = 2;

const IMPORTS = "import fs from 'node:fs'; import { spawn } from 'node:child_process';";
const BLOCKS = `const pids = [false, true].map((detached) => spawn('sleep', ['60'], { detached }).pid);
  fs.writeFileSync('draft', JSON.stringify([process.pid, ...pids]));
  fs.renameSync('draft', 'pids');
  for (;;);`;

const KILLED = {
  'a blocked scenario': [{ 'a.soak.ts': scenarioFile('A', BLOCKS, '{}', IMPORTS) }, []],
  'a file that blocks as it loads': [{ 'a.soak.ts': IMPORTS + BLOCKS }, []],
  'a subject that is not ready yet': [{ 'a.mjs': IMPORTS + BLOCKS }, ['sweep', '--', process.execPath, 'a.mjs']],
};
for (const [name, [files, args]] of Object.entries(KILLED)) {
  t.test(`kill -9 leaves no process or folder of ${name}`, async (t) => {
    const [folder, tmp] = [project(t, files), project(t)];
    const { child } = startSoak(folder, args, { TMPDIR: tmp });
    await patience.until('it to block', () => existsSync(join(folder, 'pids')));
    const pids = JSON.parse(readFileSync(join(folder, 'pids'), 'utf8'));
    const left = () => [...pids.filter(isAlive), ...readdirSync(tmp).filter((each) => each.startsWith('soak-'))];
    // A sweep has one folder outside its enclosure, and one inside.
    t.equal(left().length, args.length > 0 ? 5 : 4);
    child.kill('SIGKILL');
    await patience.until('all to be gone', () => left().length === 0);
  });
}

const everythingOf = (folder: string, { stdout, stderr }) => [
  stdout,
  stderr,
  ...readdirSync(join(folder, '.soak'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8')),
];

t.test('a sweep leaves no credential, and refuses a replay with the placeholder', async (t) => {
  const folder = project(t, {
    'app.mjs': `import { createServer } from 'node:http';
      const own = ['made-up-1001', 'made-up-1002', 'made-up-1003'];
      createServer(async (request, response) => {
        const sent = { method: 'POST', headers: { 'x-api-key': own[0] }, body: JSON.stringify({ client_secret: own[1] }) };
        const { DB_PASSWORD, SERVICE_TOKEN } = process.env;
        const all = [...own, DB_PASSWORD, SERVICE_TOKEN, process.argv[3], request.url.split('=')[1]].join(' ');
        try {
          response.end(await (await fetch(process.env.UPSTREAM + '?key=' + own[2], sent)).text());
        } catch {
          console.log('it failed with', all);
          response.end(all);
        }
      }).listen(process.env.PORT, '127.0.0.1');`,
  });
  const flags = ['sweep', '--case', 'upstream/close/after-2/once', '--reporter', 'markdown'];
  const request = [
    '--request',
    'POST /?api_key=made-up-1004',
    '--body',
    '{"password":"made-up-1005","max_tokens":100}',
  ];
  const command = ['--', 'env', 'DB_PASSWORD=made-up-1006', process.execPath, 'app.mjs', '--password', 'made-up-1007'];
  const run = await soak(folder, [...flags, ...request, ...command], { SERVICE_TOKEN: 'made-up-1008' });
  t.match(run.record.results, [
    { broke: ['honest'], log: [/^it failed with( \[hidden-\w{4}\]){7}$/], replay: /"max_tokens":100/ },
  ]);
  t.notMatch(everythingOf(folder, run).join('\n'), /up-100/);

  for (const args of [
    ['--body', '{"password":"[hidden]"}', '--', 'true'],
    ['--', 'true', '--password', '[hidden]'],
  ])
    t.match(await soak(folder, ['sweep', ...args]), {
      code: 2,
      stderr: /put the real value in place of \[hidden\], in .*password/,
    });
});

t.test("a run's logs and results hold nothing of its environment or its arguments", async (t) => {
  const folder = project(t, {
    'a.soak.ts': scenarioFile('A', 'console.log(process.env.DB_PASSWORD); run.equal(process.env.DB_PASSWORD, 1);'),
  });
  const run = await soak(folder, ['--node-arg=--title=pg://me:made-up-1002@db.test'], { DB_PASSWORD: 'made-up-1001' });
  t.match(run.byId.A.findings, [{ actual: /\[hidden-\w{4}\]/ }]);
  t.notMatch(everythingOf(folder, run).join('\n'), /up-100/);
});
