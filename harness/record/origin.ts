// The real server behind the recorder: its address, and connections to it.
import { once } from 'node:events';
import http2, { type ClientHttp2Session } from 'node:http2';
import net, { type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import tls, { type TLSSocket } from 'node:tls';
import { InputError } from '../../basics/input/input-error.ts';
import { HIDDEN } from '../../logs/hidden.ts';
import { ignore } from '../../upstreams/wire/wire.ts';
import type { PlainHeaders } from './headers.ts';

export const CONNECT_MS = 10_000;

export class Origin {
  readonly url: URL;
  readonly isSecure: boolean;
  /** What a user name and password in the URL stand for. */
  readonly headers: PlainHeaders;
  readonly #sockets = new Set<Socket>();
  #session: ClientHttp2Session | undefined;

  constructor(typed: string) {
    if (!/^(http|ws)s?:\/\//i.test(typed) || !URL.canParse(typed)) {
      const shown = typed.replace(/^(\w+:\/\/)?.*@/s, `$1${HIDDEN}@`);
      throw new InputError(`expected a URL that starts with http://, https://, ws:// or wss://, got "${shown}"`);
    }
    this.url = new URL(typed.replace(/^ws/i, 'http'));
    this.isSecure = this.url.protocol === 'https:';
    const login = unescape(`${this.url.username}:${this.url.password}`);
    this.headers = login === ':' ? {} : { authorization: `Basic ${Buffer.from(login).toString('base64')}` };
  }

  /** The URL's path goes before the caller's, and its query after the caller's. */
  targetFor(asked: string): string {
    const [path = '', query] = asked.split(/\?(.*)/s);
    const { pathname, search } = this.url;
    const queries = [query, search.slice(1) || undefined].filter((part) => part !== undefined);
    const whole = path === '/' ? pathname : pathname.replace(/\/$/, '') + path;
    return queries.length > 0 ? `${whole}?${queries.join('&')}` : whole;
  }

  /** A redirect as the caller must ask for it. As it is, it would lead past the recorder, and from a replay to the origin. */
  locationFor(location: string): string {
    if (!/^(https?:)?\//i.test(location) || !URL.canParse(location, this.url.href)) return location;
    const { origin, pathname, search, hash } = new URL(location, this.url);
    const path = pathname.slice(this.url.pathname.replace(/\/$/, '').length) || '/';
    const isWithin = origin === this.url.origin && /^\/(?!\/)/.test(path);
    return isWithin && this.targetFor(path).split('?')[0] === pathname ? path + search + hash : location;
  }

  /** A socket for one HTTP/1.1 call, or the session that HTTP/2 calls share. */
  async lineFor(callerSpeaksHttp2: boolean): Promise<Socket | ClientHttp2Session> {
    const shared = (): ClientHttp2Session | undefined =>
      this.#session?.closed || this.#session?.destroyed ? undefined : this.#session;
    const open = (this.isSecure || callerSpeaksHttp2) && shared();
    if (open) return open;
    const socket = await this.dial(callerSpeaksHttp2 ? ['h2', 'http/1.1'] : ['http/1.1', 'h2']);
    if (!(this.isSecure ? (socket as TLSSocket).alpnProtocol === 'h2' : callerSpeaksHttp2)) return socket;
    const session = http2.connect(this.url.origin, { createConnection: () => socket, maxSessionMemory: 1024 });
    await greeting(session.on('error', ignore), 'remoteSettings').catch(() => {
      throw new Error('it does not answer in HTTP/2, which the caller speaks');
    });
    // Another call may have made one meanwhile.
    if (shared()) session.close();
    else this.#session = session;
    return shared() ?? session;
  }

  async dial(protocols: string[]): Promise<Socket> {
    const host = this.url.hostname.replace(/^\[(.*)\]$/, '$1');
    const port = Number(this.url.port || (this.isSecure ? 443 : 80));
    const socket: Socket = this.isSecure
      ? tls.connect({ host, port, servername: net.isIP(host) ? undefined : host, ALPNProtocols: protocols })
      : net.connect({ host, port });
    this.#sockets.add(socket.setNoDelay());
    socket.on('error', ignore).on('close', () => this.#sockets.delete(socket));
    await greeting(socket, this.isSecure ? 'secureConnect' : 'connect');
    return socket;
  }

  close(): void {
    for (const socket of this.#sockets) socket.destroy();
  }
}

async function greeting(line: Socket | ClientHttp2Session, event: string): Promise<void> {
  const giveUp = new AbortController();
  const onClose = (): void => giveUp.abort(new Error('it closed the connection'));
  const timer = setTimeout(() => giveUp.abort(new Error(`no answer in ${CONNECT_MS / 1000} s`)), CONNECT_MS);
  line.once('close', onClose);
  try {
    await once(line, event, { signal: giveUp.signal });
  } catch (error) {
    const cause: unknown = giveUp.signal.reason ?? error;
    line.destroy();
    // A name with several addresses fails once for each.
    throw cause instanceof AggregateError ? cause.errors[0] : cause;
  } finally {
    clearTimeout(timer);
    line.off('close', onClose);
  }
}
