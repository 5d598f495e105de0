// The live heap of an upstream after 100,000 calls and after a million, with every call counted.
import { countRoutes } from '../../upstreams/counts.ts';
import { PROTO, upstreamFor } from '../support/upstream.ts';
import { h2load } from './h2load.ts';

function liveHeap() {
  globalThis.gc?.();
  globalThis.gc?.();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

for (const protocol of ['http1', 'h2c', 'grpc']) {
  const isGrpc = protocol === 'grpc';
  // Some calls wait, so that the bookkeeping of calls in flight is measured too.
  const steps = [{ delay: 1, when: { probability: 0.01 } }, { send: isGrpc ? { value: 'ok' } : 'ok' }];
  const script = { protocol, routes: [{ match: '*', steps }], ...(isGrpc && { proto: PROTO }) };
  const upstream = await upstreamFor({ teardown: () => {} }, script);

  await h2load(protocol, upstream.url, ['-n', '100000']);
  const early = liveHeap();
  await h2load(protocol, upstream.url, ['-n', '900000']);
  const late = liveHeap();
  const [{ calls }] = countRoutes(upstream.player);
  upstream.close();

  const isMet = calls === 1_000_000 && Math.abs(late / early - 1) <= 0.1;
  const sizes = [early, late].map((bytes) => (bytes / 2 ** 20).toFixed(1)).join(' to ');
  console.log(
    `${isMet ? 'met   ' : 'MISSED'}  ${protocol}: ${calls} calls counted; heap ratio ${(late / early).toFixed(3)} (${sizes} MiB)`,
  );
  if (!isMet) process.exitCode = 1;
}
