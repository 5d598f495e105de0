// Splits an adapter's bytes into messages, and finds the next frame again after bytes that are none.
const HEADER = /Content-Length: (\d+)\r\n\r\n/;

export interface DapMessage {
  type: string;
  event?: string;
  request_seq?: number;
  success?: boolean;
  message?: string;
}

export class Decoder {
  readonly #onSkipped: (bytes: number) => void;
  #pending = Buffer.alloc(0);

  constructor(onSkipped: (bytes: number) => void) {
    this.#onSkipped = onSkipped;
  }

  *push(chunk: Buffer): Generator<DapMessage> {
    this.#pending = Buffer.concat([this.#pending, chunk]);
    for (;;) {
      const header = HEADER.exec(this.#pending.toString('latin1'));
      if (!header) return;
      const start = header.index + header[0].length;
      const end = start + Number(header[1]);
      if (this.#pending.length < end) return;
      if (header.index > 0) this.#onSkipped(header.index);
      const body = this.#pending.toString('utf8', start, end);
      this.#pending = this.#pending.subarray(end);
      yield JSON.parse(body) as DapMessage;
    }
  }
}
