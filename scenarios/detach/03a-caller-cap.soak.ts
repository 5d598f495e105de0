import { scenario } from 'soak-harness';
import { startRig, SUITE } from './rig.ts';

export default scenario('SOAK-3a', { ...SUITE, title: "a caller's cap evicts the older entry" }, async (run) => {
  const { ask, detach, expectFreshTurn, expectResume, expectEmpty, expectTotals } = await startRig(run, {
    entriesPerCaller: 1,
  });

  const cycles = await run.cycles(async (cycle) => {
    const [older, newer] = [ask(`older question ${cycle}`), ask(`newer question ${cycle}`)];
    await (await detach(older)).without('evict');
    const second = await detach(newer);
    await second.counted('evict{cause="capacity"}', 1);
    await second.gauge('entries', 1);

    await (await expectFreshTurn(older)).gauge('entries', 1);
    await expectEmpty(await expectResume(newer));
  });
  await expectTotals(cycles, { claims: 1, bills: 2, aborts: 2 });
});
