// Plays a case many times on one subject, and watches its open files and sockets.
import { realTime } from '../../../basics/time/real-time.ts';
import { UNCOUNTED } from '../../process/proc.ts';
import type { Stage } from '../stage.ts';
import { eventuallySeldom } from './seldom.ts';

/** It uses up a pool of 16. A slow subject gets fewer, but not fewer than the least. */
export const TURNS = 20;
const LEAST_TURNS = 10;
/** A pool of kept connections that is no larger than this is seen to level off. */
const MOST_TURNS = 160;

/** `play` gives how many turns it has played. `isSound` says whether it is worth going on. `onGrowth` hears of a rise. */
export async function repeat(
  stage: Stage,
  play: (turn: number) => Promise<number>,
  isSound: () => boolean,
  onGrowth?: () => void,
): Promise<void> {
  const { facts, testbed, graceMs } = stage;
  const startedAt = realTime.now();
  let turns = 0;
  /** Resolves to whether the subject met them all. */
  const playBatch = async (): Promise<boolean> => {
    const [first, beganAt] = [turns, realTime.now()];
    let servedAt = beganAt;
    while (turns - first < (realTime.now() - beganAt < 3 * graceMs ? TURNS : LEAST_TURNS)) {
      const played = await play(turns);
      stage.upstreams.heal();
      testbed.trail.addCase(stage.upstreams.calls, stage.struck);
      // No wait takes any time once it has died, so another try would spin.
      if (testbed.death()) return false;
      // A limit of rate lets the next one through soon.
      const mayServeSoon = facts.missed && turns > 0 && realTime.now() - servedAt < graceMs;
      if (mayServeSoon)
        await stage.pause(graceMs / 10).then(() => Object.assign(facts, { missed: undefined, replies: [] }));
      else if (facts.missed || !isSound()) return false;
      else [turns, servedAt] = [turns + played, realTime.now()];
      facts.replies = facts.replies.filter(({ reading }) => reading.kind !== 'whole').slice(-1);
      stage.startOver();
    }
    return true;
  };
  const count = (): number => {
    const descriptors = testbed.countDescriptors();
    if (descriptors === undefined && !stage.settings.allow.includes('release'))
      facts.unreadable ??= `a leak would not show, since the subject's ${UNCOUNTED}, or --allow release`;
    return descriptors ?? NaN;
  };
  const fallsBelow = (ms: number, limit: number): Promise<boolean> =>
    eventuallySeldom(stage, ms, () => !(count() >= limit));

  const before = count();
  for (let [level, turnsAtLevel] = [before, 0]; ; [level, turnsAtLevel] = [count(), turns]) {
    const isWhole = await playBatch();
    if (Number.isNaN(before) || (!isWhole && (turnsAtLevel === 0 || turns - turnsAtLevel < LEAST_TURNS))) break;
    // A leak on one turn in four still shows.
    let isLevelling = await fallsBelow(graceMs / 8, level + (turns - turnsAtLevel) / 4);
    if (!isLevelling) onGrowth?.();
    if (
      !isLevelling &&
      isWhole &&
      (turnsAtLevel === 0 || (turns < MOST_TURNS && realTime.now() - startedAt < 10 * graceMs))
    )
      continue;
    // They may close when they have been idle for a while.
    isLevelling ||= await fallsBelow(3 * graceMs, (before + count()) / 2);
    facts.descriptors = { before, after: count(), turns, isLevelling };
    break;
  }
  // A subject that has stopped serving is for the healthy request to judge.
  if (!facts.missed || turns === 0) return;
  Object.assign(facts, { missed: undefined, replies: [], stoppedAtTurn: turns + 1 });
  if (!facts.descriptors)
    facts.notes.push('the subject stopped serving before the repeats were over, so its open files were not judged');
}
