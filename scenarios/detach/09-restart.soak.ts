import { scenario } from 'soak-harness';
import { startRig, SUITE } from './rig.ts';

export default scenario('SOAK-9', { ...SUITE, title: 'the instance restarts under a detached turn' }, async (run) => {
  const { agent, upstream, ask, detach, expectFreshTurn, expectEmpty, expectTotals } = await startRig(run);

  const cycles = await run.cycles(async (cycle) => {
    // The gateway learns of it from NOT_FOUND, or else from the generation alone.
    for (const forgets of [true, false]) {
      const question = ask(`question ${cycle}, ${forgets ? 'forgotten' : 'kept'}`);
      await detach(question);
      await run.mark();
      agent.restart({ forgets });
      await upstream.restart();

      const sent = await expectFreshTurn(question);
      await sent.counted('evict{cause="resume_miss"}', 1);
      await sent.counted('bills', 1);
      await sent.counted(upstream.connections(), 1);
      await expectEmpty(sent);
    }
  });
  await expectTotals(cycles, { claims: 2, bills: 2, aborts: 2 });
});
