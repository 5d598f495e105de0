import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { connect, type ClientHttp2Session } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import http2wrapper from 'http2-wrapper';
import { UpstreamError, type Transport } from './transport.ts';

const HEADERS = { 'content-type': 'application/proto', 'connect-protocol-version': '1' };

export function openTransport(address: string): Transport {
  let session: ClientHttp2Session | undefined;
  const liveSession = (): ClientHttp2Session => {
    // A session's error reaches each of its calls too.
    if (!session || session.closed || session.destroyed) session = connect(`http://${address}`).on('error', () => {});
    return session;
  };
  return {
    async call({ path, requestSerialize, responseDeserialize }, message, signal) {
      // http2-wrapper takes an http: URL only with a session of the caller's.
      const request = http2wrapper.request(`http://${address}${path}`, {
        method: 'POST',
        headers: HEADERS,
        h2session: liveSession(),
      });
      let response: IncomingMessage | undefined;
      const breakOff = (error: Error): void => {
        response?.destroy(error);
        request.destroy(error);
      };
      const cancel = (): void => breakOff(new UpstreamError('canceled', 'the call was given up'));
      request.on('error', (error) => response?.destroy(error));
      signal.addEventListener('abort', cancel);
      try {
        [response] = (await once(request.end(requestSerialize(message)), 'response', { signal })) as [IncomingMessage];
        const body = await buffer(response);
        if (response.statusCode === 200) return responseDeserialize(body);
        const { code = 'unknown', message: text = '' } = JSON.parse(body.toString()) as {
          code?: string;
          message?: string;
        };
        throw new UpstreamError(code, text);
      } finally {
        signal.removeEventListener('abort', cancel);
      }
    },
    close: () => session?.destroy(),
  };
}
