// Asks a spawned subject's Node processes what they hold. A socket reaches them behind a shell or npm.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { OpenHandles } from '../run/open-handles.ts';
import type { VirtualClock } from '../run/virtual-clock.ts';
import { Census, type Counts, type Question } from './census.ts';

export class CensusLink {
  readonly #members = new Map<Socket, AsyncIterator<string>>();
  readonly #server = createServer((socket) => {
    this.#members.set(
      socket,
      createInterface(socket)
        .on('error', () => {})
        [Symbol.asyncIterator](),
    );
    socket.on('close', () => this.#members.delete(socket));
  });

  /** Resolves to the value of SOAK_CENSUS for a child. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return String((this.#server.address() as AddressInfo).port);
  }

  /** The sum of their answers. It is empty if the subject has no Node process. */
  async ask(question: Question): Promise<Counts> {
    const sum = new Map<string, number>();
    for (const [socket, lines] of this.#members) {
      socket.write(`${question}\n`);
      const line = await lines.next().catch(() => undefined);
      if (!line || line.done) continue;
      for (const [name, count] of Object.entries(JSON.parse(line.value) as Counts))
        sum.set(name, (sum.get(name) ?? 0) + count);
    }
    return Object.fromEntries(sum);
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#members.keys()) socket.destroy();
  }
}

export function joinCensus(port: number, clock: VirtualClock | undefined): void {
  const socket = connect(port, '127.0.0.1').unref();
  const census = new Census(new OpenHandles(clock));
  createInterface(socket)
    .on('error', () => {})
    .on(
      'line',
      (question) => void census.ask(question as Question).then((counts) => socket.write(`${JSON.stringify(counts)}\n`)),
    );
}
