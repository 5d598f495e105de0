// Passes the virtual clock's jumps on to Node children. A socket reaches them behind a shell or npm, where IPC would not.
// Each line on it is the sum of all jumps so far, which the child answers once its timers have fired.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { LineSplitter } from '../../logs/line-splitter.ts';
import type { VirtualClock } from './virtual-clock.ts';

export class ClockLeader {
  hadFollower = false;
  readonly #server = createServer((socket) => this.#admit(socket));
  /** How far each child has got. */
  readonly #followers = new Map<Socket, number>();
  readonly #startedAtMs: number;
  #jumpedMs: number;

  constructor(jumpedMs: number) {
    this.#startedAtMs = this.#jumpedMs = jumpedMs;
  }

  get hasJumped(): boolean {
    return this.#jumpedMs > this.#startedAtMs;
  }

  get isFollowed(): boolean {
    return [...this.#followers.values()].every((reachedMs) => reachedMs >= this.#jumpedMs);
  }

  /** Resolves to the value of SOAK_CLOCK for a child. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `${(this.#server.address() as AddressInfo).port}+${this.#jumpedMs}`;
  }

  jumpTo(jumpedMs: number): void {
    this.#jumpedMs = jumpedMs;
    for (const socket of this.#followers.keys()) socket.write(`${jumpedMs}\n`);
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#followers.keys()) socket.destroy();
  }

  #admit(socket: Socket): void {
    const lines = new LineSplitter((line) => this.#followers.set(socket, Number(line)));
    this.hadFollower = true;
    this.#followers.set(socket, -1);
    socket.on('data', (chunk) => lines.write(chunk)).on('error', () => {});
    socket.on('close', () => this.#followers.delete(socket)).write(`${this.#jumpedMs}\n`);
  }
}

export function followClock(address: string, install: (aheadMs: number) => VirtualClock): VirtualClock {
  const [port = 0, aheadMs = 0] = address.split('+').map(Number);
  const clock = install(aheadMs);
  let reachedMs = aheadMs;
  const socket = connect(port, '127.0.0.1').unref();
  const lines = new LineSplitter((line) => {
    void clock.advance(Number(line) - reachedMs).then(() => socket.write(`${line}\n`));
    reachedMs = Number(line);
  });
  socket.on('data', (chunk) => lines.write(chunk)).on('error', () => {});
  return clock;
}
