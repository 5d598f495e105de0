// The subject's open files and sockets do not grow with the repeats of a case, and it leaves no transaction open
// and no lock taken.
import { shorten } from '../../../basics/text.ts';
import type { InvariantRule } from '../facts.ts';

export default {
  needsLiveSubject: true,
  judge({ descriptors, openTransaction, locks }) {
    const ofStore = [
      openTransaction && `it left a transaction open, with its locks, after ${openTransaction}`,
      locks?.after &&
        locks.after.length > locks.before &&
        `it kept ${shorten(locks.after.join(', '), 120)} once the request had ended, so another connection that asks for that would wait`,
    ].filter((answer) => answer !== undefined);
    if (!descriptors) return ofStore;
    const { before, after, turns, isLevelling } = descriptors;
    return [
      ...ofStore,
      !isLevelling &&
        `its open files and sockets grew from ${before} to ${after} over ${turns} repeats, and were still growing`,
    ];
  },
} satisfies InvariantRule;
