import { scenario } from 'soak-harness';
import { PREFIX, scriptOf, startFake, startRig, SUITE } from './rig.ts';

const [INSTANCES, CAPACITY, DETACHED] = [3, 2, 8];
const ROOM = INSTANCES * CAPACITY;

export default scenario('SOAK-8', { ...SUITE, title: 'detached turns starve no live request' }, async (run) => {
  const fake = await startFake(run);
  const instances = [fake.upstream];
  while (instances.length < INSTANCES) instances.push(await run.upstream(scriptOf(fake.agent)));
  const options = { instances: instances.map(({ address }) => address), capacity: CAPACITY };
  const { gateway, ask, expectWhole, expectEmpty, expectTotals } = await startRig(run, options, fake);

  const cycles = await run.cycles(async (cycle) => {
    const questions = (kind: string, length: number): ReturnType<typeof ask>[] =>
      Array.from({ length }, (_, index) => ask(`${kind} ${cycle}.${index}`, { caller: `caller-${index}` }));

    // More turns are detached than the instances have room for.
    const detached = questions('detached', DETACHED);
    const cutting = await run.mark();
    for (const { request } of detached) await gateway.call(request, { cutAfterWrite: PREFIX });
    const admitted = await cutting.counted('admit', DETACHED);
    await admitted.gauge('entries', DETACHED);
    await admitted.gauge('leases', 0);

    const filling = await run.mark();
    const live = questions('live', ROOM).map(({ request, turn }) => ({ turn, call: gateway.start(request) }));
    for (const { call } of live) await call.received(PREFIX);
    const full = await filling.peaked('leases', ROOM);
    for (const instance of instances) await full.counted(instance.calls('SendMessage'), CAPACITY);
    // This shows that the capacity binds, so the requests before it were not let in for want of a limit.
    run.equal((await gateway.call(ask(`one too many ${cycle}`).request)).status, 503, 'the status of one request more');
    for (const { turn, call } of live) {
      turn.grow();
      turn.finish();
      expectWhole(await call.reply());
    }
    await full.without('evict');
    await full.gauge('leases', 0);

    const resuming = await run.mark();
    for (const { request, turn } of detached) {
      turn.grow();
      turn.finish();
      expectWhole(await gateway.call(request));
    }
    const served = await resuming.counted('serve', DETACHED);
    await served.gauge('leases', 0);
    await expectEmpty(served);
  });
  await expectTotals(cycles, { claims: DETACHED, bills: ROOM + DETACHED, aborts: DETACHED });
});
