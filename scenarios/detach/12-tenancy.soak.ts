import { scenario } from 'soak-harness';
import { chatRequest, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-12', { ...SUITE, title: "one caller cannot claim another's turn" }, async (run) => {
  const { ask, detach, expectFreshTurn, expectResume, expectEmpty } = await startRig(run);

  await run.cycles(async (cycle) => {
    const text = `question ${cycle}`;
    const alices = ask(text, { caller: 'alice' });
    await detach(alices);

    const bobs = await expectFreshTurn({ ...alices, request: chatRequest(text, 'bob') });
    await bobs.without('claim{result="ok"}');
    await bobs.gauge('entries', 1);

    await expectEmpty(await expectResume(alices));
  });
});
