// What a script looks like. Script files hold the same data, less the functions and patterns.
import type { IncomingHttpHeaders } from 'node:http';
import type { Duration } from '../../input/duration.ts';
import type { StatusName } from '../codecs/status.ts';
import type { Headers } from '../wire/wire.ts';

export type Protocol = 'http1' | 'h2c' | 'grpc' | 'connect';

export interface Script {
  protocol: Protocol;
  /** The .proto of a gRPC or Connect upstream. Without one, messages are bytes. */
  proto?: string | URL;
  /** Tells upstreams apart on the timeline. */
  name?: string;
  /** The first route that matches a call answers it. */
  routes: Route[];
}

export interface Route {
  /** `'GET /items/:id'`, `'/demo.Feed/*'`, or `'*'` for any call. */
  match: string | Match;
  /** Names the route in `calls()`. By default, its method and path. */
  name?: string;
  /** After this many calls, later ones fall through to the next route. */
  times?: number;
  /** The subject makes these calls by itself, so they do not keep it from being quiet. */
  background?: boolean;
  /** Its faults and holds need not be reached. Otherwise one that never was makes the scenario vacuous. */
  optional?: boolean;
  /** How much of the request must have come before the first step. */
  startAfter?: 'headers' | 'message' | 'request';
  steps: Step[] | ((call: UpstreamCall) => Step[]);
}

export interface Match {
  method?: string;
  path?: string | RegExp;
  query?: Record<string, string | RegExp>;
  headers?: Record<string, string | RegExp>;
  /** Text that the body contains, a pattern, fields that its message has, or a test of the call. */
  body?: string | RegExp | Record<string, unknown> | ((call: UpstreamCall) => boolean);
}

/** Text, bytes or fields; or a function that computes them from the call. */
export type Message = string | Uint8Array | object | ((call: UpstreamCall) => unknown);

export type Step =
  | 'receive'
  | 'end'
  | { head: { status?: number; headers?: Headers } }
  | { send: Message }
  | { end: { trailers?: Headers } }
  | { hold: string }
  | { delay: Duration }
  | { status: StatusName | number | { code: StatusName | number; message?: string; trailers?: Headers } };

/** What a script's functions know of a call. */
export interface UpstreamCall {
  /** Counts from 1, for each route. */
  readonly number: number;
  readonly method: string;
  readonly path: string;
  /** The parts of the path that the route names, as in `/items/:id`. */
  readonly params: Readonly<Record<string, string>>;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  /** The bytes of the request so far. */
  readonly body: Buffer;
  /** The message that was received last: decoded by the .proto, or on HTTP the body as JSON, or else as text. */
  // oxlint-disable-next-line typescript/no-explicit-any -- its type is in the user's schema, as with JSON.parse
  readonly message: any;
  /** Every message so far. */
  readonly messages: readonly unknown[];
}
