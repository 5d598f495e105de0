import t from 'tap';
import { project, scenarioFile, soak } from '../../support/cli.ts';
import { leaksOf, leakyFiles } from '../../support/leaks.ts';

const ticking = (id, options) =>
  scenarioFile(id, 'await run.cycles(() => run.equal(1, 1));', `{ quiet: 0, ${options} }`);

t.test('leaks', async (t) => {
  const ids = ['own-timer', 'child-socket', 'own-buffer', 'child-nothing'];
  const { byId } = await soak(project(t, leakyFiles(ids, "clock: 'virtual'")), ['--cycles', '120']);
  t.same(
    ids.map((id) => leaksOf(byId[id])),
    [['timers'], ['handles', 'descriptors'], ['buffers'], []],
  );
  t.match(byId['own-timer'].findings, [
    { message: 'timers of the process: a leak of 1 a cycle', actual: /\+1 a cycle: a timer, from leaky.mjs:\d+/ },
  ]);
  t.match(byId['own-buffer'].findings, [{ message: /a leak of 16 KiB a cycle/, actual: /\+1 a cycle: .*Buffer/ }]);
  t.equal(byId['child-nothing'].verdict, 'pass');
});

t.test('leaks of a gauge and of a process that is not Node, and too few samples', async (t) => {
  const gauge = `const counts = { open: 0 }; run.counters(counts);
    await run.cycles((cycle) => run.equal(typeof (counts.open += cycle % 2), 'number'));`;
  const shell = `const child = await run.spawn(['bash', '-c', 'trap "exec {fd}</dev/null; echo kept" USR1; echo ready; while :; do sleep 9 & wait $!; kill $!; done'], { ready: /ready/ });
    await run.cycles(async (cycle) => {
      process.kill(child.pid, 'SIGUSR1');
      await run.until('it to open a file', () => child.output.lines >= cycle);
      run.equal(1, 1);
    });`;
  const { byId } = await soak(
    project(t, {
      'a.soak.ts': scenarioFile('GAUGE', gauge, "{ quiet: 0, cycles: 100, leaks: { gauges: ['open'] } }"),
      'b.soak.ts': scenarioFile(
        'SHELL',
        `${shell.replace('await run.cycles', 'run.logs(child.output); await run.cycles')}`,
        '{ quiet: 5, cycles: 100 }',
      ),
      'c.soak.ts': ticking('FEW', 'cycles: 30'),
      'd.soak.ts': ticking('DECLINED', 'leaks: false'),
    }),
    ['--leaks'],
  );
  t.match(byId.GAUGE.findings, [{ message: 'the gauge open: a leak of 0.5 a cycle' }]);
  t.match(byId.SHELL.findings, [{ message: /^descriptors of the child .*: a leak of/ }]);
  t.match(byId.FEW, { verdict: 'vacuous', findings: [{ message: /30 cycles .* too few/ }] });
  t.equal(byId.DECLINED.verdict, 'pass');
});
