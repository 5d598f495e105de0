// What was recorded of one case. It is all that an invariant sees.
import type { SweepVariant } from '../../upstreams/engine/sweep-variant.ts';
import type { Item } from '../stores/data/item.ts';
import type { Reading } from './replies/answer.ts';
import type { SweepCase } from './cases/case.ts';

/** Well above any retry policy that ends. Beyond it, the sweep stops waiting. */
export const MOST_ATTEMPTS = 20;

export interface Facts {
  sweepCase: SweepCase;
  /** Absent where the client leaves. */
  fault: SweepVariant | undefined;
  /** How long the subject had to react. */
  graceMs: number;
  /** Set if the case did not happen as planned, and so shows nothing. */
  missed?: string;
  /** How many requests the client has made. */
  requests: number;
  /** How many upstream calls or connections the disrupted request caused. */
  attempts: number;
  /** Whether the upstream's call closed. It is set only if the client left one that would not end by itself. */
  hasCancelled?: boolean;
  /** Whether the call for the answer closed, if the subject made it only after the client had left. */
  hasCancelledLateCall?: boolean;
  /** Whether it closed once the subject's own timeout had ended the request. */
  hasCancelledOnTimeout?: boolean;
  /** Of the request that met the fault, and of the one that overlapped the case. A client that left has none. */
  replies: Reply[];
  recoveries: Recovery[];
  /** Set if no attempt at the failing route got its whole answer. `calledNext` wait for that in a healthy exchange. */
  withheld?: { from: string; calledNext: string[] };
  /** For each healthy answer that came in an untidy shape, what was wrong with its reply. */
  flaws: ({ words: string; isHang: boolean } | false)[];
  /** The subject's open files and sockets before a case was repeated, and once they had had the time to close. */
  descriptors?: { before: number; after: number; turns: number; isLevelling: boolean };
  /** The turn of a repeated case from which the subject no longer called its upstream. */
  stoppedAtTurn?: number;
  /** The first message that the client did not get while the upstream waited, from 1, or 0 if it got each. */
  lateMessage?: number;
  /** How much the subject took from its upstream for a client that had stopped reading. */
  unread?: { bytes: number; hasStopped: boolean };
  /** The call that met the fault, and the same call when it came again. */
  resent?: { method: string; keys: [first: string | undefined, second: string | undefined] | undefined };
  /** How long after the upstream's answer the next attempt came. */
  retriedAfterMs?: number;
  /** What the stores held after the request that met the fault, and then how that compares. */
  stored?: { changes: Item[]; wasSuccess: boolean; as?: 'before' | 'after' | 'neither'; difference?: string };
  /** The connection that was still in a transaction once the request had ended, by its last command. */
  openTransaction?: string | false;
  /** The locks that its connections kept at the stores, beyond those that it keeps when healthy. */
  locks?: { before: number; after?: string[] };
  shutdown?: { reading: Reading; hasExited: boolean; waitedMs: number };
  /** Whether the subject still holds a call or connections that are of no more use. */
  hasLeftOpen?: boolean;
  /** How many requests it served at once before and after the case, if they were counted. */
  slots?: { before: number; after: number } | 'unlimited';
  /** Whether the subject's case before this one was an upstream's fault. */
  followsFault: boolean;
  /** Each as it stood once it had had the grace to come to rest. */
  gauges: (GaugeReading & { when: string })[];
  counts: { name: string; rise: number; requests: number }[];
  /** Why the gauges or counters could not be read, if they could not. */
  unreadable?: string;
  /** The stores to which its subject has sent a command, in this case or before. */
  usedStores?: ReadonlySet<string>;
  /** How the subject's process ended, if it did. */
  death?: string;
  notes: string[];
}

export interface GaugeReading {
  name: string;
  value: number;
  rest: number;
}

export interface Reply {
  who: 'the client' | 'the other request';
  text: string;
  reading: Reading;
  /** Whether it lacks the finish that a whole reply has, as the upstream's answer did. */
  lacksFinish?: boolean;
  waitedMs: number;
  /** The upstream attempts by then. */
  attempts: number;
}

/** Healthy requests, made one after another until one got the whole answer or the time was up. */
export interface Recovery {
  when: string;
  patienceMs: number;
  readings: Reading[];
  /** Whether the last of them reached the route at which the case happened. */
  hasReached: boolean;
}

/** The default export of a file in invariants/ or policies/. */
export interface InvariantRule {
  /** One entry for each check that the facts allow: what was wrong, or false if it held. */
  judge(facts: Facts): (string | false)[];
  /** A subject that has died breaks it as a matter of course, so then it is not reported. */
  needsLiveSubject?: boolean;
  /** It is about the upstream's answer or attempts, so a store's fault does not put it to the test. */
  isOfUpstream?: boolean;
}
