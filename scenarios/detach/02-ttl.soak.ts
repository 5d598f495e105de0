import { scenario } from 'soak-harness';
import { startRig, SUITE } from './rig.ts';

const TTL_MS = 120_000;

export default scenario('SOAK-2', { ...SUITE, title: 'an entry expires by itself' }, async (run) => {
  const { upstream, ask, entries, detach, expectFreshTurn, expectEmpty, expectTotals } = await startRig(run);

  const cycles = await run.cycles(async (cycle) => {
    const question = ask(`question ${cycle}`);
    const beforeCut = Date.now();
    await detach(question);
    const afterCut = Date.now();
    const admittedAt = ((await entries())[0]?.expiresAt ?? 0) - TTL_MS;
    run.equal(admittedAt >= beforeCut && admittedAt <= afterCut, true, 'the entry expires 120 s after the cut');

    const waiting = await run.mark();
    await run.clock.advance(admittedAt + 119_000 - Date.now());
    const waited = await waiting.saw('119 s pass', () => Date.now() >= admittedAt + 119_000);
    await waited.gauge('entries', 1);
    await waited.without('evict');
    await waited.without(upstream.calls());
    await waited.gauge('leases', 0);

    // No request is made in this window, so only the gateway's own timer can evict.
    const expiring = await run.mark();
    await run.clock.advance('2s');
    const evicted = await expiring.counted('evict{cause="ttl"}', 1);
    await expectEmpty(evicted);
    await evicted.gauge('leases', 0);

    await expectFreshTurn(question);
  });
  await expectTotals(cycles, { claims: 0, bills: 1, aborts: 1 });
});
