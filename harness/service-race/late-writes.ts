// A write that a timer makes long after the reply is in no order, so a pass would say nothing of it.
import { findingOf, type Finding } from '../../assertions/verdict.ts';
import { shorten } from '../../basics/text.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import type { Sighting } from '../stores/self-made.ts';
import type { Bench } from './bench.ts';
import type { RunPlan } from './one-run.ts';
import type { Runner } from './runner.ts';

const LOOK_AHEAD_MS = 60_000;
/** One timer may only set the next. */
const ROUNDS = 2;

export async function findingOfLateWrites(runner: Runner): Promise<Finding | undefined> {
  const { stores, settings } = runner.settings.service;
  if (stores.length === 0) return undefined;
  let lack: string;
  try {
    const late = await runner.onBench((bench, run) => lateWrites(bench, run, runner));
    if (late.length === 0) return undefined;
    lack = `none had ${late.map((shape) => shorten(shape, 100)).join(' or ')}, which a timer sends over ${formatDuration(settings.graceMs)} after the reply; raise --grace above that timer or, if it does not matter, --ignore what it writes`;
  } catch (error) {
    const { unfinished, message } = findingOf(error, 'error');
    if (unfinished) throw error;
    lack = `a write that comes late would not have been seen; turn off, for the test, the timer that the subject cannot outlive. When those due within ${formatDuration(LOOK_AHEAD_MS)} were fired early, ${message}`;
  }
  return { verdict: 'vacuous', message: `no order broke serial, but ${lack}` };
}

/** Plays the actors one at a time, and gives the shapes of the writes that come only once the timers are fired. */
async function lateWrites(bench: Bench, run: (plan: RunPlan) => Promise<unknown>, runner: Runner): Promise<string[]> {
  // What earlier runs and the start have left waiting goes first.
  await fireTimers(bench);
  await run({ actors: runner.settings.actors });
  const first = await fireTimers(bench);
  // A slow poll comes again.
  const polls = new Set(first.length > 0 ? (await fireTimers(bench, 3 * ROUNDS)).map(({ shape }) => shape) : []);
  const isLateWrite = (each: Sighting): boolean =>
    each.isRead === false &&
    !polls.has(each.shape) &&
    !bench.sightings.background.includes(each) &&
    !each.footprint?.()?.writes.every((name) => runner.comparison.ignores(name));
  return [...new Set(first.filter(isLateWrite).map(({ shape }) => shape))];
}

/** Fires the subject's timers early, and gives what it sends meanwhile. */
async function fireTimers(bench: Bench, rounds = ROUNDS): Promise<Sighting[]> {
  const { services, sightings } = bench;
  sightings.take();
  for (let round = 0; round < rounds; round++) {
    await services.agents.askAll('fireEach', LOOK_AHEAD_MS);
    await services.windows.quiet.reach({ occasion: 'step' });
  }
  await bench.awaitDeaths();
  return sightings.take();
}
