import { scenario } from 'soak-harness';
import { launchAgainst, optionsOf } from './rig.ts';

const known = { reason: 'it reports only that its proxy exited', symptom: /Proxy exited during initialization/ };

export default scenario(
  'DAP-5',
  optionsOf('an adapter that never accepts is said to have started', known),
  async (run) => {
    await run.cycles(async () => {
      const { result, adapter, adapterPid, since } = await launchAgainst(run, { neverAccept: true });
      const started = await since.saw('the adapter is started', () => adapterPid !== undefined);
      await started.without(adapter.calls());
      run.match(result, /(started|spawned).*(never|not) (connect|accept)/i, 'the failure');
    });
  },
);
