import { defineDrop, dropVariant } from '../engine/drop-connection.ts';
import type { RouteTraits, SweepVariant } from '../engine/sweep-variant.ts';

const LEAST_LENGTH = 100_000;
/** More than any preset puts around a message. Escapes can make the message itself six times as long. */
const FRAMING_BYTES = 1024;

/** The stated length is more than the whole answer has. */
function shortOfLength({ messages, largestBytes }: RouteTraits): SweepVariant {
  const length = Math.max(LEAST_LENGTH, messages * (6 * largestBytes + FRAMING_BYTES));
  return {
    name: 'close-short-of-length',
    does: 'closes a response of a stated length',
    prelude: [{ head: { headers: { 'content-length': length } } }],
    steps: [{ close: true }],
    where: 'after-data',
    byDefault: ['middle'],
    rank: 15,
  };
}

export default defineDrop('close', {
  summary: 'Closes the connection in order, with a FIN.',
  sweep: (route) => [
    { ...dropVariant('close', route), rank: 10, isForEveryRoute: true },
    ...(route.isRpc || route.isWebSocket ? [] : [shortOfLength(route)]),
  ],
});
