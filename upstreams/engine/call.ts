// What has come of one request. It holds no socket, so it can be kept among the recent calls.
import type { IncomingHttpHeaders } from 'node:http';
import type { Codec, Dialect, IdSource } from '../codecs/codec.ts';
import { COMPRESSED, type Enveloped } from '../codecs/envelope.ts';
import { decompress, type Allowance } from '../codecs/gzip.ts';
import type { UpstreamCall } from '../script/script.ts';
import { LARGEST_REQUEST_BYTES } from '../wire/limits.ts';
import type { Wire } from '../wire/wire.ts';
import type { IdMaker } from './answer-ids.ts';

const JOIN_EVERY = 1000;
const NO_PARAMS = Object.freeze({});

export class Call implements UpstreamCall, IdSource {
  /** Counts from 1, over all routes. */
  readonly id: number;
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
  readonly frames: Enveloped[] = [];
  dialect: Dialect;
  #chunks: Buffer[] | undefined;
  readonly #search: string;
  readonly #makeId: IdMaker;
  #joined = 0;
  #decoded: unknown[] | undefined;
  #allowance: Allowance | undefined;

  constructor(id: number, wire: Wire, codec: Codec, makeId: IdMaker) {
    // A caller that takes the upstream for a proxy names the host in the target.
    const url = wire.url[0] === '/' ? wire.url : wire.url.replace(/^\w+:\/\/[^/?]*/, '');
    const queryAt = url.indexOf('?');
    this.id = id;
    this.#makeId = makeId;
    this.method = wire.method;
    this.path = queryAt === -1 ? url : url.slice(0, queryAt);
    this.headers = wire.headers;
    this.#search = queryAt === -1 ? '' : url.slice(queryAt);
    this.dialect = codec.dialectFor(wire.headers, this.path, wire);
  }

  get query(): URLSearchParams {
    return new URLSearchParams(this.#search);
  }

  get body(): Buffer {
    return Buffer.concat(this.#chunks ?? []);
  }

  get message(): unknown {
    return this.#decode(this.taken > 0 ? this.taken - 1 : this.frames.length - 1);
  }

  get firstMessage(): unknown {
    return this.#decode(0);
  }

  get text(): string {
    return (this.dialect.enveloped ? this.body : decompress(this.body, this.headers['content-encoding'])).toString();
  }

  get messages(): unknown[] {
    return this.frames.map((_, index) => this.#decode(index));
  }

  idOf(thing: string, digits: number): string {
    return this.#makeId(this.id, thing, digits);
  }

  keep(chunk: Buffer): void {
    const chunks = (this.#chunks ??= []);
    // A body that comes a byte at a time would otherwise cost a hundred times its size.
    if (chunks.push(chunk) - this.#joined === JOIN_EVERY)
      this.#joined = chunks.push(Buffer.concat(chunks.splice(-JOIN_EVERY)));
  }

  /** Decompressed, they may be far larger than the bytes that the recent calls are weighed by. */
  forgetDecoded(): void {
    this.#decoded = this.#allowance = undefined;
  }

  forgetBody(): void {
    this.#chunks = undefined;
    this.frames.length = this.bytes = this.#joined = 0;
  }

  /** Messages are decoded only when a script asks, which most never do. */
  #decode(index: number): unknown {
    const frame = this.frames[index];
    if (!frame) return undefined;
    const bytes = this.dialect.enveloped ? frame.bytes : decompress(frame.bytes, this.headers['content-encoding']);
    this.#decoded ??= [];
    this.#allowance ??= { bytes: LARGEST_REQUEST_BYTES };
    return (this.#decoded[index] ??= this.dialect.decode(bytes, (frame.flags & COMPRESSED) !== 0, this.#allowance));
  }
}
