import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-1', { ...SUITE, title: 'cut and retry', cycles: 10 }, async (run) => {
  const { gateway, upstream, ask, expectWhole, expectEmpty, expectTotals } = await startRig(run);
  const steps = upstream.hold('steps');

  const cycles = await run.cycles(async (cycle) => {
    const { request, turn } = ask(`question ${cycle}`);

    const first = await run.mark();
    steps.close();
    const cut = gateway.call(request, { cutAfterWrite: PREFIX });
    await steps.reached();
    await first.peaked('leases', 1);
    steps.open();
    await cut;
    const admitted = await first.counted('admit', 1);
    await admitted.counted(upstream.calls('StartConversation'), 1);
    await admitted.counted(upstream.calls('SendMessage'), 1);
    await admitted.without('bills');
    await admitted.gauge('leases', 0);

    const second = await run.mark();
    const retry = gateway.start(request);
    await retry.received(PREFIX);
    await second.peaked('leases', 1);
    turn.grow();
    turn.finish();
    expectWhole(await retry.reply());
    const served = await second.counted('serve', 1);
    await served.counted('tokens_billed', 330);
    await served.counted({ msg: 'turn billed', tokens: 330 }, 1);
    await served.without('admit');
    await served.without(upstream.calls('StartConversation'));
    await served.without(upstream.calls('SendMessage'));
    await served.gauge('leases', 0);
    await expectEmpty(served);
  });
  await expectTotals(cycles, { claims: 1, bills: 1, aborts: 1 });
});
