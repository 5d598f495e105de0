// The kinds of case, and what decides which of them a subject gets.
import { STEP_KINDS } from '../../../upstreams/all-step-kinds.ts';
import { parseStep } from '../../../upstreams/engine/build-steps.ts';
import type { RouteTraits, SweepVariant } from '../../../upstreams/engine/sweep-variant.ts';
import type { CutBy } from '../../client/call.ts';
import type { CommandFault } from '../../stores/relay/link.ts';
import type { StoreKind } from '../../stores/servers/backend.ts';
import type { UploadPart } from '../probes/probe-face.ts';
import type { Shape, ShapeTraits } from '../shapes/shape.ts';
import type { TextRoom } from '../shapes/texts.ts';

/** A route that the healthy exchange used. */
export interface Target extends RouteTraits, ShapeTraits {
  /** For ids. Empty if there is only one. */
  name: string;
  /** The name of its upstream, which may be empty too. */
  upstream: string;
  route: number;
  /** It has the most messages of its upstream's routes, and so gets all of the default faults. */
  isChief: boolean;
  /** What only a whole answer in its format has. */
  finishMarks: readonly RegExp[];
  /** The text of its messages goes out only at the end, so it cannot stream through a subject or press on one. */
  defersText: boolean;
  /** How many calls one request makes to it. */
  calls: number;
  /** Only some requests use it, as behind a balancer. */
  isSometimes: boolean;
  /** The reply does not wait for it. */
  isDetached: boolean;
  /** The routes of other upstreams that are called only once it has answered. */
  followers: number[];
}

export interface Position {
  name: string;
  words: string;
  /** How many messages the upstream has sent. It is -1 before the head, and Infinity after the end. */
  sent: number;
  /** Set for a stretch, which stands for each position from `sent` to this one. */
  through?: number;
}

/** What the upstream does once the client has left. */
export type Afterwards = 'silent' | 'streams-on' | 'finishes';

/** `abrupt` gives the subject no time to pass on what came before. `second` makes another request during the fault. */
export type Mode = 'once' | 'always' | 'abrupt' | 'overlap' | 'second' | 'compressed' | 'repeated';

interface Common {
  /** What is done, in plain words. */
  story: string;
  isDefault: boolean;
  /** It is played many times on one subject. */
  isRepeated?: boolean;
}

export interface LeaveCase extends Common {
  kind: 'leave';
  target: Target;
  by: CutBy;
  position: Position;
  afterwards: Afterwards;
  overlaps: boolean;
}

export interface FaultCase extends Common {
  kind: 'fault';
  target: Target;
  fault: SweepVariant;
  position: Position;
  mode: Mode;
  /** Which of a request's calls to the route is the first to meet it, from 1. */
  call: number;
}

export interface UploadCase extends Common {
  kind: 'upload';
  by: CutBy;
  part: UploadPart;
}

/** Two identical requests wait side by side, and one leaves. */
export interface CompanyCase extends Common {
  kind: 'company';
  target: Target;
  by: CutBy;
  position: Position;
  leaver: 'first' | 'second';
}

/** The client stops reading a long answer, and then leaves. */
export interface UnreadCase extends Common {
  kind: 'unread';
  target: Target;
  by: CutBy;
}

/** A healthy answer comes in an untidy shape. */
export interface ShapeCase extends Common {
  kind: 'shape';
  target: Target;
  shape: Shape;
}

/** Nothing fails: the answer comes one message at a time, or many times, or while the subject is told to stop. */
export interface CalmCase extends Common {
  kind: 'in-step' | 'healthy' | 'shutdown';
  target: Target;
  acceptsGzip?: boolean;
}

export interface WriteCase extends Common {
  kind: 'write';
  by: CutBy;
  write: number;
  isInside: boolean;
}

/** The client leaves while its request waits for one of the subject's slots, if it has a queue. */
export interface QueuedCase extends Common {
  kind: 'queued';
}

/** One of the commands of a healthy request. */
export interface CommandPlace {
  /** For ids, as in `2-UPDATE-wallets`. */
  name: string;
  store: StoreKind;
  shape: string;
  /** Which of the request's commands of that shape it is, from 1. */
  nth: number;
  /** Its place among all of them, from 1. */
  number: number;
  cannotFail: boolean;
}

export interface StoreCase extends Common {
  kind: 'store';
  how: CommandFault | 'restart' | 'silence';
  position: CommandPlace;
}

export type ClientCase = QueuedCase | LeaveCase | UploadCase | WriteCase | CompanyCase | UnreadCase;

export type SweepCase = (ClientCase | FaultCase | ShapeCase | CalmCase | StoreCase) & {
  id: string;
  /** The id of the case that plays it many times. */
  repeatedId?: string;
};

/** What is said of a case in results. */
export interface CaseHeading extends Pick<SweepCase, 'id' | 'kind' | 'story' | 'isRepeated' | 'repeatedId'> {
  /** The named upstream at which it happens. */
  upstream?: string;
  /** Whether that upstream finishes its answer for a client that has left. */
  finishes?: boolean;
}

export function headingOf(sweepCase: SweepCase): CaseHeading {
  const { id, kind, story, isRepeated, repeatedId } = sweepCase;
  return {
    id,
    kind,
    story,
    isRepeated,
    repeatedId,
    upstream: ('target' in sweepCase && sweepCase.target.upstream) || undefined,
    finishes: sweepCase.kind === 'leave' && sweepCase.afterwards === 'finishes',
  };
}

/** Whether the upstream itself says that it has failed. */
export function endsInError({ steps }: SweepVariant): boolean {
  return steps.some((step) => parseStep(step, STEP_KINDS).kind.ends === 'response');
}

/** Whether the fault keeps the rest of the answer from the subject. */
export function isFailure({ downMs, epilogue, steps }: SweepVariant): boolean {
  return Boolean(downMs ?? epilogue) || steps.some((step) => parseStep(step, STEP_KINDS).kind.ends);
}

/** What decides which cases there are. */
export interface CaseSpace {
  targets: Target[];
  /** It gets the whole default set. Other routes get a part, so that the set does not multiply. */
  main: Target;
  ways: CutBy[];
  /** The size of the request's body. */
  uploadBytes: number | undefined;
  /** What other text the main route's messages can carry to the client. */
  room: TextRoom;
  canTerminate: boolean;
  hasDeadline: boolean;
  canOverlap: boolean;
  /** The sizes of the handler's writes, if it runs in this process. */
  writes: number[];
}
