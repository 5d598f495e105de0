// A codec turns messages and outcomes into one protocol's bytes. The script engine knows no protocol.
import type { Headers, Wire } from '../wire/wire.ts';
import type { Status } from './status.ts';

export interface Shape {
  requestStream: boolean;
  responseStream: boolean;
}

export interface Outcome {
  /** Absent for success. */
  status?: Status;
  trailers?: Headers;
}

/** How a response ends. `status` and `headers` apply only while no head has been sent. */
export interface Ending {
  status?: number;
  headers?: Headers;
  body?: Buffer;
  trailers?: Headers;
}

/** A codec as it applies to one call: to its method, its content type and its compression. */
export interface Dialect {
  readonly headers: Headers;
  /** Known for a method of a .proto. */
  readonly shape?: Shape;
  /** Whether messages carry a length prefix. Otherwise the request's body is its one message. */
  readonly enveloped: boolean;
  /** Set if the request is not of this protocol. */
  readonly refusal?: Status;
  decode(bytes: Buffer, compressed: boolean): unknown;
  encode(message: unknown): Buffer;
  ending(outcome: Outcome, hasBegun: boolean): Ending;
}

/** What a script can be checked against before any call is made. */
export interface RouteRules {
  shape?: Shape;
  /** Throws an InputError if the message cannot be sent on this route. */
  checkMessage(message: unknown): void;
  /** Whether an error can still be reported once data has gone out. */
  lateErrors: boolean;
}

export interface Codec {
  readonly isRpc: boolean;
  /** `path` is given if the route matches that path only. */
  rulesFor(path: string | undefined): RouteRules;
  dialectFor(wire: Wire, path: string): Dialect;
}
