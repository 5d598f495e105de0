// The repeats of a case, on a model of a subject that refuses its second turn.
import t from 'tap';
import { repeat, TURNS } from '../../../harness/sweep/plays/repeat.ts';

async function playsOn(hasDied: boolean) {
  let plays = 0;
  const facts = { replies: [], notes: [] };
  const stage = {
    facts,
    graceMs: 60_000,
    settings: { allow: [] },
    testbed: {
      death: () => (hasDied && plays > 1 ? 'exit code 1' : undefined),
      countDescriptors() {},
      trail: { addCase() {} },
    },
    upstreams: { heal() {} },
    async pause() {},
    startOver() {},
  };
  const play = async () => {
    if (++plays > 2 * TURNS) throw new Error('it goes on and on');
    if (plays === 2 || stage.testbed.death()) Object.assign(facts, { missed: 'the upstream never got that far' });
    return 1;
  };
  await repeat(stage, play, () => true);
  return plays;
}

t.test('a refusal is tried again, unless the subject has died', async (t) => {
  t.equal(await playsOn(false), TURNS + 1);
  t.equal(await playsOn(true), 2);
});
