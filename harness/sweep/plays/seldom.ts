import { realTime } from '../../../basics/time/real-time.ts';
import type { Stage } from '../stage.ts';

const LOOK_EVERY_MS = 25;
/** A look that runs `lsof` takes far longer, and must leave the other cases most of the time. */
const REST_FOR_A_LOOK = 8;

/** As `stage.eventually`, for a condition that reads much of /proc, which would keep other cases from their turn. */
export async function eventuallySeldom(stage: Stage, ms: number, condition: () => boolean): Promise<boolean> {
  let [hasHeld, nextLookAt] = [false, 0];
  await stage.eventually(ms, () => {
    const beganAt = realTime.now();
    if (beganAt < nextLookAt) return hasHeld;
    hasHeld = condition();
    const endedAt = realTime.now();
    nextLookAt = endedAt + Math.max(LOOK_EVERY_MS, REST_FOR_A_LOOK * (endedAt - beganAt));
    return hasHeld;
  });
  return hasHeld || condition();
}
