// What has come of one request. It holds no socket, so it can be kept among the recent calls.
import type { IncomingHttpHeaders } from 'node:http';
import type { Codec, Dialect } from '../codecs/codec.ts';
import { COMPRESSED, type Enveloped } from '../codecs/envelope.ts';
import { decompress } from '../codecs/gzip.ts';
import type { Wire } from '../wire/wire.ts';
import type { UpstreamCall } from './script.ts';

const NO_PARAMS = Object.freeze({});

export class Call implements UpstreamCall {
  number = 0;
  params: Readonly<Record<string, string>> = NO_PARAMS;
  readonly method: string;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  /** The name of the route that took it. */
  route: string | undefined;
  outcome: 'open' | 'answered' | 'broken' | 'cancelled' | 'refused' = 'open';
  bytes = 0;
  /** How many messages `receive` steps have taken. */
  taken = 0;
  readonly chunks: Buffer[] = [];
  readonly frames: Enveloped[] = [];
  readonly dialect: Dialect;
  readonly #search: string;
  #decoded: unknown[] | undefined;

  constructor(wire: Wire, codec: Codec) {
    const { url } = wire;
    const queryAt = url.indexOf('?');
    this.method = wire.method;
    this.path = queryAt === -1 ? url : url.slice(0, queryAt);
    this.headers = wire.headers;
    this.#search = queryAt === -1 ? '' : url.slice(queryAt);
    this.dialect = codec.dialectFor(wire, this.path);
  }

  get query(): URLSearchParams {
    return new URLSearchParams(this.#search);
  }

  get body(): Buffer {
    return Buffer.concat(this.chunks);
  }

  get message(): unknown {
    return this.#decode(this.taken > 0 ? this.taken - 1 : this.frames.length - 1);
  }

  get messages(): unknown[] {
    return this.frames.map((_, index) => this.#decode(index));
  }

  /** Messages are decoded only when a script asks, which most never do. */
  #decode(index: number): unknown {
    const frame = this.frames[index];
    if (!frame) return undefined;
    const bytes = this.dialect.enveloped ? frame.bytes : decompress(frame.bytes, this.headers['content-encoding']);
    this.#decoded ??= [];
    return (this.#decoded[index] ??= this.dialect.decode(bytes, (frame.flags & COMPRESSED) !== 0));
  }
}
