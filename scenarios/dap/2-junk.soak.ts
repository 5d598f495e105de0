import { scenario } from 'soak-harness';
import { expectPaused, launchAgainst, optionsOf } from './rig.ts';

const known = {
  reason: 'its decoder loses the frame after junk, and it blames start-up',
  symptom: /initialization did not complete within 30s/,
};

export default scenario('DAP-2', optionsOf('the decoder resyncs after junk', known), async (run) => {
  await run.cycles(async () => expectPaused(run, await launchAgainst(run, { initialize: { junkBefore: 'JUNK' } })));
});
