import { scenario } from 'soak-harness';
import { contentOf, startRig, SUITE } from './rig.ts';

export default scenario('SOAK-15', { ...SUITE, title: 'a replay passes the path filter' }, async (run) => {
  const { gateway, ask } = await startRig(run);

  await run.cycles(async (cycle) => {
    const { request, turn } = ask(`question ${cycle}`);
    // The cut falls inside the second path.
    turn.text = 'See /srv/workspaces/w1/a.txt and /srv/work';
    const since = await run.mark();
    await gateway.call(request, { cutAfterWrite: 'a.txt' });
    await since.counted('admit', 1);

    turn.text += 'spaces/w1/b.txt';
    turn.finish();
    const reply = await gateway.call(request);
    await since.counted('serve', 1);
    run.equal(contentOf(reply), 'See <workspace>/a.txt and <workspace>/b.txt', 'the resumed answer');
  });
});
