// How a fault tells a sweep to try it. A variant that a protocol cannot carry is left out, so few say where they apply.

/** What a healthy exchange showed of the calls to one route. */
export interface RouteTraits {
  isRpc: boolean;
  isHttp2: boolean;
  isWebSocket: boolean;
  /** Whether its messages are delimited, so that an error or a further message can follow one. */
  isFramed: boolean;
  /** Whether its messages go out as one at the end, as in a chat answer that does not stream. */
  isJoined: boolean;
  /** Whether its format marks the end of a whole answer, as a chat stream does. */
  hasFinish: boolean;
  messages: number;
  /** The size of its largest message. */
  largestBytes: number;
}

export interface SweepVariant {
  /** Its part of a case's id. */
  name: string;
  /** Completes "the upstream …". */
  does: string;
  /** As a script writes them. */
  steps: object[];
  /** Steps that go before the first message, wherever the fault is. */
  prelude?: object[];
  /** Steps that follow the end of the response. */
  epilogue?: object[];
  /** The upstream goes down for this long before the request is made, so no call need reach it. */
  downMs?: number;
  /** By default, everywhere but between calls. */
  where?: 'start' | 'idle-too' | 'after-head' | 'after-data';
  /** Where the default set tries it. Without this, only --full does. */
  byDefault?: readonly Sample[];
  /** Lower ranks are simpler, and are tried first. Without one it comes last. */
  rank?: number;
  /** The default set tries it on every route that a request uses, not only on the main one. */
  isForEveryRoute?: boolean;
  /** No correct client could tell that the answer was spoilt, so `honest` is not asked. */
  isUndetectable?: boolean;
  /** Only the format's missing finish gives it away, so a reply that lacks its own finish too is honest. */
  lacksFinish?: 'all' | 'but-last-event';
  /** The upstream says that it has not acted on the request, so that may be sent again. */
  isUnprocessed?: boolean;
  /** It asks the caller to stay away for this long. */
  retryAfterMs?: number;
  /** The stream was accepted, and must finish. */
  isGraceful?: boolean;
  /** It cannot touch another call. */
  isIsolated?: boolean;
  /** How long to wait for a silent upstream is the owner's choice, so it is tried only with a deadline. */
  needsDeadline?: boolean;
}

/** A position, or the middle one with a variation. `retried` is the start, on every attempt, and `repeated-start` the start, many times. */
export type Sample =
  | 'every'
  | 'start'
  | 'middle'
  | 'last'
  | 'idle'
  | 'retried'
  | 'always'
  | 'abrupt'
  | 'overlap'
  | 'second'
  | 'compressed'
  | 'repeated'
  | 'repeated-start';

/** For a fault with codes: the samples of those that some client maps, retries or logs in a way of its own. */
export type SamplesByCode = Record<string, Sample[]>;

export const BRIEF_PAUSE = { delay: 20 };
export const THEN_CLOSE = [BRIEF_PAUSE, { close: true }];
