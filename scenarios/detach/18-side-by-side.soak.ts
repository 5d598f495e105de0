import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

const ROOM = 1000;

export default scenario(
  'SOAK-18',
  { ...SUITE, title: 'many callers cut and retry at once', cycles: 16, concurrency: 8 },
  async (run) => {
    const { gateway, upstream, ask, expectWhole, expectEmpty, expectTotals } = await startRig(run, {
      capacity: ROOM,
      entriesInAll: ROOM,
    });

    const cycles = await run.cycles(async (cycle, together) => {
      const { request, turn } = ask(`question ${cycle}`, { caller: `caller-${cycle}` });
      const cutting = await run.mark();
      await gateway.call(request, { cutAfterWrite: PREFIX });
      const admitted = await cutting.counted('admit', together);
      await admitted.without('bills');
      await admitted.gauge('leases', 0);

      const retrying = await run.mark();
      turn.grow();
      turn.finish();
      expectWhole(await gateway.call(request));
      const served = await retrying.counted('serve', together);
      await served.counted('tokens_billed', 330 * together);
      await served.without(upstream.calls('SendMessage'));
      await served.gauge('leases', 0);
      await expectEmpty(served);
    });
    await expectTotals(cycles, { claims: 1, bills: 1, aborts: 1 });
  },
);
