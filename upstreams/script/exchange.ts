// One call while its script plays: the face that steps work on.
import { InputError } from '../../input/input-error.ts';
import type { Outcome } from '../codecs/codec.ts';
import type { Status } from '../codecs/status.ts';
import type { Headers, Wire } from '../wire/wire.ts';
import type { Call } from './call.ts';
import type { Holds } from './holds.ts';
import { RequestReader } from './request-reader.ts';

/** What an exchange needs of the upstream that it belongs to. */
export interface Stage {
  readonly holds: Holds;
  /** Absent when no one is listening, so that the text is never built. */
  readonly tell: ((exchange: Exchange, text: string) => void) | undefined;
  onTooLarge(exchange: Exchange): void;
}

const SUCCESS: Outcome = {};

export class Exchange {
  readonly id: number;
  readonly call: Call;
  readonly wire: Wire;
  readonly stage: Stage;
  readonly request: RequestReader;
  parked = false;
  /** Set when no further step should run. */
  stopped = false;
  #head: { status?: number; headers?: Headers } | undefined;
  #headSent = false;
  /** The latest bytes wait here until the next step, so that a reply of one message can go out whole. */
  #unsent: Buffer | undefined;
  #wake: (() => void) | undefined;

  constructor(id: number, call: Call, wire: Wire, stage: Stage) {
    this.id = id;
    this.call = call;
    this.wire = wire;
    this.stage = stage;
    this.request = new RequestReader(call, wire.body, () => stage.onTooLarge(this));
  }

  get isOpen(): boolean {
    return this.call.outcome === 'open';
  }

  get hasBegun(): boolean {
    return this.#headSent || this.#unsent !== undefined;
  }

  tell(text: string): void {
    this.stage.tell?.(this, text);
  }

  setHead(head: { status?: number; headers?: Headers }): void {
    if (this.hasBegun) throw new InputError('a head cannot follow data');
    this.#head = head;
  }

  write(bytes: Buffer): void {
    if (this.#unsent) this.flush();
    this.#unsent = bytes;
  }

  /** Puts on the wire whatever the steps so far have asked for. */
  flush(): void {
    if (!this.isOpen || (!this.#head && !this.#unsent)) return;
    if (!this.#headSent) this.wire.head(this.#head?.status ?? 200, this.#headers());
    this.#headSent = true;
    if (this.#unsent) this.wire.write(this.#unsent);
    this.#unsent = undefined;
  }

  finish(outcome: Outcome = SUCCESS): void {
    const ending = this.call.dialect.ending(outcome, this.hasBegun || this.#head !== undefined);
    if (ending.status !== undefined && this.hasBegun)
      throw new InputError('this protocol has no error status after data');
    const unsent = this.#unsent;
    const body = unsent && ending.body ? Buffer.concat([unsent, ending.body]) : (unsent ?? ending.body);
    this.#unsent = undefined;
    this.call.outcome = 'answered';
    if (this.#headSent) {
      if (body) this.wire.write(body);
      this.wire.end(ending.trailers);
    } else {
      this.wire.respond(
        ending.status ?? this.#head?.status ?? 200,
        this.#headers(ending.headers),
        body,
        ending.trailers,
      );
    }
  }

  /** Ends the call with an error of the upstream's own. A response that has begun is broken off, never ended. */
  refuse(status: Status): void {
    if (this.isOpen) {
      this.#head = this.#unsent = undefined;
      if (this.#headSent) this.wire.destroy();
      else this.finish({ status });
      this.call.outcome = 'refused';
    }
    this.stop();
  }

  /** Waits for `start` to call back, or for the call to stop. `start` may return its own clean-up. */
  wait(start: (done: () => void) => (() => void) | void): Promise<void> {
    this.flush();
    return new Promise((resolve) => {
      let cleanUp: (() => void) | void;
      this.#wake = () => {
        this.#wake = undefined;
        cleanUp?.();
        resolve();
      };
      const wake = this.#wake;
      cleanUp = start(() => this.#wake === wake && wake());
    });
  }

  /** On the scenario's clock, so that a jump ends it as a real wait would. */
  sleep(ms: number): Promise<void> {
    return this.wait((done) => {
      const timer = setTimeout(done, ms);
      return () => clearTimeout(timer);
    });
  }

  stop(): void {
    this.stopped = true;
    this.#wake?.();
  }

  #headers(last?: Headers): Headers {
    const { headers } = this.call.dialect;
    return this.#head?.headers || last ? { ...headers, ...this.#head?.headers, ...last } : headers;
  }
}
