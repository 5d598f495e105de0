// Node handles a signal only between turns, so a long computation must take breaks to be interrupted.
import { realTime } from './real-time.ts';
import { abandoned } from './waiter.ts';

const TURN_EVERY_MS = 50;

/** Await the function at each step. It rejects once the run has been told to end. */
export function turnGiver(signal?: AbortSignal): () => Promise<void> | undefined {
  let turnAt = realTime.now();
  const giveTurn = async (): Promise<void> => {
    await realTime.nextTurn();
    if (signal?.aborted) throw abandoned();
    turnAt = realTime.now();
  };
  return () => (realTime.now() - turnAt < TURN_EVERY_MS ? undefined : giveTurn());
}
