import { scenario } from 'soak-harness';
import { startFake, startRig, SUITE } from './rig.ts';

const title = 'a client that leaves early costs nothing, and one that leaves late still pays';

export default scenario('SOAK-17', { ...SUITE, title }, async (run) => {
  const { gateway, upstream, ask } = await startRig(run, {}, await startFake(run, ['steps', 'usage']));

  /** Cuts the client while the gateway waits at this hold. */
  const cutAt = async (name: string, question: string): Promise<void> => {
    const { request, turn } = ask(question);
    const hold = upstream.hold(name);
    turn.finish();
    hold.close();
    const call = gateway.start(request);
    await hold.reached();
    await call.cut();
    hold.open();
  };

  await run.cycles(async (cycle) => {
    const early = await run.mark();
    await cutAt('steps', `before any content ${cycle}`);
    const left = await early.counted('client_aborts', 1);
    await left.without(/failing over/);
    await left.counted(upstream.calls('StartConversation'), 1);
    await left.without('bills');
    await left.gauge('leases', 0);

    const late = await run.mark();
    await cutAt('usage', `after the last content ${cycle}`);
    const billed = await late.counted('tokens_billed', 330);
    await billed.without('admit');
    await billed.gauge('leases', 0);
  });
});
