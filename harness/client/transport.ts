import type { IncomingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { Outgoing } from './plan.ts';

export interface ResponseListener {
  onHead(status: number, headers: IncomingHttpHeaders): void;
  onData(chunk: Buffer): void;
  onComplete(trailers: IncomingHttpHeaders): void;
  onBroken(error: Error): void;
}

export interface InFlight {
  pause(): void;
  resume(): void;
  /** Only HTTP/2 has a way to leave a request and keep the connection. */
  cancel?(): void;
  dispose(): void;
}

/** Makes one request on a socket that is already connected. */
export type Transport = (socket: Socket, origin: string, request: Outgoing, listener: ResponseListener) => InFlight;
