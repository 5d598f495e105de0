import { scenario } from 'soak-harness';
import { launchAgainst, optionsOf } from './rig.ts';

const known = {
  reason: 'it blames start-up, and names no stage',
  symptom: /initialization did not complete within 30s/,
};

export default scenario('DAP-4', optionsOf('a wedged launch names the stage that stalled', known), async (run) => {
  await run.cycles(async () => {
    const { result, adapter, adapterPid, logFolder, since } = await launchAgainst(run, {
      initialize: { sendEvent: 'initialized', delayMs: 34, dropResponse: true },
      launch: { dropResponse: true },
    });
    const asked = await since.counted(adapter.calls('initialize'), 1);
    run.match(result, /\blaunch\b/, 'the stalled stage in the failure');
    run.match(result, new RegExp(`\\b${adapterPid}\\b`), "the adapter's pid in the failure");
    run.match(result, /\binitialize/, 'the progress in the failure');
    run.match(result, logFolder, "the log's path in the failure");
    await asked.counted(adapter.calls('launch'), 1);
  });
});
