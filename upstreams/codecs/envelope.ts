// The framing that gRPC and Connect streams share: a byte of flags, four of length, then the message.

export const PREFIX_BYTES = 5;
export const COMPRESSED = 0b01;
export const END_OF_STREAM = 0b10;

export function envelope(message: Uint8Array, flags = 0): Buffer {
  const framed = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  framed[0] = flags;
  framed.writeUInt32BE(message.length, 1);
  framed.set(message, PREFIX_BYTES);
  return framed;
}

export interface Enveloped {
  flags: number;
  bytes: Buffer;
}

export class EnvelopeReader {
  /** Chunks are joined only when this much has come, so a large message in small pieces costs linear time. */
  needed = PREFIX_BYTES;
  #chunks: Buffer[] = [];
  #length = 0;

  get isInsideMessage(): boolean {
    return this.#length > 0;
  }

  push(chunk: Buffer): Enveloped[] {
    this.#chunks.push(chunk);
    this.#length += chunk.length;
    if (this.#length < this.needed) return [];

    const bytes = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    const messages: Enveloped[] = [];
    let at = 0;
    for (;;) {
      const left = bytes.length - at;
      this.needed = PREFIX_BYTES + (left < PREFIX_BYTES ? 0 : bytes.readUInt32BE(at + 1));
      if (left < this.needed) break;
      messages.push({ flags: bytes.readUInt8(at), bytes: bytes.subarray(at + PREFIX_BYTES, at + this.needed) });
      at += this.needed;
    }
    this.#length = bytes.length - at;
    this.#chunks = this.#length > 0 ? [bytes.subarray(at)] : [];
    return messages;
  }
}
