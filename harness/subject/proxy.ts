// The HTTP proxy of subjects that are not Node. It leads a mapped host to its upstream, and refuses any other.
// An upstream's answer is passed on as bytes, unread, so that each fault reaches the subject as it was made.
import { once } from 'node:events';
import type { IncomingMessage, Server as HttpServer } from 'node:http';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { http } from '../../upstreams/wire/node-http.ts';
import { isLoopback, type GuardPolicy } from './guard-policy.ts';
import { forward, reset, splice } from './splice.ts';

export class GuardProxy {
  readonly #policy: GuardPolicy;
  readonly #server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => this.#accept(socket));
  readonly #sockets = new Set<Socket>();
  /** Where each client's plain requests go at present. It may use one connection for several hosts. */
  readonly #onward = new WeakMap<Socket, { authority: string; socket: Socket }>();
  #parser: HttpServer | undefined;

  private constructor(policy: GuardPolicy) {
    this.#policy = policy;
  }

  static async start(policy: GuardPolicy): Promise<GuardProxy> {
    const proxy = new GuardProxy(policy);
    await once(proxy.#server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }).unref(), 'listening');
    return proxy;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #accept(client: Socket): void {
    this.#parser ??= http
      .createServer({ requireHostHeader: false })
      .on('connect', (request, _, head) => this.#tunnel(request, head))
      .on('upgrade', (request, _, head) => this.#tunnel(request, head))
      .on('request', (request) => this.#pass(request))
      .on('checkContinue', (request) => this.#pass(request))
      .on('clientError', (_, socket) => socket.destroy());
    this.#parser.emit('connection', this.#track(client));
    client.on('close', () => this.#onward.get(client)?.socket.destroy());
  }

  #tunnel(request: IncomingMessage, head: Buffer): void {
    const { socket: client, method, url } = request;
    const isConnect = method === 'CONNECT';
    const server = this.#dial(URL.parse(isConnect ? `http://${url}` : (url ?? '')));
    const decline = (status: string): void =>
      void client.resume().end(`HTTP/1.1 ${status}\r\ncontent-length: 0\r\n\r\n`);
    if (!server) return decline('403 Refused by the network guard');
    const onRefused = (): void => decline('502 Connection refused');
    this.#onward.get(client)?.socket.destroy();
    server.once('error', onRefused).once('connect', () => {
      server.off('error', onRefused);
      if (client.destroyed) return reset(server);
      if (isConnect) client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      else server.write(headOf(request), 'latin1');
      server.write(head);
      splice(client, server);
    });
  }

  #pass(request: IncomingMessage): void {
    const { socket: client } = request;
    const url = URL.parse(request.url ?? '');
    let onward = this.#onward.get(client);
    if (!onward || onward.authority !== url?.host) {
      onward?.socket.destroy();
      const socket = this.#dial(url);
      // An answer would be taken for the host's own.
      if (!socket || !url) return reset(client);
      this.#onward.set(client, (onward = { authority: url.host, socket }));
      forward(socket, client);
    }
    const { socket: server } = onward;
    server.write(headOf(request), 'latin1');
    // The parser has taken a body's chunks apart.
    const isChunked = request.headers['transfer-encoding'] !== undefined;
    request.on('data', (piece: Buffer) => {
      const parts = isChunked ? [Buffer.from(`${piece.length.toString(16)}\r\n`), piece, Buffer.from('\r\n')] : [piece];
      if (server.write(Buffer.concat(parts))) return;
      request.pause();
      server.once('drain', () => request.resume());
    });
    request.on('end', () => isChunked && server.write('0\r\n\r\n')).on('error', () => {});
  }

  #dial(url: URL | null): Socket | undefined {
    if (!url) return undefined;
    const [host, port] = [
      url.hostname.replaceAll(/[[\]]/g, ''),
      Number(url.port || (url.protocol === 'https:' ? 443 : 80)),
    ];
    const mapped = this.#policy.mappedPort(host, port);
    if (mapped === undefined && !(isLoopback(host) && this.#policy.allowsLoopback(port)))
      return void this.#policy.refuse(host, port);
    return this.#track(connect({ host: mapped ? '127.0.0.1' : host, port: mapped ?? port, noDelay: true }));
  }

  #track(socket: Socket): Socket {
    this.#sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket));
  }
}

/** As the client would have sent it to the host itself. */
function headOf({ method, url = '', httpVersion, rawHeaders }: IncomingMessage): string {
  const path = url.replace(/^\w+:\/\/[^/?]*\/?/, '/');
  const headers = rawHeaders.flatMap((name, at) =>
    at % 2 === 0 && !/^proxy-/i.test(name) ? `${name}: ${rawHeaders[at + 1]}\r\n` : [],
  );
  return `${method} ${path} HTTP/${httpVersion}\r\n${headers.join('')}\r\n`;
}
