// A codec turns messages and outcomes into one protocol's bytes. The script engine knows no protocol.
import type { IncomingHttpHeaders } from 'node:http';
import type { Finish, Route, Step, UpstreamCall } from '../script/script.ts';
import type { Status } from '../script/status.ts';
import type { Headers, Wire } from '../wire/wire.ts';
import type { Allowance } from './gzip.ts';

export interface Shape {
  requestStream: boolean;
  responseStream: boolean;
}

/** The ways in which a protocol's own end-of-response marker can be wrong or unusual. */
export type Flaw = 'omitted' | 'garbled' | 'no-status' | 'trailers-only';

export interface Usage {
  input: number;
  output: number;
}

export interface Completion {
  /** Absent for success. */
  status?: Status;
  trailers?: Headers;
  flaw?: Flaw;
  usage?: Usage;
  finish?: Finish;
  /** The status is only reported, and the response goes on. */
  carriesOn?: boolean;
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
  /** Whether a request with no body has a message all the same: the one that encodes to no bytes. */
  readonly hasEmptyMessage?: boolean;
  /** It keeps the messages, and sends them as one at the end. */
  readonly joinsMessages?: boolean;
  /** Its messages go out one by one, but their text only at the end. */
  readonly defersText?: boolean;
  /** Present if the request tells the upstream to give up another call. */
  readonly cancels?: (other: UpstreamCall) => boolean;
  /** Set if the request is not of this protocol. */
  readonly refusal?: Status;
  /** The flag says that it is compressed, or on WebSocket that it is binary. */
  decode(bytes: Buffer, isFlagged: boolean, allowance?: Allowance): unknown;
  /** What is due before the next message, such as a stream's first events. Each is given once. */
  opening?(): Buffer | undefined;
  /** It may be empty, if the dialect keeps the message for the end. */
  encode(message: unknown): Buffer;
  /** The start of an encoded message, where that is not just its first bytes. `bytesOf` says how many of its length. */
  cutShort?(message: Buffer, bytesOf: (length: number) => number): Buffer;
  ending(completion: Completion, hasBegun: boolean): Ending;
}

/** What a script can be checked against before any call is made. */
export interface RouteRules {
  shape?: Shape;
  /** Throws an InputError if the message cannot be sent on this route. */
  checkMessage(message: unknown): void;
  /** Whether messages are delimited, so that an error or a further message can follow one. */
  framed: boolean;
  /** Whether they carry a length prefix. */
  enveloped?: boolean;
  /** Checks fields of a request, and gives them as a decoded request has them. */
  readFields?: (fields: object) => object;
  /** The steps that mean nothing in this protocol. */
  lacks?: readonly string[];
  flaws?: readonly Flaw[];
  /** Whether its end has a usage and a finish reason. */
  hasUsage?: boolean;
  /** Whether it adds to the body after the last message. */
  hasClosing?: boolean;
}

export interface Codec {
  readonly isRpc: boolean;
  /** `path` is given if the route matches that path only. */
  rulesFor(path: string | undefined): RouteRules;
  dialectFor(headers: IncomingHttpHeaders, path: string, wire?: Wire): Dialect;
  /** Whether a call goes by a bare name, and not by a path. */
  readonly hasBareNames?: boolean;
  /** They follow the script's own routes. */
  readonly stockRoutes?: readonly Route[];
  /** The deadline that a caller has stated. */
  timeoutMs?(headers: IncomingHttpHeaders): number | undefined;
}

export interface IdSource {
  /** The id of one thing in this call's answer, with that many digits. No other call or thing has it. */
  idOf(thing: string, digits: number): string;
}

/** A format on top of plain HTTP. It takes over once the request has been read. */
export interface Preset {
  readonly rules: RouteRules;
  /** What only a whole answer has. A stream that is cut, or has no finish, lacks these. */
  readonly finishMarks?: readonly RegExp[];
  /** What the API sends between messages to show that it is alive, beside comments. */
  readonly keepAlive?: Buffer;
  /** What it serves if the script has no routes. */
  readonly defaultMatches: readonly string[];
  /** They follow the script's own routes, and share the state of one upstream. */
  stockRoutes?(answer: Step[]): Route[];
  dialectFor(call: UpstreamCall & IdSource): Dialect;
}
