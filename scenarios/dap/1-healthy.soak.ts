import { scenario } from 'soak-harness';
import { expectPaused, launchAgainst, optionsOf } from './rig.ts';

export default scenario('DAP-1', optionsOf('a healthy adapter pauses at the breakpoint'), async (run) => {
  await run.cycles(async () => expectPaused(run, await launchAgainst(run, { '*': { respond: 'success' } })));
});
