// The harness's own connection to a Redis server, which bypasses the relay.
import { connect, type Socket } from 'node:net';
import { messageOf } from '../../../basics/input/input-error.ts';
import { Queue } from '../relay/queue.ts';
import { flatMapInSlices } from '../servers/changes.ts';
import { encodeCommand, isError, RespReader, type Value } from './resp.ts';

export type Words = readonly (string | number | Buffer)[];

export class RedisClient {
  readonly #socket: Socket;
  readonly #waiting = new Queue<(value: Value) => void>();
  #failure = 'the server closed the connection';

  constructor(port: number) {
    const reader = new RespReader('server');
    const socket = (this.#socket = connect({ port, host: '127.0.0.1', noDelay: true }));
    socket.on('data', (chunk: Buffer) => {
      try {
        for (const { value } of reader.push(chunk)) this.#settleNext(value);
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
    socket.on('error', (error) => (this.#failure = messageOf(error))).on('close', () => this.#failAll());
  }

  send(command: Words): Promise<Value> {
    return this.#write([encodeCommand(command)]);
  }

  /** Sends the commands in one write, and gives the reply to the last. */
  async sendAll(commands: Words[]): Promise<Value> {
    return this.#write(await flatMapInSlices(commands, (command) => [encodeCommand(command)]));
  }

  close(): void {
    this.#socket.destroy();
  }

  async #write(commands: Buffer[]): Promise<Value> {
    const replies = commands.map(() => new Promise<Value>((resolve) => this.#waiting.add(resolve)));
    if (this.#socket.destroyed) this.#failAll();
    else this.#socket.write(Buffer.concat(commands));
    const values = await Promise.all(replies);
    const error = values.find(isError);
    if (error) throw new Error(`redis: ${String(error.text)}`);
    return values.at(-1) ?? { type: '_' };
  }

  #settleNext(value: Value): void {
    this.#waiting.first?.(value);
    this.#waiting.shift();
  }

  #failAll(): void {
    while (this.#waiting.size > 0) this.#settleNext({ type: '-', text: Buffer.from(this.#failure) });
  }
}
