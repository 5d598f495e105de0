import type { Socket } from 'node:net';

/** Passes on what comes from one socket as it came: its bytes at the reader's pace, a half close, and a reset. */
export function forward(from: Socket, to: Socket): void {
  to.allowHalfOpen = true;
  from.pipe(to);
  from.on('error', () => reset(to));
}

export function splice(one: Socket, other: Socket): void {
  forward(one, other);
  forward(other, one);
}

export function reset(socket: Socket): void {
  // Node cannot reset a socket that it is shutting down.
  if (socket.connecting || socket.writableEnded) socket.destroy();
  else if (!socket.destroyed) socket.resetAndDestroy();
}
