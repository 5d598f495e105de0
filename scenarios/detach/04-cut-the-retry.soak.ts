import { scenario } from 'soak-harness';
import { contentOf, GROWTH, PREFIX, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-4', { ...SUITE, title: 'abort during prefix replay', cycles: 3 }, async (run) => {
  const { gateway, ask, entries, detach, expectResume, expectEmpty, expectTotals } = await startRig(run);

  const cycles = await run.cycles(async (cycle) => {
    const question = ask(`question ${cycle}`);
    await detach(question);
    const [first] = await entries();

    // More text, but the turn is still running.
    question.turn.grow();
    const since = await run.mark();
    const cut = await gateway.call(question.request, { cutAfterWrite: GROWTH });
    run.equal(contentOf(cut), PREFIX + GROWTH, 'what the retry got before its cut');
    const redetached = await since.counted('re_detach', 1);
    await redetached.without('serve');
    await redetached.without('tokens_billed');
    await redetached.gauge('leases', 0);
    const [second] = await entries();
    run.equal(second?.expiresAt, first?.expiresAt, 'the expiry after a re-detach');
    run.equal(second?.bytes, Buffer.byteLength(PREFIX + GROWTH), 'the size of the snapshot');

    await expectEmpty(await expectResume(question));
  });
  await expectTotals(cycles, { claims: 2, bills: 1, aborts: 2 });

  // A cut inside the replay itself loses nothing.
  const question = ask('cut inside the replay');
  await detach(question);
  const since = await run.mark();
  await gateway.call(question.request, { cutInsideWrite: PREFIX, atByte: 90 });
  const redetached = await since.counted('re_detach', 1);
  await redetached.gauge('bytes', Buffer.byteLength(PREFIX));
  await redetached.without('tokens_billed');
  await expectEmpty(await expectResume(question));
});
