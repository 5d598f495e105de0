import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-7', { ...SUITE, title: "an account's removal and a drain evict" }, async (run) => {
  const { gateway, ask, admin, entries, detach, expectFreshTurn, expectEmpty, expectTotals } = await startRig(run);

  const cycles = await run.cycles(async (cycle) => {
    const orphan = ask(`removed account ${cycle}`);
    const admitted = await detach(orphan);
    const owner = (await entries())[0]?.account;
    await admin(`DELETE /admin/accounts/${owner}`);
    await expectEmpty(await admitted.counted('evict{cause="account_removed"}', 1));
    await (await expectFreshTurn(orphan)).without(`tokens_billed{account="${owner}"}`);
    await admin(`PUT /admin/accounts/${owner}`);

    const drained = ask(`drained ${cycle}`);
    const admittedAgain = await detach(drained);
    await admin('POST /admin/drain');
    const evicted = await admittedAgain.counted('evict{cause="drain"}', 1);
    await expectEmpty(evicted);
    await evicted.gauge('draining', 1);

    const sent = await expectFreshTurn(drained);
    await admin('DELETE /admin/drain');
    await sent.gauge('draining', 0);
  });
  await expectTotals(cycles, { claims: 0, bills: 2, aborts: 2 });

  // A cut during a drain is refused, and one after it is admitted again.
  const since = await run.mark();
  await admin('POST /admin/drain');
  await gateway.call(ask('cut during the drain').request, { cutAfterWrite: PREFIX });
  const refused = await since.counted('refuse{reason="drain"}', 1);
  await refused.without('admit');
  await expectEmpty(refused);
  await admin('DELETE /admin/drain');
  await detach(ask('cut after the drain'));
});
