import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { isAlive, patience, project, scenarioFile, soak, startSoak } from '../../support/cli.ts';

const IMPORTS = "import fs from 'node:fs'; import net from 'node:net'; import { spawn } from 'node:child_process';";
const inHandler = (code) =>
  `run.equal(1, 1); await run.cycles(async () => (await run.serve(() => { ${code} })).call('/'));`;

t.test('a scenario that exits, crashes or spins fails alone', { jobs: 1 }, async (t) => {
  const folder = project(t, {
    'exit.soak.ts': scenarioFile(
      'EXIT',
      `run.defer(() => fs.writeFileSync('cleaned', ''));\n${inHandler('try { process.exit(0); } catch {}')}`,
      '{}',
      IMPORTS,
    ),
    'really.soak.ts': scenarioFile('REALLY-EXIT', inHandler('process.reallyExit(0);')),
    'killed.soak.ts': scenarioFile(
      'KILLED',
      inHandler("console.log('last words'); process.kill(process.pid, 'SIGKILL');"),
    ),
    'throws.soak.ts': scenarioFile(
      'THROWS',
      inHandler("setTimeout(() => { throw new Error('boom'); });"),
      "{ clock: 'virtual' }",
    ),
    'rejects.soak.ts': scenarioFile('REJECTS', inHandler("void Promise.reject(new Error('boom'));")),
    'spin.soak.ts': scenarioFile('A-SPIN', inHandler('for (;;);'), "{ timeout: '2s' }"),
    'never.soak.ts': scenarioFile('NEVER-STARTS', "await run.import('./broken.cjs');"),
    'broken.cjs': "\nthrow new Error('no config');",
    'fine.soak.ts': scenarioFile('FINE', 'run.equal(process.send, undefined);'),
  });
  const { code, byId } = await soak(folder, []);
  t.equal(code, 1);
  t.match(byId, {
    EXIT: { verdict: 'fail', findings: [{ message: /process.exit\(0\) was called/, at: [{ line: 4 }] }] },
    'REALLY-EXIT': { verdict: 'fail', findings: [{ message: /exited with code 0 before the scenario had ended/ }] },
    KILLED: { verdict: 'fail', findings: [{ message: /killed by SIGKILL.*last words/s }] },
    THROWS: { verdict: 'fail', findings: [{ message: 'uncaught exception: Error: boom' }] },
    REJECTS: { verdict: 'fail', findings: [{ message: 'unhandled rejection: Error: boom' }] },
    'A-SPIN': { verdict: 'fail', findings: [{ message: /blocks the event loop/, cycle: 1 }] },
    'NEVER-STARTS': {
      verdict: 'error',
      findings: [{ message: /does not load: Error: no config/, at: [{ file: 'broken.cjs', line: 2 }] }],
    },
    FINE: { verdict: 'pass' },
  });
  t.match(byId['A-SPIN'].timeline.at(-1), { actor: 'client', text: 'GET /' });
  t.ok(existsSync(join(folder, 'cleaned')), 'clean-ups run after process.exit()');
});

t.test('what is left open is named and ended, and the console is a log', async (t) => {
  const leaks = `setInterval(() => {}, 1000);
    net.createServer().listen(0, '127.0.0.1');
    fs.writeFileSync(run.clock.kind, String(spawn('sleep', ['60'], { stdio: 'ignore', detached: true }).pid));
    setInterval(() => {}, 1000).unref();
    run.equal((await (await run.serve((_, response) => response.end())).call('/')).status, 200);`;
  const logs = `run.logs('console');
    const since = await run.mark();
    console.log('billed'); process.stdout.write('billed\\n'); fs.writeSync(1, '{"msg":"billed"}\\n'); console.error('[info] billed');
    process.emitWarning('old', 'DeprecationWarning');
    await since.counted(/billed/, 4);`;
  const folder = project(t, {
    'real.soak.ts': scenarioFile('REAL', leaks, '{}', IMPORTS),
    'virtual.soak.ts': scenarioFile('VIRTUAL', leaks, "{ clock: 'virtual' }", IMPORTS),
    'logs.soak.ts': scenarioFile('LOGS', logs, '{}', IMPORTS),
    'warns.soak.ts': scenarioFile('WARNS', "console.warn('slow'); run.equal(1, 1);"),
  });
  const { byId, stdout } = await soak(folder, []);
  for (const kind of ['real', 'virtual']) {
    t.match(byId[kind.toUpperCase()].notes.toSorted(), [
      /^left open: a child process \(pid \d+\), from \w+.soak.ts:5$/,
      /^left open: a server on port \d+$/,
      /^left open: a setInterval of 1 s, from \w+.soak.ts:3$/,
    ]);
    t.equal(byId[kind.toUpperCase()].notes.length, 3);
    await patience.until('the child to be gone', () => !isAlive(Number(readFileSync(join(folder, kind), 'utf8'))));
  }
  t.same(byId.LOGS.findings, []);
  t.match(byId.WARNS, { verdict: 'fail', findings: [{ actual: 'slow' }] });
  t.notMatch(stdout, /billed/, "a subject's output stays out of the report");
});

for (const [signal, exitCode] of [
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGKILL', null],
] as const) {
  t.test(`${signal} leaves no process or port behind`, async (t) => {
    const waits = `const { port } = await run.upstream({ protocol: 'http1', routes: [] });
      run.defer(() => fs.writeFileSync('cleaned', ''));
      fs.writeFileSync('draft', JSON.stringify({ port, pids: [process.pid, spawn('sleep', ['60']).pid] }));
      fs.renameSync('draft', 'started');
      await run.clock.advance('60s');`;
    const folder = project(t, {
      'a.soak.ts': scenarioFile('A', waits, '{}', IMPORTS),
      'b.soak.ts': scenarioFile('B', 'run.equal(1, 1);'),
    });
    const { child, finished } = startSoak(folder, ['--jobs', '1']);
    await patience.until('the scenario to start', () => existsSync(join(folder, 'started')));
    const { port, pids } = JSON.parse(readFileSync(join(folder, 'started'), 'utf8'));
    t.same(pids.map(isAlive), [true, true]);
    child.kill(signal);

    const { code, record } = await finished;
    t.equal(code, exitCode);
    t.match(record, { complete: false, verdict: 'error', results: [{ verdict: 'error' }, { verdict: 'error' }] });
    await patience.until('its processes to be gone', () => !pids.some(isAlive));
    t.ok(existsSync(join(folder, 'cleaned')));
    t.equal(
      await new Promise((resolve) => connect(port, '127.0.0.1').on('error', (error) => resolve(error.code))),
      'ECONNREFUSED',
    );
  });
}
