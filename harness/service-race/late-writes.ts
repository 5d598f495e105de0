// A write that a timer makes long after the reply is in no order, so a pass would say nothing of it.
import type { Comparison } from '../stores/data/outcome.ts';
import type { Sighting } from '../stores/self-made.ts';
import type { Bench } from './bench.ts';

const LOOK_AHEAD_MS = 60_000;

/** Moves the clock, and gives what the subject sends meanwhile. */
export async function skipAhead({ services, sightings }: Bench, ms = LOOK_AHEAD_MS): Promise<Sighting[]> {
  sightings.take();
  await services.clock.advance(ms);
  await services.windows.quiet.reach({ occasion: 'step' });
  return sightings.take();
}

/** Call once the requests have ended, on a bench that had skipped ahead before them. It gives the shapes. */
export async function writesAfterGrace(bench: Bench, comparison: Comparison): Promise<string[]> {
  const first = await skipAhead(bench);
  // A slow poll that came in that time comes again in this.
  const polls = new Set(first.length > 0 ? (await skipAhead(bench, 3 * LOOK_AHEAD_MS)).map(({ shape }) => shape) : []);
  const isLateWrite = (each: Sighting): boolean =>
    each.isRead === false &&
    !polls.has(each.shape) &&
    !bench.sightings.background.includes(each) &&
    !each.footprint?.()?.writes.every((name) => comparison.ignores(name));
  return [...new Set(first.filter(isLateWrite).map(({ shape }) => shape))];
}
