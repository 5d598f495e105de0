import { PassThrough } from 'node:stream';
import t from 'tap';
import { INVARIANTS } from '../../harness/explore/sweep/settings.ts';
import { BRISK, ends, play } from '../support/play.ts';

t.test('a gauge that rises after its last window fails', async (t) => {
  const playing = play(BRISK, async (run) => {
    const stats = { slots: 0 };
    run.counters(stats);
    await run.cycles(async () => (await (await run.mark()).saw('it ran', () => true)).gauge('slots', 0));
    stats.slots++;
  });
  await ends(t, 'fail', /slots rose after the last window/, playing);
});

t.test('a fault of computed steps that never strikes is vacuous', async (t) => {
  const playing = play(BRISK, async (run) => {
    const steps = () => [{ send: 'a' }, { reset: true, when: { call: 5 } }] as never;
    run.equal(await (await fetch((await run.upstream({ routes: [{ match: '*', steps }] })).url)).text(), 'a');
  });
  await ends(t, 'vacuous', /never resets/, playing);
});

t.test('a sweep excuses no earlier error in the log, and needs an invariant', async (t) => {
  const sweeping = (before, allow) =>
    play(BRISK, async (run) => {
      before(run);
      await run.sweep({ upstream: 'http1', request: 'GET /', allow, start: () => run.serve(() => {}) });
    });
  await ends(
    t,
    'fail',
    /warning or error/,
    sweeping((run) => run.logs(logWith('ERROR at boot')), []),
  );
  await ends(
    t,
    'vacuous',
    /every invariant is allowed/,
    sweeping(() => {}, INVARIANTS),
  );
});

function logWith(line: string) {
  const stream = new PassThrough();
  queueMicrotask(() => stream.emit('data', `${line}\n`));
  return stream;
}
