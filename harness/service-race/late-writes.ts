// A write that a timer makes long after the reply is in no order, so a pass would say nothing of it.
import { findingOf, type Finding } from '../../assertions/verdict.ts';
import { groupBy } from '../../basics/group-by.ts';
import { shorten } from '../../basics/text.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import type { Sighting } from '../stores/self-made.ts';
import type { Bench } from './bench.ts';
import type { Runner } from './runner.ts';

const LOOK_AHEAD_MS = 60_000;
/** One timer may only set the next. */
const MOST_ROUNDS = 12;

export async function findingOfLateWrites(runner: Runner): Promise<Finding | undefined> {
  const { stores, settings } = runner.settings.service;
  if (stores.length === 0) return undefined;
  let lack: string;
  try {
    const late = await lateWrites(runner);
    if (late.length === 0) return undefined;
    lack = `none had ${late.map((shape) => shorten(shape, 100)).join(' or ')}, which a timer sends over ${formatDuration(settings.graceMs)} after the reply; raise --grace above that timer or, if it does not matter, --ignore what it writes`;
  } catch (error) {
    const { unfinished, message } = findingOf(error, 'error');
    if (unfinished) throw error;
    lack = `a write that comes late would not have been seen; turn off, for the test, the timer that the subject cannot outlive. When those due within ${formatDuration(LOOK_AHEAD_MS)} were fired early, ${message}`;
  }
  return { verdict: 'vacuous', message: `no order broke serial, but ${lack}` };
}

/** The shapes of what the timers write whenever there have been requests, and not on a subject that has had none. */
async function lateWrites(runner: Runner): Promise<string[]> {
  const isWrite = ({ isRead, footprint }: Sighting): boolean =>
    isRead === false && !footprint?.()?.writes.every((name) => runner.comparison.ignores(name));
  const byShape = (all: Sighting[]): Map<string, Sighting[]> => groupBy(all.filter(isWrite), ({ shape }) => shape);
  const first = byShape(await runner.onUsedBench(fireTimers));
  if (first.size === 0) return [];
  // What is due at a time of day does not come again.
  const again = byShape(await runner.onUsedBench(fireTimers));
  const idle = byShape(await runner.onNewBench(fireTimers));
  // A poll repeats. What is sent once after the start excuses only itself.
  return [...again].flatMap(([shape, { length }]) =>
    first.has(shape) && (idle.get(shape)?.length ?? 0) < Math.min(2, length) ? shape : [],
  );
}

/** Fires the subject's timers early, and gives what it sends meanwhile, apart from the known background. */
async function fireTimers(bench: Bench): Promise<Sighting[]> {
  const { services, sightings } = bench;
  const sent: Sighting[][] = [];
  sightings.take();
  while (sent.length < MOST_ROUNDS) {
    const fired = await services.agents.askAll('fireEach', LOOK_AHEAD_MS);
    await services.windows.quiet.reach({ occasion: 'step' });
    sent.push(sightings.take());
    if (fired.every(({ answer }) => answer === 0)) break;
  }
  await bench.awaitDeaths();
  return sent.flat().filter((each) => !sightings.background.includes(each));
}
