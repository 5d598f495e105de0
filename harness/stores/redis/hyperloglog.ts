// What a HyperLogLog holds, whatever its encoding. Its bytes also hold the last count, which a mere PFCOUNT writes.
import { createHash } from 'node:crypto';

const HEADER_BYTES = 16;
const ENCODING_AT = 4;
const REGISTERS = 16_384;
const BITS = 6;

/** The same for two that have been given the same members. */
export function digestOfRegisters(bytes: Buffer): string {
  const body = bytes.subarray(HEADER_BYTES);
  const registers = bytes[ENCODING_AT] === 0 ? denseRegisters(body) : sparseRegisters(body);
  return createHash('sha256').update(registers).digest('hex').slice(0, 16);
}

/** Each has six bits, and the lowest come first. */
function denseRegisters(body: Buffer): Uint8Array {
  return new Uint8Array(REGISTERS).map((_, register) => {
    const [at, shift] = [(register * BITS) >> 3, (register * BITS) & 7];
    return (((body[at] ?? 0) | ((body[at + 1] ?? 0) << 8)) >> shift) & 0x3f;
  });
}

/** Runs of one value: `1vvvvvxx`, or of zeros: `00xxxxxx` and `01xxxxxx xxxxxxxx`. Each field holds one less than it means. */
function sparseRegisters(body: Buffer): Uint8Array {
  const registers = new Uint8Array(REGISTERS);
  for (let [at, register] = [0, 0]; at < body.length; at++) {
    const byte = body[at] ?? 0;
    if (byte & 0x80) registers.fill(((byte >> 2) & 0x1f) + 1, register, (register += (byte & 3) + 1));
    else register += (byte & 0x40 ? ((byte & 0x3f) << 8) | (body[++at] ?? 0) : byte) + 1;
  }
  return registers;
}
