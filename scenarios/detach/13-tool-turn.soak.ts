import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

const TOOL = 'delete_branch';

export default scenario('SOAK-13', { ...SUITE, title: 'a turn with a tool call is never stored' }, async (run) => {
  const { gateway, ask, detach, expectFreshTurn, expectEmpty } = await startRig(run);

  await run.cycles(async (cycle) => {
    const question = ask(`tool call ${cycle}`);
    question.turn.tool = TOOL;
    const since = await run.mark();
    await gateway.call(question.request, { cutAfterWrite: TOOL });
    const left = await since.counted('client_aborts', 1);
    await left.without('admit');
    await left.counted('refuse{reason="tool_call"}', 1);
    await expectEmpty(left);
    await expectFreshTurn(question);

    // A tool call that comes during a resume takes the stored entry with it.
    const resumed = ask(`late tool call ${cycle}`);
    await detach(resumed);
    const resuming = await run.mark();
    const call = gateway.start(resumed.request);
    await call.received(PREFIX);
    resumed.turn.tool = TOOL;
    await call.received(TOOL);
    await call.cut();
    const leftAgain = await resuming.counted('client_aborts', 1);
    await leftAgain.without('re_detach');
    await expectEmpty(leftAgain);
  });
});
