import { scenario } from 'soak-harness';
import { expectPaused, launchAgainst, optionsOf } from './rig.ts';

const known = {
  reason: 'it waits for the response, and never sends launch',
  symptom: /initialization did not complete within 30s/,
};

export default scenario('DAP-3', optionsOf('a launch recovers from a lost initialize response', known), async (run) => {
  await run.cycles(async () => {
    const outcome = await launchAgainst(run, { initialize: { sendEvent: 'initialized', dropResponse: true } });
    await expectPaused(run, outcome);
    run.match(outcome.log, /^(?=.*warn)(?=.*initialize)/im, 'the log');
  });
});
