import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { Parser } from 'tap-parser';
import { applyEdits, locateEdit } from '../../harness/mutate/edit.ts';
import { isAlive, patience, project, ROOT, scenarioFile, soak, startSoak } from '../support/cli.ts';

const SOURCE = `export const add = (a, b) => a + b;
export const later = () => Promise.resolve(1);
export const names = ['one', 'two'];
export const price = '5';
export const unused = 1;
`;
const NODE_TESTS = `import assert from 'node:assert';
import { describe, it, test } from 'node:test';
const lib = () => import('./lib.mjs');
test('add', async (t) => {
  process.stdout.write('not ok 1 - é\\nBail out!\\n# pass 99');
  process.stdout.write(Buffer.from([0xff, 0x0f, 200]));
  const { add } = await lib();
  await t.test('small', () => assert.equal(add(1, 2), 3));
  await t.test('large', () => assert.equal(add(10, 20), 30));
});
test('later', { timeout: 1000 }, async () => assert.equal(await (await lib()).later(), 1));
await new Promise((resolve) => setTimeout(resolve, 50));
describe('price', () => it('is five', async () => assert.equal((await lib()).price, globalThis.PRICE ?? '5')));
for (const name of (await lib().catch(() => ({ names: ['one', 'two'] }))).names) test(name, () => {});
`;
const TAP_TESTS = `import t from 'tap';
import { add, later, names, price } from './lib.mjs';
t.test('add', async (t) => { t.equal(add(1, 2), 3, 'small'); t.equal(add(10, 20), 30, 'large'); });
t.test('later', { timeout: 1000 }, async (t) => { const keep = setTimeout(() => {}, 1500); t.equal(await later(), 1); clearTimeout(keep); });
t.test('price', async (t) => t.equal(price, '5'));
for (const name of names) t.test(name, async (t) => t.pass());
`;

const mutant = (name, anchor, replacement, more = {}) => ({ name, file: 'lib.mjs', anchor, replacement, ...more });
const MINUS = mutant('minus', 'a + b', 'a - b');
const UNUSED = mutant('unused', 'unused = 1', 'unused = 2');
const OUTCOMES = [
  [MINUS, 'caught'],
  [mutant('stalls', 'Promise.resolve(1)', 'new Promise(() => {})'), 'caught'],
  [{ ...UNUSED, expectCaught: false, reason: 'nothing reads it' }, 'survived'],
  [mutant('syntax', 'a + b', 'a +'), 'invalid'],
  [mutant('throws', 'unused = 1', 'unused = nothing'), 'invalid'],
  [mutant('exits', 'a + b', 'process.exit(0)'), 'invalid'],
  [mutant('renames', "'two'", "'three'"), 'invalid'],
] as const;

function projectOf(t, spec, files = {}) {
  return project(t, {
    'lib.mjs': SOURCE,
    'lib.test.mjs': NODE_TESTS,
    'spec.json': JSON.stringify(spec, null, 1),
    ...files,
  });
}
const mutate = (folder, ...flags: string[]) => soak(folder, ['mutate', 'spec.json', ...flags]);
const withTests = (mutations, more = {}) => ({ tests: ['lib.test.mjs'], mutations, ...more });
const outcomes = ({ record }) => record.results.map(({ outcome }) => outcome);
const stateOf = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => !name.startsWith('.soak'))
    .map((name) => [name, statSync(join(folder, name)).ctimeMs]);

t.jobs = 2;

t.test('every outcome, with node:test', async (t) => {
  const spins = mutant('spins', 'a + b', '{ for (;;); }');
  const folder = projectOf(t, withTests([...OUTCOMES.map(([each]) => each), spins], { expectBaselinePass: 7 }), {
    'lib.test.mjs': `${NODE_TESTS}setInterval(() => {}, 1000);`,
  });
  const before = stateOf(folder);
  const run = await mutate(folder, '--keep-going', '--timeout', '4s');
  t.same(outcomes(run), [...OUTCOMES.map(([, outcome]) => outcome), 'timeout']);
  t.equal(run.code, 2);
  t.match(run.byId.minus, {
    verdict: 'pass',
    place: 'lib.mjs:1',
    caughtBy: [{ test: 'add', count: 2, checks: [/^small/, /^large/] }],
  });
  t.match(run.stdout, /minus +lib.mjs:1 +caught +2 checks: add\n/);
  t.match(run.stdout, /-export const unused = 1;\n +\+export const unused = 2;/);
  t.match(run.byId.throws.findings[0].message, 'lib.mjs does not load');
  t.match(run.byId.renames.findings[0].message, '"two" did not run; "three" is new');
  t.same(stateOf(folder), before);
});

t.test('every outcome, with tap', async (t) => {
  const spec = {
    command: 'tap --disable-coverage lib.test.mjs',
    expectBaselinePass: 6,
    mutations: OUTCOMES.map(([each]) => each),
  };
  const taprc = 'plugin: []\ntype-strip-only: true\n';
  const folder = projectOf(t, spec, { 'lib.test.mjs': TAP_TESTS, 'package.json': '{}', '.taprc': taprc });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const run = await mutate(folder, '--keep-going', '--reporter', 'tap');
  t.same(
    outcomes(run),
    OUTCOMES.map(([, outcome]) => outcome),
    run.stderr,
  );
  t.same(run.byId.minus.caughtBy, [{ test: 'lib.test.mjs: add', count: 2, checks: ['small', 'large'] }]);
  t.match(
    Parser.parse(run.stdout).findLast(([event]) => event === 'complete'),
    ['complete', { count: 7, pass: 3, fail: 4 }],
  );
  t.notOk(existsSync(join(folder, '.tap')));
});

t.test('surprises, --keep-going, --quick and --case', async (t) => {
  const folder = projectOf(
    t,
    withTests([MINUS, UNUSED, mutant('syntax', 'a + b', 'a +'), { ...MINUS, expectCaught: false }]),
  );
  const stopped = await mutate(folder, '--jobs', '4', '--quick');
  t.same([stopped.code, outcomes(stopped)], [1, ['caught', 'survived', undefined, undefined]]);
  t.match(stopped.stdout, 'Replay: soak mutate spec.json --quick --case unused');
  t.match(stopped.byId.minus.caughtBy, [{ count: 1 }]);
  const all = await mutate(folder, '--keep-going', '--quick');
  t.same([all.code, outcomes(all)], [1, ['caught', 'survived', 'invalid', 'caught']]);
  t.match(all.byId['minus (2)'].findings, [{ verdict: 'fail', message: /expected to survive/ }]);
  const one = await mutate(folder, '--case', 'MINUS');
  t.same([one.code, outcomes(one)], [0, ['caught']]);
});

t.test('all bad anchors are reported together, before anything runs', async (t) => {
  const outside = project(t, { 'other.mjs': SOURCE });
  const folder = projectOf(
    t,
    withTests([
      MINUS,
      mutant('absent', 'a  +  b', 'x'),
      mutant('twice', 'export', 'x'),
      mutant('same', 'a + b', 'a + b'),
      { ...MINUS, name: 'missing', file: 'nothing.mjs' },
      { ...MINUS, name: 'outside', file: join(outside, 'other.mjs') },
      { ...MINUS, name: 'linked', file: 'link.mjs' },
      { ...MINUS, name: 'overlap', also: [{ file: 'lib.mjs', anchor: '+ b', replacement: '' }] },
    ]),
    { 'lib.test.mjs': 'throw 1' },
  );
  symlinkSync(join(outside, 'other.mjs'), join(folder, 'link.mjs'));
  const { code, stderr } = await mutate(folder);
  t.equal(code, 2);
  t.match(stderr.trim().split('\n'), [
    /spec.json:\d+:\d+: anchor: it is not in lib.mjs, though it is with other white space \(in "absent"\)/,
    /more than once, at lines 1, 2, 3, 4, 5 /,
    /the same as the anchor/,
    /nothing.mjs is no file/,
    /outside the root.*"outside"/,
    /outside the root.*"linked"/,
    /overlap/,
  ]);
});

t.test('a spec or baseline that cannot be trusted', async (t) => {
  const refusals = [
    [withTests([{ ...MINUS, expectCought: false }]), {}, /spec.json:\d+:\d+: unknown key "expectCought"/],
    [{ mutations: [MINUS] }, {}, /nothing would run/],
    [withTests([]), {}, /nothing to prove/],
    [{ tests: ['gone.mjs'], mutations: [MINUS] }, {}, /no test file at gone.mjs/],
    [withTests([MINUS]), { 'lib.mjs': SOURCE.replace("'5'", "'6'") }, /not green.*\n.*price: is five/],
    [withTests([MINUS]), { 'lib.test.mjs': '' }, /baseline is empty/],
    [withTests([MINUS]), { 'lib.test.mjs': "import { test } from 'node:test'; test.skip('a');" }, /baseline is empty/],
    [withTests([MINUS], { expectBaselinePass: 44 }), {}, /7 passing tests, but expectBaselinePass is 44/],
    [{ command: 'echo hello', mutations: [MINUS] }, {}, /printed no TAP/],
    [{ command: 'echo 1..2; echo ok 1', mutations: [MINUS] }, {}, /TAP is not whole/],
    [{ command: 'echo 1..1; echo ok 1; exit 3', mutations: [MINUS] }, {}, /exited with code 3/],
    [{ command: ['no-such-program'], mutations: [MINUS] }, {}, /could not be run/],
  ] as const;
  for (const [spec, files, message] of refusals) {
    const { code, stderr, record } = await mutate(projectOf(t, spec, files));
    t.match({ code, stderr, verdict: record.verdict }, { code: 2, stderr: message, verdict: 'error' }, String(message));
  }
});

t.test('the copy is what gets loaded', async (t) => {
  const test = (from: string) => `import { test } from 'node:test'; import { writeFileSync } from 'node:fs';
    import { add } from '${from}';
    writeFileSync('left-behind', '', { flag: 'wx' });
    test('add', () => { if (add(1, 2) !== globalThis.THREE) throw new Error('no'); });`;
  const spec = {
    $comment: 'x',
    tests: ['test'],
    mutations: [1, 2].map((n) => ({ ...MINUS, name: `m${n}`, file: 'packages/lib/index.mjs' })),
  };
  const folder = project(t, {
    'package.json': '{}',
    'app/spec.json': JSON.stringify(spec),
    'app/setup.mjs':
      "import './packages/lib/index.mjs'; import { THREE } from '../shared.mjs'; globalThis.THREE = THREE;",
    'shared.mjs': 'export const THREE = 3;',
    'app/packages/lib/index.mjs': SOURCE.replaceAll('\n', '\r\n'),
    'app/test/a.test.mjs': test('@own/lib/index.mjs'),
  });
  mkdirSync(join(folder, 'node_modules/@own'), { recursive: true });
  symlinkSync('../../app/packages/lib', join(folder, 'node_modules/@own/lib'));
  const flags = ['--root', 'app', '--jobs', '1', `--node-arg=--import=${folder}/app/setup.mjs`];
  const run = await soak(folder, ['mutate', 'app/spec.json', ...flags]);
  t.same([run.code, outcomes(run)], [0, ['caught', 'caught']], run.stderr);
  t.notOk(existsSync(join(folder, 'app/left-behind')));

  const original = join(project(t, { 'lib.mjs': SOURCE }), 'lib.mjs');
  const absolute = project(t, { 'spec.json': JSON.stringify({ tests: ['a.test.mjs'], mutations: [MINUS] }) });
  const root = join(original, '..');
  writeFileSync(join(root, 'a.test.mjs'), `globalThis.THREE = 3; ${test(original)}`);
  t.match(await mutate(absolute, '--root', root), { code: 2, stderr: /load lib.mjs from the original tree/ });
});

t.test('tests that read the source still run, and a file that none loads is pointed out', async (t) => {
  const reads = `import { test } from 'node:test'; import { readFileSync } from 'node:fs';
    test('short', () => { if (readFileSync('lib.mjs', 'utf8').length > ${SOURCE.length}) throw new Error('long'); });`;
  t.same(
    outcomes(
      await mutate(projectOf(t, withTests([mutant('longer', 'a + b', 'a + b + 0')]), { 'lib.test.mjs': reads })),
    ),
    ['caught'],
  );
  const { byId } = await mutate(projectOf(t, withTests([{ ...MINUS, file: 'other.mjs' }]), { 'other.mjs': SOURCE }));
  t.match(byId.minus, { outcome: 'survived', notes: [/no test was seen to load other.mjs/] });
});

t.test('hooks, late tests, shared things and mutants that only look caught', async (t) => {
  const head = `import assert from 'node:assert'; import fs from 'node:fs'; import os from 'node:os';
    import { after, describe, it, test } from 'node:test'; import * as lib from './lib.mjs';
    const check = () => assert.equal(lib.add(1, 2), 3);`;
  const lock = join(project(t), 'lock');
  const cases = [
    [
      'a slow hook',
      "setInterval(() => {}, 99); test('a', () => {}); after(() => new Promise((go) => setTimeout(go, 600)).then(check));",
      [MINUS],
      ['caught'],
    ],
    ['a late test', "test('a', () => {}); setTimeout(() => test('b', check), 600);", [MINUS], ['caught']],
    [
      'what is left in the temporary folder',
      "test('a', () => { fs.mkdirSync(os.tmpdir() + '/x'); check(); });",
      [MINUS, UNUSED, UNUSED],
      ['caught', 'survived', 'survived'],
    ],
    [
      'a lock outside',
      `test('a', async () => { fs.mkdirSync('${lock}'); await new Promise((go) => setTimeout(go, 600)); fs.rmdirSync('${lock}'); });`,
      [MINUS, UNUSED],
      ['survived', 'survived'],
    ],
    [
      'a suite that throws',
      "describe('d', () => { for (const name of lib.names) it(name, () => {}); });",
      [mutant('m', 'const names', 'const other')],
      ['invalid'],
    ],
    [
      'broken JSON',
      "test('a', () => JSON.parse(fs.readFileSync('c.json')));",
      [mutant('m', '3', '3,,', { file: 'c.json' })],
      ['invalid'],
    ],
  ] as const;
  for (const [name, body, mutations, expected] of cases) {
    const folder = projectOf(t, withTests(mutations), { 'lib.test.mjs': head + body, 'c.json': '[3]' });
    t.same(outcomes(await mutate(folder, '--keep-going', '--jobs', '2')), expected, name);
  }
  const spec = {
    command: 'node --test --test-reporter=tap lib.test.mjs',
    expectBaselinePass: 1,
    mutations: [MINUS, mutant('m', 'a + b', 'process.exit(0)')],
  };
  const run = await mutate(projectOf(t, spec, { 'lib.test.mjs': `${head} test('a', check);` }));
  t.same(outcomes(run), ['caught', 'invalid'], 'node --test as a command');
});

t.test('scenarios', async (t) => {
  const check = (id, body) =>
    scenarioFile(
      id,
      `const lib = await run.import('./lib.mjs'); ${body}`,
      "{ deadline: '300ms', quiet: 0, timeout: '20s' }",
    );
  const mutations = [
    MINUS,
    mutant('never', "'5'", "'6'"),
    mutant('exits', 'a + b', 'process.exit(0)'),
    mutant('syntax', 'a + b', 'a +'),
  ];
  const folder = projectOf(
    t,
    { scenarios: ['S-*'], mutations },
    {
      'a.soak.ts': check('S-1', "run.equal(lib.add(1, 2), 3); await run.until('the price', () => lib.price === '5');"),
      'b.soak.ts': check('S-2', 'run.equal(lib.names.length, 2);'),
    },
  );
  const run = await mutate(folder, '--keep-going');
  t.same(outcomes(run), ['caught', 'caught', 'invalid', 'invalid']);
  t.match(run.stdout, 'Scenarios that caught nothing: S-2\n');
});

t.test('a run that is killed leaves the tree as it was, and no process or copy', async (t) => {
  const tmp = project(t);
  const spins = mutant(
    'spins',
    'a + b',
    `{ process.getBuiltinModule('fs').writeFileSync('${tmp}/pid', String(process.pid)); for (;;); }`,
  );
  const folder = projectOf(t, withTests([spins]));
  const before = stateOf(folder);
  const { child, finished } = startSoak(folder, ['mutate', 'spec.json'], { TMPDIR: tmp });
  await patience.until('the mutant to spin', () => existsSync(`${tmp}/pid`) && readFileSync(`${tmp}/pid`, 'utf8'));
  child.kill('SIGKILL');
  t.match((await finished).record, { complete: false, verdict: 'error' });
  await patience.until('the mutant to be ended', () => !isAlive(Number(readFileSync(`${tmp}/pid`, 'utf8'))));
  await patience.until('the copies to go', () => !readdirSync(tmp).some((name) => name.startsWith('soak-')));
  t.same(stateOf(folder), before);
});

t.test('an LF anchor matches either line ending, and a replacement is literal', async (t) => {
  const folder = project(t);

  const text = fc.string({ unit: fc.constantFrom('a', 'é', '\n', '$&', '$1', '\\', ' ') });
  const property = fc.property(
    text,
    text,
    text,
    text,
    fc.constantFrom('\n', '\r\n'),
    (head, body, replacement, tail, eol) => {
      const saved = (middle: string) => Buffer.from(`\ufeff${head}${middle}${tail}\n`.replaceAll('\n', eol));
      writeFileSync(join(folder, 'f'), saved(`<${body}>`));
      const edit = locateEdit(folder, { file: 'f', anchor: `<${body}>`, replacement });
      return Buffer.from(applyEdits([edit]).get('f')!, 'latin1').equals(saved(replacement));
    },
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 1 }));
});
