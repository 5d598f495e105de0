// The routes that the healthy requests used, and what each is called in the ids of its cases.
import { groupBy } from '../../../basics/group-by.ts';
import { isRecord } from '../../../basics/input/validate.ts';
import { acceptsGzip } from '../../../upstreams/codecs/gzip.ts';
import type { ParsedStep } from '../../../upstreams/engine/build-steps.ts';
import type { Call } from '../../../upstreams/engine/call.ts';
import { toBytes } from '../../../upstreams/codecs/plain.ts';
import type { Target } from '../cases/case.ts';
import type { HealthyCall, Round } from './healthy-rounds.ts';
import { messagesOf } from '../step-lists.ts';
import type { SweepUpstreams } from '../sweep-upstreams.ts';

const FORMATS = [
  ['sse', /^text\/event-stream/i],
  ['lines', /ndjson|jsonl/i],
  ['grpc', /^application\/grpc/i],
  ['json', /^application\/json/i],
] as const;
/** Like fetch(), which is known by a header, these decode what there is of a gzip body and report nothing. */
const LENIENT_CLIENTS = /^(axios|node-fetch|undici|python-(requests|urllib3|httpx))\b/i;

/** By route, the latest of its longest answers. */
export function longestAnswers(rounds: Round[]): Map<number, HealthyCall> {
  const calls = rounds.flatMap((round) => round.calls);
  const inOrder = calls.sort((a, b) => a.route - b.route || messagesOf(a.steps).length - messagesOf(b.steps).length);
  return new Map(inOrder.map((call) => [call.route, call]));
}

export function targetsOf(rounds: Round[], upstreams: SweepUpstreams): Target[] {
  const targets: Target[] = [];
  for (const [upstream, calls] of groupBy(longestAnswers(rounds).values(), (call) => call.upstream)) {
    const chief = longestOf(calls, ({ steps }) => messagesOf(steps).length);
    for (const call of calls) {
      const { route, steps, sent, exchange } = call;
      const { live, member } = upstreams.at(route);
      const finishMarks = (!exchange.call.dialect.joinsMessages && live.preset?.finishMarks) || [];
      const { isRpc } = member.scripted.player.codec;
      const own = isRpc ? live.name.replace(/^.*\//, '') : live.name;
      targets.push({
        route,
        upstream,
        name: calls.length === 1 ? upstream : nameInIds(upstream && `${upstream}/`, own, route, targets),
        messages: messagesOf(steps).length,
        largestBytes: sent.reduce((most: number, message) => Math.max(most, toBytes(message).length), 0),
        isRpc,
        isHttp2: ':method' in exchange.call.headers,
        isWebSocket: exchange.wire.webSocket !== undefined,
        isFramed: exchange.call.dialect.enveloped || live.preset !== undefined,
        isChief: upstream !== '' && call === chief,
        calls: Math.max(
          1,
          Math.min(...rounds.map((round) => round.calls.filter((each) => each.route === route).length)),
        ),
        ...shapeTraitsOf(call),
        hasFinish: finishMarks.length > 0,
        finishMarks,
        keepAlive: live.preset?.keepAlive,
        isJoined: exchange.call.dialect.joinsMessages === true,
        defersText: (exchange.call.dialect.joinsMessages || exchange.call.dialect.defersText) === true,
        isSometimes: rounds.some((round) => !round.calls.some((each) => each.route === route)),
        isDetached: false,
        followers: [],
      });
    }
  }
  return targets;
}

function shapeTraitsOf({
  steps,
  exchange: { call },
}: HealthyCall): Pick<Target, 'format' | 'isSelfContained' | 'gzip'> {
  const head = steps.find(({ kind }) => kind.name === 'head')?.argument;
  const own = Object.entries(isRecord(head) && isRecord(head.headers) ? head.headers : {});
  const headers = new Map(
    [...Object.entries(call.dialect.headers), ...own].map(([name, value]) => [name.toLowerCase(), String(value)]),
  );
  // An answer that its script has compressed is bytes to us.
  const type = headers.has('content-encoding') ? '' : (headers.get('content-type') ?? '');
  return {
    format: FORMATS.find(([, pattern]) => pattern.test(type))?.[0],
    isSelfContained: !steps.some(({ kind }) => ['receive', 'hold', 'stall'].includes(kind.name)),
    gzip: undefined,
  };
}

/** Whether the subject asked for gzip in this call, and whether its client would notice a body that ends too soon. */
export function gzipOf({ format, isRpc, isWebSocket }: Target, { headers }: Call, steps: ParsedStep[]): Target['gzip'] {
  if (
    JSON.stringify(steps.find(({ kind }) => kind.name === 'head')?.argument ?? '')
      .toLowerCase()
      .includes('content-encoding')
  )
    return undefined;
  if (
    !acceptsGzip(
      format === 'grpc' ? headers['grpc-accept-encoding'] : !isRpc && !isWebSocket && headers['accept-encoding'],
    )
  )
    return undefined;
  return 'sec-fetch-mode' in headers || LENIENT_CLIENTS.test(headers['user-agent'] ?? '') ? 'lenient' : 'strict';
}

/** The first of those that tie. */
export function longestOf<Item>(items: Item[], lengthOf: (item: Item) => number): Item {
  return items.reduce((most, item) => (lengthOf(item) > lengthOf(most) ? item : most));
}

/** A case is found by its id, so of two routes with one name the second would never be played. */
function nameInIds(lead: string, given: string, route: number, others: Target[]): string {
  const name = given.replaceAll(/[^\w.]+/g, '-').replaceAll(/^-|-$/g, '') || `route-${route + 1}`;
  const isTaken = others.some((other) => other.name.toLowerCase() === (lead + name).toLowerCase());
  return isTaken ? nameInIds(lead, `${name}-${route + 1}`, route, others) : lead + name;
}
