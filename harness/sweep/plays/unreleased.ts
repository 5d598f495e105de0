// What a case has left open at the stores. The invariant `release` is judged by this.
import { keptLocks, openTransactions } from '../learning/store-locks.ts';
import type { Stage } from '../stage.ts';

/** Before the case. Each instance of a subject may keep a lock under an id of its own, so those are only counted. */
export async function countLocks({ testbed, baseline, facts }: Stage): Promise<void> {
  if (testbed.stores.members.length === 0) return;
  facts.locks = { before: (await keptLocks(testbed, { usual: baseline.stores.atRest.locks })).length };
}

/** Once its requests have ended, and before the next, which may get the same connection and tidy it up. */
export async function findUnreleased(stage: Stage): Promise<void> {
  const { testbed, facts, baseline } = stage;
  const { locks, sweepCase } = facts;
  const isUnended = facts.replies.some(({ reading }) => reading.kind === 'unended');
  if (!locks || facts.missed || isUnended || sweepCase.kind === 'shutdown') return;
  if (facts.openTransaction || (locks.after?.length ?? 0) > locks.before) return;
  const { atRest } = baseline.stores;
  const ms = stage.graceMs + baseline.lateMs;
  // After a store's fault, an open transaction may have failed, and then spoils the next request on its connection.
  const open = (): string | undefined =>
    openTransactions(testbed).findLast((shape) => sweepCase.kind === 'store' || !atRest.transactions.includes(shape));
  await stage.eventually(ms, () => open() === undefined);
  const transaction = open();
  const after = transaction ? undefined : await keptLocks(testbed, { usual: atRest.locks, ms, most: locks.before });
  // A subject that still waits for its upstream has not finished. Whether it should wait is for `cancel` to say.
  if (sweepCase.kind !== 'store' && stage.openCalls > 0) return;
  facts.openTransaction = transaction ?? false;
  locks.after = after;
}
