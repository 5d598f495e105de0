import { execFileSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import t from 'tap';
import { parse } from 'yaml';
import { project, ROOT } from '../support/cli.ts';
import { PROTO, upstreamFor } from '../support/upstream.ts';

const load = (t, name, content) => upstreamFor(t, join(project(t, { [name]: content }), name));
const answer = async ({ url }) => {
  const response = await fetch(`${url}/a?v=007`);
  return [response.status, response.headers.get('x-version'), await response.text()];
};

const YAML = `protocol: http1
routes:
  - match: { method: GET, path: /a, query: { v: 007 } }
    steps:
      - head: { status: 201, headers: { x-version: 1.10 } }
      - delay: 1ms
      - send: |
          one
      - send: 1.50
      - send: { id: 9007199254740993, price: 1.50 }
`;
const JSON_TEXT = `// A comment.
{ "$schema": "x", "routes": [{
\t"match": "GET /a?v=007", /* another */
\t"steps": [{ "head": { "status": 201, "headers": { "x-version": 1.10 } } }, { "send": "one\\n1.50" },
\t\t{ "send": { "id": 9007199254740993, "price": 1.50 } },],
}] }`;

t.test('a file gives the same answer however it was saved or typed', async (t) => {
  const files = [
    ['a.yaml', YAML],
    ['a.yml', `\uFEFF# note\r\n\r\n---\r\n${YAML.replaceAll('\n', '\r\n')}\r\n`],
    [
      'A.YAML',
      YAML.replaceAll(/\b(protocol|http1|routes|match|method|steps|head|status|headers|delay|send|1ms)\b/g, (word) =>
        word.toUpperCase(),
      ).replace('GET', 'get'),
    ],
    [
      'anchors.yaml',
      `x-base: &base { status: 500, headers: { x-version: '1.10' } }\n${YAML.replace(/head: .*/, 'head: { <<: *base, status: "201" }')}`,
    ],
    ['a.json', JSON_TEXT],
    ['a.jsonc', `\uFEFF${JSON_TEXT.replaceAll('\n', '\r\n')}`],
  ];
  for (const [name, content] of files) {
    t.same(
      await answer(await load(t, name, content)),
      [201, '1.10', 'one\n1.50{"id":"9007199254740993","price":1.5}'],
      name,
    );
  }
});

t.test('a mistake gets its file, line and cause', async (t) => {
  const steps = (list, protocol = 'http1') =>
    `protocol: ${protocol}\nroutes:\n  - match: /demo.Feed/Get\n    steps:\n${list.map((step) => `      - ${step}\n`).join('')}`;
  const typed = (list, protocol = 'grpc') => `${steps(list, protocol)}proto: ${PROTO}\n`;
  const cases: [string | Buffer, RegExp, string?][] = [
    [steps(['send: a', 'sned: b']), /s.yaml:6:9: unknown step "sned"; did you mean "send"\?$/],
    [steps(['rest']), /:5:9: unknown step "rest"; did you mean "reset" or "rst"/],
    [steps(['head: { staus: 200 }']), /:5:17: unknown key "staus"; did you mean "status"/],
    [steps(['{ reset: true, wen: once }']), /:5:24: unknown step "wen"; did you mean .*"when"/],
    [steps(['{ reset: true, when: onec }']), /:5:24: .*did you mean "once"/],
    [steps(['{ reset: true, when: { probability: 50 } }']), /:5:32: probability: expected a probability from 0 to 1/],
    [steps(['{ send: a, when: once }']), /only a fault takes a "when"/],
    [steps(['{ send: a, delay: 1s }']), /make "delay" a step of its own/],
    [steps(['delay: 5 sconds']), /:5:9: delay: expected a duration/],
    [steps(['send:']), /:5:9: send: needs a message/],
    [steps(['send: { $hex: abc }']), /\$hex: is not hex/],
    [steps(['close', 'send: a']), /:6:9: .*"send" cannot follow "close"/],
    [steps(['send: a', 'head: {}']), /:6:9: .*one head, before its data/],
    [steps(['send: { text: Hello, world }']), /:5:30: "world" has no value/],
    [steps(['junk: false']), /expected text or bytes/],
    [steps(['head', 'delay: 1', 'status: 500']), /cannot follow data or a wait/],
    [steps(['wrong-length', 'send: abc', 'send: d'], 'h2c'), /must have just this message/],
    ['protocol:\u00a0http1\nroutes: []', /:1:10: this is a no-break space/],
    ['routes: [{ match: /:id/:id, steps: [] }]', /have one name/],
    [steps(['drip']), /a "send" must follow it/],
    [steps(['duplicate']), /a "send" must come before it/],
    [steps(['rst: CANCEL']), /:5:9: rst: needs HTTP\/2/],
    [steps(['rst: CANCLE'], 'h2c'), /did you mean "CANCEL"/],
    [steps(['head: { headers: { connection: close } }'], 'h2c'), /HTTP\/2 forbids/],
    [steps(['head: { headers: { "a b": c } }']), /valid HTTP token/],
    [steps(['send: { value: a }'], 'grpc'), /needs a "proto"/],
    [typed(['send: { vaule: a }']), /:5:17: .*unknown field "vaule"; did you mean "value"/],
    [typed(['send: {}', 'send: {}']), /:6:9: .*returns one message/],
    [typed(['send: {}', 'status: ABORTED'], 'connect'), /cannot follow data/],
    [typed(['send: {}', 'duplicate'], 'connect'), /unary Connect call/],
    [typed([]).replace('Get', 'Gte').replace('steps:', 'steps: []'), /:3:5: .*did you mean "\/demo.Feed\/Get"/],
    ['protocol: grpc\nproto: missing.proto\nroutes: []', /:2:1: proto: there is no file/],
    ['protocol: htp1', /:1:1: unknown protocol "htp1"; did you mean "http1"/],
    ['\nrotues: []', /:2:1: unknown key "rotues"; did you mean "routes"/],
    ['routes:\n  - steps: []', /:2:5: match: is required/],
    ['routes:\n  - match: *\n    steps: []', /:2:1\d: .*needs quotes/],
    ['routes: []\nroutes: []', /:2:1: the key "routes" is given twice/],
    ['routes:\n\t- match: /', /:2:1: Tabs are not allowed/],
    [steps(['send: data: one']), /:5:15: .*needs quotes/],
    ['routes: []\n---\nroutes: []', /:2:1: a second document/],
    ['# nothing', /s.yaml: it is empty/],
    [Buffer.from('\uFEFFroutes: []', 'utf16le'), /s.yaml: it is not UTF-8/],
    ['{\n"routes": []\n"name": "a" }', /s.json:3:1: not JSON: comma expected/, 's.json'],
    [
      '{\n/* a\nb */ "routes": [{ "match": "/",\n"steps": ["clsoe"] }] }',
      /s.json:4:11: .*did you mean "close"/,
      's.json',
    ],
    ['['.repeat(100_000), /limit of 64 levels/, 's.json'],
    [`routes: ${'['.repeat(100)}${']'.repeat(100)}`, /limit of 64 levels/],
    [`routes: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /limit of 64 levels/],
    [`#${' '.repeat(2 ** 20)}`, /over the limit of 1 MiB/],
    [
      Array.from(
        { length: 12 },
        (_, at) =>
          `x-${at}: &a${at} [${Array(9)
            .fill(at ? `*a${at - 1}` : 'x')
            .join(', ')}]`,
      ).join('\n'),
      /aliases written out/,
    ],
  ];
  for (const [content, message, name = 's.yaml'] of cases)
    await t.rejects(load(t, name, content), { name: 'InputError', message }, String(message));
});

t.test('the published schema is current, takes the documented scripts, and refuses a misspelt one', async (t) => {
  const schema = JSON.parse(readFileSync(join(ROOT, 'upstreams/script.schema.json'), 'utf8'));
  t.same(
    schema,
    JSON.parse(execFileSync(process.execPath, [join(ROOT, 'scripts/script-schema.js')], { encoding: 'utf8' })),
  );
  const isValid = new Ajv().compile(schema);
  const scripts = globSync('docs/*.md', { cwd: ROOT, exclude: ['docs/getting-started.md'] }).flatMap((page) =>
    [
      ...readFileSync(join(ROOT, page), 'utf8').matchAll(
        /```yaml\n(?!# \S+\.yaml\n(?:gates|format|command):|known:|secrets:)(.*?)```/gs,
      ),
    ].map(([, text]) => text),
  );
  t.ok(scripts.length >= 2);
  for (const text of [...scripts, YAML]) {
    t.ok(isValid(parse(text)), JSON.stringify(isValid.errors));
    await t.resolves(load(t, 's.yaml', text));
    t.notOk(isValid(parse(text.replace('send:', 'sned:'))));
  }
});
