import { scenario } from 'soak-harness';
import { startRig, SUITE } from './rig.ts';

export default scenario('SOAK-5', { ...SUITE, title: 'two identical retries race', cycles: 3 }, async (run) => {
  const { gateway, upstream, ask, detach, expectWhole, expectEmpty, expectTotals } = await startRig(run);

  const cycles = await run.cycles(async (cycle) => {
    const question = ask(`question ${cycle}`);
    await detach(question);

    // The turn goes on running until both retries have tried to claim it.
    const since = await run.mark();
    const retries = [gateway.start(question.request), gateway.start(question.request)];
    await since.counted('claim{result="ok"}', 1);
    await since.counted('claim{result="busy"}', 1);
    await since.peaked('leases', 2);
    question.turn.grow();
    question.turn.finish();
    for (const retry of retries) expectWhole(await retry.reply());

    const served = await since.counted('serve', 1);
    await served.counted('billed_detached', 1);
    await served.counted(upstream.calls('StartConversation'), 1);
    await served.counted(upstream.calls('SendMessage'), 1);
    await served.counted({ msg: 'turn billed', tokens: 330 }, 2);
    await served.counted('tokens_billed', 660);
    await served.gauge('leases', 0);
    await expectEmpty(served);
  });
  await expectTotals(cycles, { claims: 1, bills: 2, aborts: 1 });
});
