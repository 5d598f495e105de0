// A write that a timer makes long after the reply is in no order, so a pass would say nothing of it.
import type { Comparison } from '../stores/data/outcome.ts';
import type { Sighting } from '../stores/self-made.ts';
import type { Bench } from './bench.ts';

const LOOK_AHEAD_MS = 60_000;
/** One timer may only set the next. */
const ROUNDS = 2;

/** Fires the subject's timers early, and gives what it sends meanwhile. */
export async function fireTimers({ services, sightings }: Bench, rounds = ROUNDS): Promise<Sighting[]> {
  sightings.take();
  for (let round = 0; round < rounds; round++) {
    await services.agents.askAll('fireEach', LOOK_AHEAD_MS);
    await services.windows.quiet.reach({ occasion: 'step' });
  }
  return sightings.take();
}

/** Call once the requests have ended, on a bench whose timers were fired before them. It gives the shapes. */
export async function writesAfterGrace(bench: Bench, comparison: Comparison): Promise<string[]> {
  const first = await fireTimers(bench);
  // A slow poll comes again.
  const polls = new Set(first.length > 0 ? (await fireTimers(bench, 3 * ROUNDS)).map(({ shape }) => shape) : []);
  const isLateWrite = (each: Sighting): boolean =>
    each.isRead === false &&
    !polls.has(each.shape) &&
    !bench.sightings.background.includes(each) &&
    !each.footprint?.()?.writes.every((name) => comparison.ignores(name));
  return [...new Set(first.filter(isLateWrite).map(({ shape }) => shape))];
}
