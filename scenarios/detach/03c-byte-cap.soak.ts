import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-3c', { ...SUITE, title: 'the byte cap refuses a snapshot whole' }, async (run) => {
  const { gateway, ask, expectFreshTurn, expectEmpty, expectTotals } = await startRig(run, {
    bytesPerEntry: PREFIX.length - 1,
  });

  const cycles = await run.cycles(async (cycle) => {
    const question = ask(`question ${cycle}`);
    const since = await run.mark();
    await gateway.call(question.request, { cutAfterWrite: PREFIX });
    const refused = await since.counted('refuse{reason="over_bytes"}', 1);
    await refused.without('admit');
    await refused.gauge('leases', 0);
    await expectEmpty(refused);

    await expectFreshTurn(question);
  });
  await expectTotals(cycles, { claims: 0, bills: 1, aborts: 1 });
});
