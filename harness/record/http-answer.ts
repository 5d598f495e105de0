// Turns a plain HTTP response into steps.
import { isUtf8 } from 'node:buffer';
import { breakOf, HEALTH, paced, type Act, type Answer } from './answer.ts';
import type { Credentials } from './credentials.ts';
import { decompressed } from './decompress.ts';
import { bytesOf, EVENT_STREAM, messagesIn } from './framing.ts';
import { unlessEmpty, worthKeeping } from './headers.ts';
import { asEvent, readable } from './readable.ts';
import type { Ended } from './transcript.ts';

export async function httpAnswer(call: Ended, credentials: Credentials, keepsPauses: boolean): Promise<Answer> {
  const { head, ending } = call;
  const type = head?.headers['content-type'] ?? '';
  const encoding = head?.headers['content-encoding'];
  const plain = await decompressed(call.pieces, encoding);
  const body = bytesOf(plain ?? call.pieces);
  const text = body.toString('latin1');
  credentials.learnFields(isUtf8(body) ? body.toString() : text);
  const isStreamed = head?.headers['content-length'] === undefined;
  const messages = messagesIn(plain ?? call.pieces, plain ? type : '', isStreamed, credentials.foundIn(text));
  // The rest of an event that the caller did not wait for is unknown.
  if (ending.how === 'unfinished' && EVENT_STREAM.test(type) && !/[\r\n]{2}$/.test(text)) messages.pop();
  const events = EVENT_STREAM.test(type) ? messages.map(({ bytes }) => asEvent(bytes)) : [];
  const isSse = events.length > 0 && !events.includes(undefined);

  const acts: Act[] = messages.map((moment, index) => ({
    moment,
    step: { send: isSse ? events[index] : readable(moment.bytes) },
  }));
  if (head) {
    const headers = worthKeeping(head.headers, plain && /^content-(encoding|md5|digest)$/);
    // A replay counts its own bytes, but the answer to HEAD has none.
    if (call.method !== 'HEAD' || encoding) delete headers['content-length'];
    const status = head.status === 200 ? undefined : head.status;
    const isNeeded = status ?? unlessEmpty(headers) ?? acts.length === 0;
    if (isNeeded) acts.unshift({ moment: head, step: { head: { status, headers: unlessEmpty(headers) } } });
  }
  const broken = ending.how === 'end' ? undefined : breakOf(ending, call.transport === 'h2c');
  const trailers = ending.how === 'end' ? unlessEmpty(worthKeeping(ending.trailers)) : undefined;
  acts.push(broken?.act ?? { moment: ending, step: trailers && { end: { trailers } } });
  return {
    preset: isSse ? 'sse' : undefined,
    startAfter: call.heardInAll === undefined || messages[0]?.heard === 0 ? 'headers' : undefined,
    steps: paced(acts, { start: call.start, keepsPauses, takesTurns: false }),
    health: broken?.health ?? ((head?.status ?? 0) < 400 ? HEALTH.whole : HEALTH.error),
    outline: `${head?.status} ${type}`,
  };
}
