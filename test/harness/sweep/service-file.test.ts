import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import t from 'tap';
import { parse } from 'yaml';
import { STARTER_SERVICE } from '../../../harness/cli/starter-files.ts';
import { readServiceFile } from '../../../harness/sweep/service/file.ts';
import { launch } from '../../../harness/sweep/service/launch.ts';
import { fill } from '../../../harness/sweep/service/placeholders.ts';
import { resolveService } from '../../../harness/sweep/service/service.ts';
import { Session } from '../../../harness/sweep/session.ts';
import { Timeline } from '../../../logs/timeline.ts';
import { project, ROOT } from '../../support/cli.ts';
import { documentedService } from '../../support/sweeps.ts';

const read = async (t, text: string, files = {}) =>
  (await readServiceFile(join(project(t, { 's.yaml': text, ...files }), 's.yaml'))).description;
const DOCUMENTED = documentedService()['service.yaml'];
const UNCOMMENTED = STARTER_SERVICE.replaceAll(/^( *)# (?= |[\w-]+:( |$))(?!yaml-)/gm, '$1');

t.test('a file reads alike however it was saved or typed', async (t) => {
  const clean = await read(t, DOCUMENTED);
  const shouted = DOCUMENTED.replaceAll(/^[\w-]+:|\b(require|hosts|keep|preset):|fail-closed/gm, (word) =>
    word.toUpperCase(),
  );
  for (const text of [
    `\ufeff${DOCUMENTED}`,
    DOCUMENTED.replaceAll('\n', '\r\n'),
    shouted.replace('AT-MOST-ONCE', 'atMostOnce'),
  ])
    t.same(await read(t, text), clean);
  t.match(
    await read(
      t,
      'command: node app.js --level 1.10\nenv: { LEVEL: 1.10 }\ngauges: leases\nupstreams: { model: openai }',
    ),
    {
      command: ['node', 'app.js', '--level', '1.10'],
      env: { LEVEL: '1.10' },
      gauges: ['leases'],
      upstreams: { model: { preset: 'openai' } },
    },
  );
});

t.test('a mistake gets its place, and the nearest name', async (t) => {
  const mistakes: [string, RegExp][] = [
    ['comand: [x]', /s.yaml:1:1: unknown key "comand"; did you mean "command"/],
    ['upstreams:\n  auth: { preset: opnai }', /:2:11: .*did you mean "openai"/],
    ["upstreams: { auth: http1 }\nenv:\n  A: '{auth.ulr}'", /:3:3: .*did you mean "\{auth.url\}"/],
    ["upstreams: { model: http1 }\nenv: { A: '{modle.url}' }", /did you mean "\{model.url\}"/],
    ['setup: [{ request: /in, keep: { token: body } }]\nrequest: /{tokn}', /did you mean "\{token\}"/],
    ['files: { a: x, a/b: y }', /needs a folder of this name/],
    ['env:\n  A: {port}', /:2:3: A: .*needs quotes/],
    ["upstreams: { a: http1, b: http1 }\ncommand: [x, '{upstream}']", /:2:14: .*could be any of several/],
    ["env: { A: '{token}' }\nsetup: [{ request: /in, keep: { token: body.token } }]", /:1:8: .*has no value yet/],
    ['setup: [{ request: /in, keep: { token: json.token } }]', /:1:33: .*expected body/],
    ['gauges: [leases, Cancel]', /:1:18: .*the name of an invariant or a policy/],
    ['at-most-once: [fail-closed]', /the name of an invariant or a policy/],
    ['gauges: [a]\nat-most-once: [a]', /:2:16: .*named twice/],
    ['gauges: [leases]\nknown: [{ case: "*", breaks: lease, why: x }]', /:2:22: .*did you mean "leases"/],
    ['known: [{ case: "*", breaks: settle }]', /:1:9: why: is required/],
    ['require: [fail-close]', /did you mean "fail-closed"/],
    ['files: { ../x: y }', /:1:10: .*inside \{dir\}/],
    ['url: http://example.test', /not on loopback.*run a copy of the service on 127.0.0.1/],
    ['command: node a.js | tee', /no shell reads this/],
    ['upstreams:\n  a: { script: gone.yaml }', /s.yaml:2:8: .*gone.yaml: there is no such file/],
    ['upstreams:\n  a: { script: bad.yaml }', /bad.yaml:1:\d+: unknown step "sned"/],
    ['upstream:\n  script: { routes: [{ match: /, steps: [{ sned: x }] }] }', /s.yaml:2:44: unknown step "sned"/],
    ['upstreams: { a: { hosts: h.test }, b: { hosts: H.test } }', /another upstream answers for H.test/],
    ['request: { headers: { a: "x\\ny" } }', /one line/],
    ['env: [A=1]', /name: value/],
  ];
  const files = { 'bad.yaml': 'routes: [{ match: /, steps: [{ sned: x }] }]' };
  for (const [text, message] of mistakes) await t.rejects(read(t, text, files), { name: 'InputError', message }, text);
});

t.test('the published schema is current, takes the documented files, and refuses a misspelt one', async (t) => {
  const schema = JSON.parse(readFileSync(join(ROOT, 'harness/sweep/service/service.schema.json'), 'utf8'));
  t.same(
    schema,
    JSON.parse(execFileSync(process.execPath, [join(ROOT, 'scripts/service-schema.js')], { encoding: 'utf8' })),
  );
  const isValid = new Ajv().compile(schema);
  const texts = [DOCUMENTED, STARTER_SERVICE, UNCOMMENTED, 'upstreams: { a: h2c }\nrequest: POST /x', 'gagues: [x]'];
  t.same(
    texts.map((text) => isValid(parse(text))),
    [true, true, true, true, false],
  );
});

t.test("every commented line of the starter's can be used", async (t) => {
  const description = await read(t, UNCOMMENTED, { 'auth.yaml': 'preset: sse' });
  t.same(Object.keys(description.upstreams), ['model', 'auth', 'search']);
  t.equal(description.known.length, 1);
});

t.test('other braces stay', async (t) => {
  const values = new Map([
    ['port', '1'],
    ['auth.url', '$&'],
  ]);
  t.equal(
    fill('{"a":{port}} ${PORT} {http.request.host} {Auth.URL} {}', values),
    '{"a":1} ${PORT} {http.request.host} $& {}',
  );
});

t.test('a kept value stays text wherever it goes, and is a secret', async (t) => {
  const [session, target] = [new Session('http1', new Map()), { port: 0, timeline: new Timeline() }];
  const reply = (text: string, cookies: string[]) => ({ text, headers: { 'set-cookie': cookies } }) as never;
  session.keep(
    { id: 'body.list[0].id' },
    reply('{"list":[{"id":"a\\"b&c/d plain"}]}', ['sid=first-cookie; Path=/', 'old=1']),
    target,
  );
  session.keep({}, reply('', ['old=; Max-Age=0']), target);
  t.match(session.fill({ path: '/x/{id}?q={id}', body: '{"id":"{id}"}', headers: { 'X-Id': '{id}' } }), {
    path: '/x/a%22b%26c%2Fd%20plain?q=a%22b%26c%2Fd%20plain',
    body: '{"id":"a\\"b&c/d plain"}',
    headers: { 'x-id': 'a"b&c/d plain', cookie: /^sid=first-cookie$/ },
  });
  t.match(target.timeline.secrets.hide('a"b&c/d plain and first-cookie'), /^\[hidden-\w+\] and \[hidden-\w+\]$/);
  session.keep({ id: 'body' }, reply('a\r\nx-admin: 1', []), target);
  t.throws(() => session.fill({ headers: { a: '{id}' } }), /not one line/);
  t.throws(() => session.keep({ id: 'body.tokn' }, reply('{"token":1}', []), target), /did you mean "token"/);
});

t.test('secrets are names or values, and one that could not work is refused', async (t) => {
  t.same((await read(t, 'secrets: [ssn, { value: 007700 }]')).secrets, [{ name: 'ssn' }, { value: '007700' }]);
  for (const [entry, message] of [
    ["'*'", /:1:11: .*would hide everything/],
    ['value:abcd', /needs a plain space/],
    ['{ value: abc }', /too short to hide/],
    ['{ valu: abcd }', /did you mean "value"/],
  ])
    await t.rejects(read(t, `secrets: [${entry}]`), { message });
});

t.test('placeholders are the same with flags as with a file', async (t) => {
  const service = await resolveService({ command: ['app', '{upstream.port}', '{dir}/x'] }, '.');
  const peers = { upstreams: [{ name: '', url: 'http://127.0.0.1:9', port: 9 }], stores: [] };
  t.same(await launch(service, peers, '/scratch', async ({ command }) => command), ['app', '9', '/scratch/x']);
  await t.rejects(resolveService({ command: ['app', '{upstream.ulr}'] }, '.'), /did you mean/);
});
