// Reads a request's body into its call, and tells the script when enough has come.
import type { Readable } from 'node:stream';
import { EnvelopeReader } from '../codecs/envelope.ts';
import type { Call } from './call.ts';
import { LARGEST_REQUEST_BYTES } from './limits.ts';

export class RequestReader {
  ended: boolean;
  readonly #call: Call;
  readonly #body: Readable | undefined;
  readonly #onTooLarge: () => void;
  #reading = false;
  #wanted = 0;
  #then: (() => void) | undefined;

  constructor(call: Call, body: Readable | undefined, onTooLarge: () => void) {
    this.#call = call;
    this.#body = body;
    this.#onTooLarge = onTooLarge;
    this.ended = body === undefined;
  }

  has(messages: number): boolean {
    return this.ended || this.#call.frames.length >= messages;
  }

  /** Calls back once this many messages have come or the request has ended, and never if the caller leaves first. */
  when(messages: number, then: () => void): void {
    if (this.has(messages)) return then();
    this.#wanted = messages;
    this.#then = then;
    this.read();
  }

  read(): void {
    if (this.#reading || !this.#body) return;
    this.#reading = true;
    const call = this.#call;
    const envelopes = call.dialect.enveloped ? new EnvelopeReader() : undefined;
    let refused = false;
    this.#body.on('data', (chunk: Buffer) => {
      if (refused) return;
      if (call.bytes + chunk.length > LARGEST_REQUEST_BYTES) {
        refused = true;
        call.chunks.length = call.frames.length = call.bytes = 0;
        return this.#onTooLarge();
      }
      call.bytes += chunk.length;
      call.chunks.push(chunk);
      if (!envelopes) return;
      for (const frame of envelopes.push(chunk)) call.frames.push(frame);
      this.#notify();
    });
    this.#body.on('end', () => {
      if (refused) return;
      if (!envelopes) call.frames.push({ flags: 0, bytes: call.body });
      this.ended = true;
      this.#notify();
    });
  }

  #notify(): void {
    const then = this.#then;
    if (!then || !this.has(this.#wanted)) return;
    this.#then = undefined;
    then();
  }
}
