import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { undiciClient } from '../../assertions/counters/undici-client.ts';
import type { Transport } from './transport.ts';

export const transport: Transport = (socket, origin, request, listener) => {
  const client = undiciClient(origin, {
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
