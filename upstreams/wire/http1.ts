import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { http } from './node-http.ts';
import { ignore, type Headers, type Wire } from './wire.ts';

/** Returns the function that takes a connection. */
export function http1Acceptor(onCall: (wire: Wire) => void): (socket: Socket) => void {
  // An idle connection that the upstream closed by itself would be a fault that no one scripted.
  const server = http.createServer({ keepAliveTimeout: 0, requestTimeout: 0, requireHostHeader: false });
  server.on('request', (request, response) => onCall(new Http1Wire(request, response)));
  return (socket) => {
    socket.allowHalfOpen = true;
    server.emit('connection', socket);
  };
}

class Http1Wire implements Wire {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable | undefined;
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;

  constructor(request: IncomingMessage, response: ServerResponse) {
    const { headers } = request;
    this.method = request.method ?? '';
    this.url = request.url ?? '';
    this.headers = headers;
    const hasBody = headers['transfer-encoding'] !== undefined || (headers['content-length'] ?? '0') !== '0';
    this.body = hasBody ? request.on('error', ignore) : undefined;
    this.#request = request;
    this.#response = response;
  }

  respond(status: number, headers: Headers, body?: Buffer, trailers?: Headers): void {
    const response = this.#response;
    if (trailers) {
      this.head(status, headers);
      if (body) this.write(body);
      return this.end(trailers);
    }
    // Without writeHead(), Node adds the length by itself.
    response.statusCode = status;
    for (const name in headers) response.setHeader(name, headers[name] ?? '');
    response.end(body);
  }

  head(status: number, headers: Headers): void {
    this.#response.writeHead(status, headers).flushHeaders();
  }

  write(bytes: Buffer): void {
    this.#response.write(bytes);
  }

  end(trailers?: Headers): void {
    if (trailers) this.#response.addTrailers(trailers);
    this.#response.end();
  }

  destroy(): void {
    this.#response.destroy();
  }

  onClose(listener: () => void): void {
    // A pipelined response that is still queued gets no event of its own.
    (this.#response.socket ? this.#response : this.#request.socket).once('close', listener);
  }
}
