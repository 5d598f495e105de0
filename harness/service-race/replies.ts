// A reply as items to compare, and in words.
import { preview } from '../../basics/text.ts';
import type { Reply } from '../client/call.ts';
import { itemsOf, parseJson, type Item } from '../stores/data/item.ts';

/** These tell how an answer travelled, and not what it is. Two correct requests may pass a cache, a limiter or a logger in either order. */
const OF_THE_WAY =
  /^(date|age|connection|keep-alive|transfer-encoding|content-(length|md5)|server-timing|retry-after|x-response-time)$|digest$|rate-?limit|request-?id|correlation|trace|cache(?!-control)/;
/** Any other ETag is a digest of the body, which is compared itself. */
const VERSION = /^(W\/)?"?v?\d{1,9}"?$/;

export const replyGroup = (actor: string): string => `reply ${actor}`;

export function replyItems(group: string, name: string, reply: Reply | undefined): Item[] {
  if (!reply) return [];
  const { status = 'none', ended, text } = reply;
  const headers = Object.fromEntries(
    Object.entries(reply.headers).filter(([header, value]) =>
      header === 'etag' ? VERSION.test(String(value)) : !OF_THE_WAY.test(header),
    ),
  );
  return itemsOf({ group, name }, { status, ...(ended !== 'complete' && { ended }), body: parseJson(text), headers });
}

export function describeReply({ status, ended, text }: Reply): string {
  const body = /^[[{].{0,200}$/.test(text.trim()) ? text.trim() : text && preview(text);
  return [status ?? 'no head', body, ended !== 'complete' && 'and then a broken connection'].filter(Boolean).join(' ');
}
