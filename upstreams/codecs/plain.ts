// Plain HTTP: a message is bytes, text, or a value that goes out as JSON.
import type { Codec, Dialect } from './codec.ts';

export function toBytes(message: unknown): Buffer {
  if (message instanceof Uint8Array) return Buffer.from(message.buffer, message.byteOffset, message.length);
  return Buffer.from(typeof message === 'string' ? message : JSON.stringify(message));
}

export const plainDialect: Dialect = {
  headers: {},
  enveloped: false,
  decode: (bytes) => {
    try {
      return JSON.parse(bytes.toString()) as unknown;
    } catch {
      return bytes.toString();
    }
  },
  encode: toBytes,
  ending: ({ status, trailers }) => ({
    status: status?.http,
    body: status?.message === undefined ? undefined : Buffer.from(status.message),
    trailers,
  }),
};

export const plainCodec: Codec = {
  isRpc: false,
  rulesFor: () => ({ checkMessage: toBytes, lateErrors: false }),
  dialectFor: () => plainDialect,
};
