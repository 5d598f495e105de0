import { scenario } from 'soak-harness';
import type { HoldName } from './agent.ts';
import { RACES, startDetached } from './race-rig.ts';
import { startFake } from './rig.ts';

export default scenario('RACE-1', { ...RACES, title: 'two or three identical retries' }, async (run) => {
  const fake = await startFake(run, ['status', 'steps', 'usage']);

  const race = (name: string, retries: number, holds: HoldName[]): Promise<void> =>
    run.race(
      name,
      async (order) => {
        const { gateway, question, control, expectSound, expectWhole, expectEmpty } = await startDetached(run, fake);
        // The retries are alike, so only one order of their starts is tried.
        const actions = Array.from(
          { length: retries },
          (_, index) =>
            [
              `retry${index + 1}`,
              { after: index === 0 ? undefined : `retry${index}`, run: () => gateway.call(question.request) },
            ] as const,
        );
        const replies = Object.values(
          await order.play({
            actions: Object.fromEntries(actions),
            holds: holds.map((hold) => fake.upstream.hold(hold)),
          }),
        );

        await expectSound(replies);
        for (const reply of replies) if (reply) expectWhole(reply);
        await control.counted('serve', 1);
        await control.counted('claim{result="ok"}', 1);
        await control.counted('bills', retries);
        await expectEmpty(control);
        const busy = await control.read('claim{result="busy"}');
        order.sometimes('every other claim was busy', busy === retries - 1);
        order.sometimes('no claim was busy', busy === 0);
      },
      { orders: 300 },
    );

  await race('two retries', 2, ['status', 'steps', 'usage']);
  await race('three retries', 3, ['steps', 'usage']);
});
