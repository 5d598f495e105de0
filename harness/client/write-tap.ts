// Watches the writes on Node's own response object. Every write still goes to the real socket,
// so the handler gets real results, callbacks and events.
import type { ServerResponse } from 'node:http';
import type { Http2ServerResponse } from 'node:http2';

export type NodeResponse = ServerResponse | Http2ServerResponse;

type Method = (...args: unknown[]) => unknown;

export function tapWrites(response: NodeResponse, onWrite: (bytes: Buffer, accepted: boolean) => void): void {
  // Node builds end() on write(), and an HTTP/2 response on its stream. Only the outermost call is the handler's.
  let depth = 0;
  for (const target of 'stream' in response ? [response, response.stream] : [response]) {
    for (const name of ['write', 'end']) {
      const tapped: Method = (...args) => {
        // Looked up now, because Express changes the prototype after the tap is in place.
        const original = Reflect.get(Object.getPrototypeOf(target) as object, name) as Method;
        let result: unknown;
        depth++;
        try {
          result = original.apply(target, args);
        } finally {
          depth--;
        }
        const bytes = depth === 0 ? bytesOf(args[0], args[1]) : undefined;
        if (bytes && (name === 'write' || bytes.length > 0)) onWrite(bytes, result !== false);
        return result;
      };
      Object.defineProperty(target, name, { value: tapped, writable: true, configurable: true });
    }
  }
}

/** Whether the handler ended the response. On HTTP/2, Node ends the stream itself when it is broken off. */
export function wasEnded(response: NodeResponse): boolean {
  return 'stream' in response ? response.stream.writableEnded && !response.stream.aborted : response.writableEnded;
}

function bytesOf(chunk: unknown, encoding: unknown): Buffer | undefined {
  if (typeof chunk === 'string')
    return Buffer.from(chunk, typeof encoding === 'string' ? (encoding as BufferEncoding) : 'utf8');
  return chunk instanceof Uint8Array ? Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length) : undefined;
}
