import { scenario } from 'soak-harness';
import { PREFIX, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-14', { ...SUITE, title: 'a shutdown is not a lost client' }, async (run) => {
  await run.cycles(async () => {
    const { gateway, ask } = await startRig(run);
    const since = await run.mark();
    const call = gateway.start(ask('question').request);
    await call.received(PREFIX);
    const running = await since.peaked('leases', 1);

    await gateway.shutdown();
    run.match((await call.reply()).text, 'shutting down', 'the reply');
    await running.without('admit');
    await running.without('client_aborts');
    await running.without('bills');
    await running.counted('refuse{reason="shutdown"}', 1);
    await running.gauge('leases', 0);
  });
});
