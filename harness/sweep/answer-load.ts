// One thread plays every upstream and every client. Many long answers at once would slow each of them so much that a
// sound subject would seem to hang, and the sweep would be no quicker.
import type { Baseline } from './learning/baseline.ts';

const MESSAGES_AT_ONCE = 15_000;
/** They cost about as much as one message. */
const BYTES_A_MESSAGE = 200;
/** One can go on while the other waits. */
const LEAST_JOBS = 2;

/** How many cases may be played side by side, going by the size of a healthy request's answers. */
export function mostJobsFor({ targets, reply }: Pick<Baseline, 'targets' | 'reply'>): number {
  const messages = targets.reduce((sum, each) => sum + each.messages * each.calls, reply.length / BYTES_A_MESSAGE);
  return Math.max(LEAST_JOBS, Math.floor(MESSAGES_AT_ONCE / messages));
}
