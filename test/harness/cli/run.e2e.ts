import { Parser } from 'tap-parser';
import t from 'tap';
import { selects } from '../../../harness/worker/select.ts';
import { project, scenarioFile, soak } from '../../support/cli.ts';

const PASS = 'run.equal(1, 1);';

t.test('which ids a selector picks', async (t) => {
  const ids = ['SOAK-1', 'SOAK-10', 'SOAK-3a', 'SOAK-3b', 'DAP-1'];
  const picked = (selector) => ids.filter((id) => selects(selector, id));
  t.same(['soak-1', 'SOAK-3', 'soak-3A', 'dap-*', 'SOAK'].map(picked), [
    ['SOAK-1'],
    ['SOAK-3a', 'SOAK-3b'],
    ['SOAK-3a'],
    ['DAP-1'],
    [],
  ]);
});

t.test('discovery, in a CommonJS project with no harness installed', async (t) => {
  const folder = project(t, {
    'package.json': '{ "type": "commonjs" }',
    'a.soak.ts': `\uFEFF${scenarioFile('A-2', 'enum Kind { One } run.equal(Kind.One, 0);', "{ title: 'typed' }").replaceAll('\n', '\r\n')}`,
    'deep/b.soak.mjs': "export { default } from './helper.mjs';",
    'deep/helper.mjs': scenarioFile('A-10', PASS),
    'c.soak.js':
      "const { scenario } = require('soak-harness'); module.exports = scenario('C', {}, (run) => run.equal(process.env.PRELOADED, 'yes'));",
    'd.soak.mts': scenarioFile('D', PASS),
    'pre load.cjs': "process.env.PRELOADED = 'yes';",
    'node_modules/x/e.soak.js': 'throw new Error("not ours")',
  });
  t.same(
    (await soak(folder, ['list'])).stdout.split('\n').map((line) => line.split(/ +/).join(' ')),
    ['A-2 typed a.soak.ts', 'A-10 deep/b.soak.mjs', 'C c.soak.js', 'D d.soak.mts', ''],
  );
  const { code, record } = await soak(folder, [
    'run',
    'a-2',
    'deep',
    'c.soak.js',
    '--seed',
    '7',
    '--out',
    'x/y',
    '--node-arg=--require=./pre load.cjs',
  ]);
  t.equal(code, 0);
  t.match(record, { format: 1, verdict: 'pass', complete: true, seed: 7 });
  t.same(
    record.results.map(({ replay }) => replay.replace(" '--node-arg=--require=./pre load.cjs'", '')),
    ['soak A-2 --seed 7', 'soak deep/b.soak.mjs --seed 7', 'soak c.soak.js --seed 7'],
  );

  const unknown = await soak(folder, ['A-3']);
  t.match(unknown, {
    code: 2,
    stderr: 'soak: unknown scenario "A-3"; did you mean "A-2"?\n',
    record: { verdict: 'error' },
  });
});

t.test('bad usage exits 2 with one plain line', async (t) => {
  const folder = project(t);
  const cases: [string[], RegExp][] = [
    [[], /no \*.soak.ts file under .*--bundled/],
    [['--cycels', '2'], /unknown flag "--cycels"; did you mean "--cycles"/],
    [['--cycles', 'many'], /--cycles: expected a whole number of 1 or more/],
    [['--out', '--seed=1'], /--out needs a value/],
    [['--reporter', 'tab'], /did you mean "tap"/],
    [['missing.soak.ts'], /no scenario file at missing.soak.ts; name a \*.soak.ts file/],
    [['--zzz'], /or \d+ more; see --help/],
    [['sweep'], /the command that starts your service\), or give --service FILE/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await soak(folder, args);
    t.match({ code, stderr, lines: stderr.split('\n').length }, { code: 2, stderr: message, lines: 2 });
  }
  t.match(await soak(folder, ['--help']), { code: 0, stdout: /Usage: soak.*--clock.*Example/s });
});

t.test('a mistyped command and a missing "--" are pointed out', async (t) => {
  const folder = project(t);
  const cases: [string[], RegExp][] = [
    [['swep'], /no \*.soak.ts file.*\nsoak: did you mean the command "soak sweep"\?\n$/],
    [['rcae', '--store', 'redis'], /unknown flag.*\nsoak: did you mean the command "soak race"\?\n$/],
    [['billing'], /runs one of ours\n$/],
    [['sweep', 'node', 'app.js', '--port', '1'], /unknown flag "--port".*\n.*put "--" before that command\n$/],
  ];
  for (const [args, stderr] of cases) t.match(await soak(folder, args), { code: 2, stderr });
});

t.test('a service that ends at once is told what to do', async (t) => {
  const folder = project(t);
  const cases: [string[], RegExp][] = [
    [['true'], /exited with code 0\n.*stay in the foreground\n$/],
    [['false'], /exited with code 1\n.*run the command by itself/],
    [['sh', '-c', 'echo EADDRINUSE; exit 1'], /listen on the one in PORT instead\n$/],
    [['app.yaml'], /there is no app.yaml.*\n.*write --service app.yaml\n$/],
  ];
  for (const [command, stderr] of cases) t.match(await soak(folder, ['sweep', '--', ...command]), { code: 2, stderr });
});

t.test('a file that does not load is named with its line', async (t) => {
  const folder = project(t, {
    'syntax.soak.ts': scenarioFile('S', 'const = 1;'),
    'syntax.soak.mjs': scenarioFile('M', 'const = 1;'),
    'throws.soak.ts': '\n\n\nthrow new Error("boom");',
    'import.soak.ts': "\nimport './missing.ts';",
    'option.soak.ts': scenarioFile('O', PASS, '{ cycels: 2 }'),
    'empty.soak.ts': 'export const x = 1;',
    'exits.soak.ts': 'process.reallyExit(0);',
    'z-fine.soak.ts': scenarioFile('FINE', PASS),
  });
  const { code, byId, stdout } = await soak(folder, []);
  t.equal(code, 2);
  const at = (file, line, message) => ({ [file]: { verdict: 'error', findings: [{ message, at: [{ file, line }] }] } });
  t.match(byId, {
    ...at('syntax.soak.ts', 3, /does not load: Unexpected token/),
    ...at('syntax.soak.mjs', 3, /does not load: Unexpected token/),
    ...at('throws.soak.ts', 4, /boom/),
    ...at('import.soak.ts', 2, /Cannot find module '.\/missing.ts'$/),
    ...at('option.soak.ts', 2, /did you mean "cycles"/),
    'empty.soak.ts': { findings: [{ message: /exports no scenario/ }] },
    'exits.soak.ts': { findings: [{ message: /exited with code 0/ }] },
    FINE: { verdict: 'pass' },
  });
  t.notMatch(stdout, /node_modules|node:internal/);
  t.match(await soak(folder, ['fine']), { code: 0, stderr: /warning: throws.soak.ts:4: it does not load/ });
  t.match(await soak(folder, ['S']), { code: 2, stderr: /unknown scenario "S".*syntax.soak.ts:3/s });
});

t.test('verdicts, exit codes and both reporters', async (t) => {
  const known = "{ known: { reason: 'issue # 1', symptom: /the bill/ } }";
  const fails = "await run.cycles((cycle) => { console.log('...\\nok 9 \\u0007'); run.equal(cycle, 1, 'the bill'); });";
  const folder = project(t, {
    'fail.soak.ts': scenarioFile('FAIL', fails, "{ title: 'a # SKIP b\\nok 7' }"),
    'known.soak.ts': scenarioFile('KNOWN', "run.equal(2, 1, 'the bill');", known),
    'fixed.soak.ts': scenarioFile('FIXED', PASS, known),
    'other.soak.ts': scenarioFile('OTHER', "run.equal(2, 1, 'the lease');", known),
    'vacuous.soak.ts': scenarioFile('VACUOUS', '', known),
    'random.soak.ts': scenarioFile('RANDOM', 'run.equal(run.random(), -1);'),
  });
  const all = await soak(folder, ['--cycles', '2', '--seed', '5', '--reporter', 'tap']);
  t.equal(all.code, 1);
  t.same(
    all.record.results.map(({ verdict }) => verdict),
    ['fail', 'fail', 'known', 'fail', 'fail', 'vacuous'],
  );
  const events = Parser.parse(all.stdout, { strict: true });
  const points = events.filter(([type]) => type === 'assert').map(([, point]) => point);
  t.same(events[0], ['version', 14]);
  t.same(
    events.filter(([type]) => type === 'extra'),
    [],
  );
  t.match(events.find(([type]) => type === 'complete')?.[1], { count: 6, todo: 1, skip: 0, ok: false });
  t.match(points[0], {
    ok: false,
    name: 'FAIL a # SKIP b\\nok 7',
    diag: { findings: [{ expected: '1', actual: '2', cycle: 2 }] },
  });
  t.match(points[2], { todo: 'issue # 1' });

  const replayed = await soak(folder, ['FAIL', ...all.byId.RANDOM.replay.split(' ').slice(1)]);
  t.same(replayed.byId.RANDOM.findings, all.byId.RANDOM.findings, 'a seed replays');
  t.match(
    replayed.stdout,
    /In cycle 2: the bill is not as expected\n +expected +1\n +actual +2\n +at +fail.soak.ts:3\n +await run.cycles/,
  );
  t.match(replayed.stdout, /The end of the timeline:.*cycle 2.*ok 9 \\u0007.*Replay: soak FAIL --seed 5 --cycles 2\n/s);
  t.equal((await soak(folder, ['KNOWN'])).code, 0);
  t.equal((await soak(folder, ['KNOWN', 'VACUOUS'])).code, 2);
});

t.test('one id in two files is refused', async (t) => {
  const folder = project(t, { 'a.soak.ts': scenarioFile('A', PASS), 'b.soak.ts': scenarioFile('a', PASS) });
  t.match(await soak(folder, []), { code: 2, stderr: /the id a is in both .*; change one/i });
});
