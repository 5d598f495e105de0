// The small interface behind every step and fault.
import * as v from 'valibot';
import { InputError } from '../../basics/input/input-error.ts';
import type { Schema } from '../../basics/input/validate.ts';
import type { Flaw, RouteRules } from '../codecs/codec.ts';
import type { HttpVersion } from '../wire/acceptor.ts';
import type { Http2Controls, Wire } from '../wire/wire.ts';
import type { Exchange } from './exchange.ts';
import type { Holds } from './holds.ts';
import type { RouteTraits, SweepVariant } from './sweep-variant.ts';

/** Where in a script a step is being built, so that it can refuse what cannot be done there. */
export interface Place {
  readonly protocol: string;
  readonly version: HttpVersion;
  readonly isRpc: boolean;
  readonly rules: RouteRules;
  readonly holds: Holds;
  /** How many messages the steps before it send. */
  messages: number;
  readonly allMessages: number;
  /** It is a message between two others of a long answer, where the timeline has no use for each. */
  isAmidMany: boolean;
  hasHead: boolean;
  isHeadSent: boolean;
}

export interface Action {
  /** In English, for the timeline and for errors. Empty if the step tells the timeline by itself. */
  description: string;
  /** Returns a promise only if it has to wait, so that a plain reply costs none. */
  run(exchange: Exchange): Promise<void> | void;
}

export interface StepKind<Argument = never> {
  name: string;
  /** One line for the published schema. */
  summary: string;
  argument: Schema<unknown>;
  /** A fault takes a `when`, and one that never strikes makes its scenario vacuous. */
  isFault?: boolean;
  /** What is over after it: the response, or everything. */
  ends?: 'response' | 'script';
  /** Whether it can follow the end of the response. */
  outlivesResponse?: boolean;
  /** It spoils the `send` that follows it, which goes out whole on the calls that it does not strike. */
  spoilsNextSend?: boolean;
  /** It works on the socket, which Node's HTTP/2 session must then share. */
  needsSocket?: boolean;
  /** A route with such a step starts at the request's headers. */
  controlsReading?: boolean;
  build(argument: Argument, place: Place): Action;
  /** The ways in which a sweep tries this fault on such a route. */
  sweep?(route: RouteTraits): SweepVariant[];
}

/** Every step's name, with its kind if the script uses it. */
export type StepKinds = ReadonlyMap<string, StepKind | undefined>;

export function defineStep<Argument>(kind: StepKind<Argument> & { argument: Schema<Argument> }): StepKind {
  return kind;
}

/** For a step that is written as its bare name. */
export const noArgument: Schema<unknown> = v.undefined('takes no argument');

export function requireHttp2({ version, protocol }: Place): (exchange: Exchange) => Http2Controls {
  if (version === 'http1') throw new InputError(`needs HTTP/2, which ${protocol} does not speak`);
  return ({ wire }) => {
    if (!wire.http2) throw new InputError('this step needs HTTP/2, but the call came on HTTP/1.1');
    return wire.http2;
  };
}

export function requireWebSocket({ protocol }: Place): (exchange: Exchange) => NonNullable<Wire['webSocket']> {
  if (protocol !== 'ws') throw new InputError(`is for ws, not ${protocol}`);
  return ({ wire }) => {
    if (!wire.webSocket) throw new InputError('this step needs a WebSocket, but the call came as plain HTTP');
    return wire.webSocket;
  };
}

export function requireFlaw({ rules, protocol }: Place, flaw: Flaw): void {
  if (!rules.flaws?.includes(flaw))
    throw new InputError(`${protocol} cannot carry this fault${rules.flaws ? ' on this route' : ''}`);
}
