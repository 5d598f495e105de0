// Everything that can happen on a timeline, as data. Reporters make the words.

export type Happening =
  // The scenario.
  | { kind: 'cycle'; first: number; last: number }
  | { kind: 'case'; story: string }
  | { kind: 'order'; race: string }
  | { kind: 'step'; number: number; move: string }
  | { kind: 'mark' }
  | { kind: 'invariant'; name: string }
  | { kind: 'watch'; subject: string; ms: number }
  | { kind: 'check'; description: string; isControl: boolean }
  | { kind: 'finding'; verdict: string; message: string }
  | { kind: 'clock'; ms: number; isJump: boolean }
  | ClientHappening
  // The subject.
  | { kind: 'handling'; request: string }
  | { kind: 'write'; number: number; preview: string; afterCut: boolean }
  | { kind: 'closed-early' }
  | { kind: 'timer'; timer: string }
  | { kind: 'log'; line: string }
  | { kind: 'refusal'; target: string }
  | UpstreamHappening
  | { kind: 'upstream-port'; upstream: string; change: 'refuses' | 'accepts' | 'restarts' }
  | { kind: 'upstream-down'; ms: number; upstream?: string }
  | { kind: 'store-command'; store: string; text: string; isLost: boolean }
  | { kind: 'store-reply'; store: string; text: string; isLost: boolean }
  | { kind: 'store-restart'; store: string }
  | { kind: 'shim'; name: string; command: string; pid?: number }
  | { kind: 'shim-deaf'; name: string };

export type ClientHappening =
  | { kind: 'request'; method: string; path: string; cut?: string }
  | { kind: 'status'; status: number }
  | { kind: 'reading'; isReading: boolean }
  | { kind: 'close-frame'; code: number; reason: string }
  | { kind: 'message'; preview: string }
  | { kind: 'leave'; by: string; bytes?: number }
  | { kind: 'complete' }
  | { kind: 'broken'; reason: string }
  | { kind: 'rpc'; path: string }
  | { kind: 'rpc-end'; failure?: string };

/** A step describes itself, so that a new fault needs no line here. */
export type UpstreamHappening = { upstream?: string } & (
  { kind: 'upstream-call'; method: string; path: string } | { kind: 'upstream-step'; description: string }
);

export type Actor = 'scenario' | 'check' | 'client' | 'subject' | 'upstream' | 'store' | 'log' | 'clock' | 'network';

const KINDS = {
  scenario: ['cycle', 'case', 'order', 'step', 'mark', 'invariant', 'watch'],
  check: ['check', 'finding'],
  clock: ['clock'],
  client: ['request', 'status', 'reading', 'message', 'leave', 'complete', 'close-frame', 'broken', 'rpc', 'rpc-end'],
  subject: ['handling', 'write', 'closed-early', 'timer'],
  log: ['log'],
  network: ['refusal'],
  upstream: ['upstream-call', 'upstream-step', 'upstream-port', 'upstream-down', 'shim', 'shim-deaf'],
  store: ['store-command', 'store-reply', 'store-restart'],
} satisfies Record<Actor, Happening['kind'][]>;
export const ACTOR_NAMES = Object.keys(KINDS);
const ACTORS = new Map(Object.entries(KINDS).flatMap(([actor, kinds]) => kinds.map((kind) => [kind, actor as Actor])));

/** Checks count events by their actor, so a kind that is not listed above does not compile. */
export function actorOf({ kind }: Happening): Actor {
  return ACTORS.get(kind) as Actor;
}
