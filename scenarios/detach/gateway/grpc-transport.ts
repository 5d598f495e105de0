import { Client, credentials, status } from '@grpc/grpc-js';
import { UpstreamError, type Transport } from './transport.ts';

export function openTransport(address: string): Transport {
  // The gateway decides what is tried again: a repeated SendMessage would start a second turn.
  const client = new Client(address, credentials.createInsecure(), {
    'grpc.enable_retries': 0,
    'grpc.use_local_subchannel_pool': 1,
    'grpc.initial_reconnect_backoff_ms': 100,
    'grpc.max_receive_message_length': -1,
  });
  return {
    call: ({ path, requestSerialize, responseDeserialize }, request, signal) =>
      new Promise((resolve, reject) => {
        const cancel = (): void => call.cancel();
        const call = client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, reply) => {
          signal.removeEventListener('abort', cancel);
          if (reply && !error) resolve(reply);
          else reject(new UpstreamError(nameOf(error?.code), error?.details ?? ''));
        });
        signal.addEventListener('abort', cancel);
      }),
    close: () => client.close(),
  };
}

/** grpc-js passes on whatever the upstream sent as its status, even NaN. */
function nameOf(code: status = status.UNKNOWN): string {
  return (status[code] as string | undefined)?.toLowerCase() ?? 'unknown';
}
