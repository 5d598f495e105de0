import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-3b', { ...SUITE, title: 'the entry cap spares a claimed entry' }, async (run) => {
  const { gateway, ask, entries, detach, expectWhole, expectEmpty, expectTotals } = await startRig(run, {
    entriesInAll: 1,
  });

  const cycles = await run.cycles(async (cycle) => {
    await detach(ask(`older question ${cycle}`, { caller: 'alice' }));
    const [older] = await entries();
    const second = await detach(ask(`newer question ${cycle}`, { caller: 'bob' }));
    await second.counted('evict{cause="capacity"}', 1);
    await second.gauge('entries', 1);
    const [survivor] = await entries();
    run.equal(survivor?.account !== older?.account, true, 'the survivor is the newer entry');
  });
  await expectTotals(cycles, { claims: 0, bills: 0, aborts: 2 });

  // A claimed entry is never evicted: the newcomer is refused instead.
  const claimed = ask('claimed question');
  await detach(claimed);
  const since = await run.mark();
  const resume = gateway.start(claimed.request);
  await since.counted('claim{result="ok"}', 1);
  await gateway.call(ask('crowded out', { caller: 'bob' }).request, { cutAfterWrite: PREFIX });
  const refused = await since.counted('refuse{reason="over_entries"}', 1);
  await refused.without('evict');
  await refused.without('admit');

  claimed.turn.grow();
  claimed.turn.finish();
  expectWhole(await resume.reply());
  await expectEmpty(await since.counted('serve', 1));
});
