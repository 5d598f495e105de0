import type { IncomingHttpHeaders } from 'node:http';
import { Client, type Dispatcher } from 'undici';
import type { Transport } from './transport.ts';

export const transport: Transport = (socket, origin, request, listener) => {
  // undici's timeouts would run on the virtual clock.
  const client = new Client(origin, {
    headersTimeout: 0,
    bodyTimeout: 0,
    connect: (_, connected) => queueMicrotask(() => connected(null, socket)),
  });
  let flow: Dispatcher.DispatchController | undefined;
  client.dispatch(
    { ...request, idempotent: false },
    {
      onRequestStart: (controller) => (flow = controller),
      onResponseStart: (_, status, headers) => status >= 200 && listener.onHead(status, headers as IncomingHttpHeaders),
      onResponseData: (_, chunk) => listener.onData(chunk),
      onResponseEnd: (_, trailers) => listener.onComplete(trailers as IncomingHttpHeaders),
      onResponseError: (_, error) => listener.onBroken(error),
    },
  );
  return {
    pause: () => flow?.pause(),
    resume: () => flow?.resume(),
    dispose: () => void client.destroy(),
  };
};
