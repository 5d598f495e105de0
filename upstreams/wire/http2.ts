import { constants, createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { ignore, type Headers, type Wire } from './wire.ts';

const END_STREAM = { endStream: true };
const WAIT_FOR_TRAILERS = { waitForTrailers: true };

/** Returns the function that takes a connection. */
export function http2Acceptor(onCall: (wire: Wire) => void): (socket: Socket) => void {
  // The default of 10 MB refuses streams long before a thousand open ones have each queued a message.
  const server = createServer({ maxSessionMemory: 1024 });
  server.on('stream', (stream, headers, flags) => onCall(new Http2Wire(stream, headers, flags)));
  return (socket) => server.emit('connection', socket);
}

class Http2Wire implements Wire {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable | undefined;
  readonly #stream: ServerHttp2Stream;

  constructor(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, flags: number) {
    this.method = headers[':method'] ?? '';
    this.url = headers[':path'] ?? '';
    this.headers = headers;
    this.body = flags & constants.NGHTTP2_FLAG_END_STREAM ? undefined : stream;
    this.#stream = stream.on('error', ignore);
  }

  get #isOpen(): boolean {
    return !this.#stream.closed && !this.#stream.destroyed;
  }

  respond(status: number, headers: Headers, body?: Buffer, trailers?: Headers): void {
    if (!this.#isOpen) return;
    const stream = this.#stream;
    stream.respond({ ':status': status, ...headers }, trailers ? WAIT_FOR_TRAILERS : body ? undefined : END_STREAM);
    if (trailers) this.#sendLater(trailers);
    if (stream.writable) stream.end(body);
  }

  head(status: number, headers: Headers): void {
    // Without waitForTrailers, Node turns a later reset into a clean end.
    if (this.#isOpen) this.#stream.respond({ ':status': status, ...headers }, WAIT_FOR_TRAILERS);
  }

  write(bytes: Buffer): void {
    if (this.#stream.writable) this.#stream.write(bytes);
  }

  end(trailers: Headers = {}): void {
    this.#sendLater(trailers);
    this.#stream.end();
  }

  destroy(): void {
    this.#stream.close(constants.NGHTTP2_INTERNAL_ERROR);
  }

  onClose(listener: () => void): void {
    // 'close' waits until the request has been read, which a script may never do.
    this.#stream.once('aborted', listener).once('close', listener);
  }

  #sendLater(trailers: Headers): void {
    this.#stream.on('wantTrailers', () => {
      if (this.#isOpen) this.#stream.sendTrailers(trailers);
    });
  }
}
