// Sends made-up secrets through every command and every reporter. Each has "canary" in it, and no known form.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { REPORTER_NAMES } from '../../../harness/report/reporters.ts';
import { patience, project, ROOT, scenarioFile, soak, startSoak } from '../../support/cli.ts';
import { listening, started } from '../../support/recording.ts';

const SHELL = { SHOP_PASSWORD: 'canary01shell', LICENCE: 'canary02listed' };
const FILES = {
  'service.yaml': `
command: [${process.execPath}, app.mjs]
env: { ODD: canary03variable }
secrets: [LICENCE, users.ssn, { value: canary04* }]
upstream: http1
store: [redis, { kind: postgres, schema: [psql, -f, schema.sql] }]
setup: [{ request: 'POST /login?odd=canary05setup', keep: { pass: body.pass } }]
request:
  request: POST /spend?odd=canary06query
  headers: { x-odd: canary07/header+, x-pass: '{pass}', cookie: odd=canary08cookie }
grace: 300ms`,
  'schema.sql': `create table users as
    select 100 as cents, 'canary09seeded' as password, 'canary10column' as ssn, 'a' as api_key;`,
  // It loses an update, hangs on a cut answer, and tells all that it knows at every length.
  'app.mjs': `
    import { createServer, get } from 'node:http';
    import { createRequire } from 'node:module';
    const require = createRequire(${JSON.stringify(join(ROOT, 'package.json'))});
    const redis = new (require('ioredis'))(process.env.REDIS_URL).on('error', () => {});
    const pool = new (require('pg').Pool)({ connectionString: process.env.DATABASE_URL }).on('error', () => {});
    const { SHOP_PASSWORD, LICENCE, ODD } = process.env;
    async function spend({ url, headers }, response) {
      const odd = headers['x-odd'];
      const all = [SHOP_PASSWORD, LICENCE, ODD, 'canary04glob', url, odd, encodeURIComponent(odd), headers['x-pass'], headers.cookie];
      for (let room = 280; room < 300; room += 7) console.log('.'.repeat(room), odd);
      console.log(all.join(' '), btoa('me:' + odd), process.env.SOAK_TAG_SECRET);
      await redis.hset('by:' + odd, 'refresh_token', 'canary11field', 'all', all.join(' '));
      const [{ cents, a, b }] = (await pool.query('select cents, password as a, ssn as b from users')).rows;
      console.log(a, b);
      await pool.query('update users set (cents, api_key) = ($1, $2)', [cents - 30, 'canary12written']);
      const call = get(process.env.UPSTREAM + '/' + ODD, (answer) => answer.pipe(response));
      call.on('error', () => response.destroy());
      response.on('close', () => call.destroy());
    }
    createServer((request, response) => {
      if (request.url.startsWith('/login')) response.end('{"pass":"canary13kept"}');
      else spend(request, response).catch(() => response.writeHead(503).end());
    }).listen(process.env.PORT, '127.0.0.1');`,
  'echo.soak.mjs': scenarioFile(
    'ECHO',
    `const service = await run.serve(({ url, headers }, response) => {
      console.log(url, headers['x-odd']);
      response.end([url, headers['x-odd'], process.env.SHOP_PASSWORD].join(' '));
    });
    const { text } = await service.call({ path: '/?odd=canary14query', headers: { 'x-odd': 'canary15header' } });
    run.equal(text, 'canary15header');`,
    '{ title: `as ${process.env.SHOP_PASSWORD}` }',
  ),
  'lib.mjs': "export const word = 'canary01shell'.length;",
  'lib.test.mjs': `import { test } from 'node:test'; import { equal } from 'node:assert'; import { word } from './lib.mjs';
    test('as ' + process.env.SHOP_PASSWORD, () => equal(word, 13));`,
  'mutations.json': JSON.stringify({
    tests: 'lib.test.mjs',
    mutations: [{ name: 'm', file: 'lib.mjs', anchor: '.length', replacement: '' }],
  }),
  'format.mjs': `export default {
    logs: { log: [{ seq: 0, type: 'a' }, { seq: 1, type: 'b' }] },
    encodings: { jsonl: { path: 'x.jsonl', encode: (events) => events.map((event) => JSON.stringify(event) + '\\n') } },
    readers: { tells: () => { throw new Error('as ' + process.env.SHOP_PASSWORD); } },
  };`,
  'catalog.yaml': 'format: format.mjs\nreaders: tells\ncases: [{ id: torn, shape: cut, at: -3, expect: lost }]',
};
const TAG_KEY = { SOAK_TAG_SECRET: 'canary16tags' };
const ENV = { ...SHELL, ...TAG_KEY };
/** Its start, also in base64 after a user's name. */
const CANARY = /cana|Y2FuYX/;

function filesUnder(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'utf8'));
}

function isClean(t, name: string, texts: string[]) {
  const lines = texts.join('\n').split('\n');
  t.same(lines.filter((line) => CANARY.test(line)).slice(0, 3), [], `${name} shows no secret`);
  t.ok(
    lines.some((line) => line.includes('[hidden-')),
    `${name} had one to hide`,
  );
}

t.test('no canary comes out of any command or reporter', async (t) => {
  const folder = project(t, FILES);
  const service = ['--service', 'service.yaml', '--header', 'x-flag: canary17flag'];
  const cut = ['--case', 'upstream/close/after-2/once'];
  const runs: Record<string, [code: number, ...args: string[]]> = {
    run: [1, 'run', 'ECHO'],
    sweep: [1, 'sweep', ...service, ...cut],
    race: [1, 'race', ...service],
    mutate: [0, 'mutate', 'mutations.json'],
    corpus: [1, 'corpus', 'catalog.yaml'],
    refusal: [2, 'race', '--request', 'POST /?odd=canary18typo', '--then', 'canary18typo', '--', 'true'],
  };
  for (const [name, [code, command, ...args]] of Object.entries(runs)) {
    const run = await soak(folder, [command, '--out', `out/${name}`, ...args], ENV);
    t.equal(run.code, code, `${name} is judged as it would be`, { output: run.stdout + run.stderr });
    isClean(t, name, [run.stdout, run.stderr, ...filesUnder(join(folder, 'out', name))]);
    if (name !== 'race') continue;
    t.match(run.stdout, /cents=40.*cents=70/s, 'the finding can still be read');
    const [, header] = /--header '(.*?)'/.exec(run.record.results[0].replay);
    t.match(await soak(folder, ['race', '--service', 'service.yaml', '--header', header]), {
      code: 2,
      stderr: /put the real value of x-flag in place of \[hidden-\w{4}\]/,
    });
  }

  const long = ['sweep', ...service, ...cut, '--duration', '8s', '--metrics-port', '0', '--out', 'out/long'];
  const { output, finished } = startSoak(folder, long, ENV);
  await patience.until('the metrics', () => output.stderr.includes('/metrics'));
  const metrics = await (await fetch(/http:\S+/.exec(output.stderr)[0])).text();
  const ended = await finished;
  isClean(t, 'a long sweep', [metrics, ended.stdout, ended.stderr, ...filesUnder(join(folder, 'out/long'))]);

  for (const reporter of REPORTER_NAMES)
    isClean(t, reporter, [(await soak(folder, ['report', 'out', '--reporter', reporter])).stdout]);
  const listed = await soak(folder, ['list'], ENV);
  isClean(t, 'list', [listed.stdout, listed.stderr]);
  t.notMatch((await soak(folder, ['init', 'fresh'], ENV)).stdout + filesUnder(join(folder, 'fresh')).join(), CANARY);

  const origin = await listening(
    t,
    createServer(({ headers }, response) => response.end(headers.authorization)),
  );
  const call = { method: 'POST', headers: { authorization: 'Bearer canary19bearer' }, body: 'for canary19bearer' };
  const recorder = await started(t, folder, ['record', origin, 'recorded/api.yaml'], ENV);
  await (await fetch(`${recorder.url}/a?api_key=canary20query`, call)).text();
  const recorded = await recorder.stop();
  isClean(t, 'record', [recorded.stdout, recorded.stderr, ...filesUnder(join(folder, 'recorded'))]);
  const server = await started(t, folder, ['serve', 'recorded/api.yaml'], ENV);
  await (await fetch(`${server.url}/a?api_key=canary20query`, call)).text();
  const calls = await (await fetch(`${/admin (\S+)/.exec(server.output.stdout)[1]}/calls`)).text();
  const served = await server.stop();
  isClean(t, 'serve', [calls, served.stdout, served.stderr]);
});
