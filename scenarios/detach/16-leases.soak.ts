import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

const title = 'the lease returns after a busy claim, an expired one and a timeout';

export default scenario('SOAK-16', { ...SUITE, title }, async (run) => {
  const { gateway, upstream, ask, detach, expectEmpty } = await startRig(run, { deadlineMs: 30_000, pollMs: 60_000 });
  const steps = upstream.hold('steps');

  await run.cycles(async (cycle) => {
    const question = ask(`question ${cycle}`);
    await detach(question);

    const claiming = await run.mark();
    const claimant = gateway.start(question.request);
    await claimant.received(PREFIX);
    run.match((await gateway.call('GET /metrics')).text, /^gateway_leases 1$/m, 'the leases of one resume');
    await gateway.call(question.request, { cutAfterWrite: PREFIX });
    const busy = await claiming.counted('claim{result="busy"}', 1);
    await busy.counted('refuse{reason="duplicate"}', 1);

    await run.clock.advance('30s');
    run.match((await claimant.reply()).text, 'passed its deadline', "the claimant's reply");
    await busy.counted('evict{cause="deadline"}', 1);
    await busy.without('bills');
    await busy.gauge('leases', 0);
    await expectEmpty(busy);

    // The first account times out, and so does the one that it fails over to.
    run.allowLog(/timed out/);
    const waiting = await run.mark();
    steps.close();
    const stuck = gateway.start(ask(`unanswered ${cycle}`).request);
    const conversationAtHold = (): unknown =>
      steps.parked === 1 && upstream.recent('ReadSteps').at(-1)?.message.conversation;
    await steps.reached();
    const first = conversationAtHold();
    await run.clock.advance('10s');
    await run.until('the second attempt', () => ![false, first].includes(conversationAtHold()));
    await run.clock.advance('10s');
    run.equal((await stuck.reply()).status, 502, 'the status after two timeouts');
    const timedOut = await waiting.counted(upstream.cancelled('ReadSteps'), 2);
    steps.open();
    await timedOut.without('bills');
    await timedOut.gauge('leases', 0);
  });
});
