// The loopback port of an upstream. It hands each connection to the HTTP version that it speaks.
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { http1Acceptor } from './http1.ts';
import { http2Acceptor } from './http2.ts';
import { ignore, type Wire } from './wire.ts';

export type HttpVersion = 'http1' | 'http2' | 'either';

export class Listener {
  port: number;
  connections = 0;
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();

  constructor(version: HttpVersion, port: number, onCall: (wire: Wire) => void) {
    this.port = port;
    const accept = acceptor(version, onCall);
    this.#server = createServer({ noDelay: true }, (socket) => {
      this.connections++;
      this.#sockets.add(socket);
      socket.on('error', ignore).on('close', () => this.#sockets.delete(socket));
      accept(socket);
    });
  }

  async listen(): Promise<void> {
    this.#server.listen({ port: this.port, host: '127.0.0.1', backlog: 4096 });
    await once(this.#server, 'listening');
    this.port = (this.#server.address() as AddressInfo).port;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }
}

function acceptor(version: HttpVersion, onCall: (wire: Wire) => void): (socket: Socket) => void {
  if (version === 'http1') return http1Acceptor(onCall);
  if (version === 'http2') return http2Acceptor(onCall);
  const [http1, http2] = [http1Acceptor(onCall), http2Acceptor(onCall)];
  return function sniff(socket) {
    socket.once('readable', () => {
      // An HTTP/2 connection opens with "PRI * HTTP/2.0".
      const start = socket.read(3) as Buffer | null;
      if (!start) return socket.readable ? sniff(socket) : undefined;
      if (start.length < 3) return void socket.destroy();
      socket.unshift(start);
      (start.toString() === 'PRI' ? http2 : http1)(socket);
    });
  };
}
