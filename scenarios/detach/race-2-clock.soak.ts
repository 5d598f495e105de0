import { scenario, type Reply } from 'soak-harness';
import { RACES, startDetached } from './race-rig.ts';
import { startFake } from './rig.ts';

const title = "a claim against the TTL and the request's deadline";

export default scenario('RACE-2', { ...RACES, title, clock: 'virtual-only' }, async (run) => {
  const fake = await startFake(run, ['steps', 'usage']);

  await run.race(
    'claim and clock',
    async (order) => {
      const { gateway, upstream, question, control, expectSound, expectEmpty } = await startDetached(run, fake);
      const passed = new Set<string>();
      let isInTime = false;
      const retry = (): Promise<Reply> => gateway.call(question.request);
      const pass = (limit: string, duration: string): Promise<void> => {
        passed.add(limit);
        return run.clock.advance(duration);
      };
      const { first, second } = await order.play({
        actions: {
          first: () => {
            isInTime = !passed.has('ttl');
            return retry();
          },
          second: { after: 'first', run: retry },
          ttl: () => pass('ttl', '121s'),
          deadline: { after: 'ttl', run: () => pass('deadline', '80s') },
        },
        holds: [upstream.hold('steps'), upstream.hold('usage')],
      });

      await expectSound([first, second]);
      await expectEmpty(control);
      // The TTL bounds claiming only. A claim ends in a serve, or at the deadline.
      const [served, overdue] = [await control.read('serve'), await control.read('evict{cause="deadline"}')];
      await control.counted('claim{result="ok"}', Number(isInTime));
      await control.counted('evict{cause="ttl"}', Number(!isInTime));
      run.equal(served + overdue, Number(isInTime), 'the claims that were served or passed the deadline');
      if (overdue > 0) run.match(first.text, 'passed its deadline');
      order.sometimes('the entry expired before the retry', !isInTime);
      order.sometimes('a claim was served', served > 0);
      order.sometimes('a claim passed the deadline', overdue > 0);
    },
    { orders: 300 },
  );
});
