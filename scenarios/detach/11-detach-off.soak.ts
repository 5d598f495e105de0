import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-11', { ...SUITE, title: 'with detach off, a cut ends the turn' }, async (run) => {
  const { gateway, ask, expectFreshTurn, expectEmpty, expectTotals } = await startRig(run, { detach: false });

  const cycles = await run.cycles(async (cycle) => {
    const question = ask(`question ${cycle}`);
    const since = await run.mark();
    await gateway.call(question.request, { cutAfterWrite: PREFIX });
    const aborted = await since.counted('client_aborts', 1);
    await aborted.without('admit');
    await aborted.without('bills');
    await aborted.gauge('leases', 0);
    await expectEmpty(aborted);

    await expectFreshTurn(question);
  });
  await expectTotals(cycles, { claims: 0, bills: 1, aborts: 1 });
});
