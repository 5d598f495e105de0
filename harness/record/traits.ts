// The things about a request that a route's `match` could ask for, to tell it from another to the same path.
import { isRecord } from '../../basics/input/validate.ts';
import { looksLikeKey } from '../../logs/secret-values.ts';
import { isCredential, type Credentials } from './credentials.ts';
import { survivesFile } from './readable.ts';
import type { Transcript } from './transcript.ts';

const MOST_FIELDS = 100;
const LONGEST_VALUE = 4096;

/** The lower it is, the more likely a trait is the reason why an answer differs. */
export const RANK = { selector: 0, negotiation: 1, query: 2, content: 3, header: 4, serial: 5 } as const;

const SELECTOR = /^(stream\w*|method|op|operation(_?name)?|action|command|cmd|type|kind|model)$/i;
const NEGOTIATION = /^(accept|content-type|range|if-none-match|last-event-id|x-amz-target|soapaction)$/;
/** They change from one repeat to the next, so a route that asked for them would never match again. */
const FLEETING_FIELD =
  /^(_|t|ts|(time_?stamp|nonce|(request|trace|span|correlation)_?id|idempotency_?key)|x-amz-date)$/i;
const FLEETING_HEADER =
  /^(:|sec-(?!websocket-protocol)|x-(stainless|forwarded|b3)-|(host|connection|upgrade|te|expect|user-agent|baggage|referer|if-(un)?modified-since)$)|(-id|length|encoding|date|time(out|stamp)?(-ms)?|key|nonce|signature|sha256|md5|digest)$|trace|retry|attempt/;

export interface Trait {
  key: string;
  rank: number;
  query?: [name: string, value: string];
  header?: [name: string, value: string];
  /** Text that the body contains, or fields that it has. */
  body?: unknown;
}

export interface RequestBody {
  fields?: unknown;
  text?: string;
  /** Whether a replay would find these fields in it. */
  has?: (fields: object) => boolean;
}

function trait(rank: number, wanted: Omit<Trait, 'key' | 'rank'>): Trait {
  return { key: JSON.stringify(wanted), rank, ...wanted };
}

export function traitsOf(call: Transcript, body: RequestBody, credentials: Credentials): Trait[] {
  const traits: Trait[] = [];
  for (const [name, value] of call.query) {
    if (isCredential(name, value) || FLEETING_FIELD.test(name)) continue;
    traits.push(trait(SELECTOR.test(name) ? RANK.negotiation : RANK.query, { query: [name, value] }));
  }
  // Every handshake has it, and no plain call to the same path.
  if (call.transport === 'ws') traits.push(trait(RANK.selector, { header: ['sec-websocket-version', '13'] }));
  for (const [name, given] of Object.entries(call.headers)) {
    const value = String(given);
    const negotiates = NEGOTIATION.test(name) && !/boundary=|^\*\/\*$/.test(value);
    // Any header may carry a key, whatever its name.
    const isUnfit = NEGOTIATION.test(name) || FLEETING_HEADER.test(name) || looksLikeKey(value);
    if (isCredential(name, value) || (isUnfit && !negotiates)) continue;
    traits.push(trait(negotiates ? RANK.negotiation : RANK.header, { header: [name, value] }));
  }
  if (isRecord(body.fields))
    traits.push(...fieldTraits(body.fields).filter((each) => body.has?.(each.body as object) ?? true));
  else if (body.text) traits.push(trait(RANK.content, { body: withoutCredentials(body.text) }));
  const usable = traits.filter(({ key, body }) => key.length <= LONGEST_VALUE && body !== '');
  return usable.filter(({ key }) => credentials.foundIn(key).length === 0);
}

/** Of a form, the longest run of pairs that has none. */
function withoutCredentials(text: string): string {
  const pairs = /(?<=^|&)([\w.-]+)=([^&]*)|"([\w-]+)"\s*:\s*"([^"]*)"/g;
  const runs = text
    .slice(0, 2 * LONGEST_VALUE)
    .replaceAll(pairs, (pair, ...[a, b, c, d]: (string | undefined)[]) =>
      isCredential(a ?? c ?? '', b ?? d ?? '') ? '\uffff' : pair,
    );
  return runs.split('\uffff').reduce((longest, run) => (run.length > longest.length ? run : longest));
}

/** One for each value in the fields, the outermost first. */
function fieldTraits(fields: Record<string, unknown>): Trait[] {
  const traits: Trait[] = [];
  const queue = [{ name: '', value: fields as unknown, depth: 0, place: (wanted: unknown): unknown => wanted }];
  for (const { name, value, depth, place } of queue) {
    const add = (key: string, inner: unknown, around: (wanted: unknown) => unknown): void => {
      const isUsable = !FLEETING_FIELD.test(key) && !isCredential(key, typeof inner === 'string' ? inner : '0');
      if (isUsable && queue.length < MOST_FIELDS)
        queue.push({ name: key, value: inner, depth: depth + 1, place: (wanted) => place(around(wanted)) });
    };
    if (isRecord(value)) for (const key of Object.keys(value)) add(key, value[key], (wanted) => ({ [key]: wanted }));
    else if (Array.isArray(value) && value.some(isRecord)) {
      // A list matches only one of its own length, in which `{}` stands for any item. A chat's news is at its end.
      if (value.every(isRecord) && value.length <= MOST_FIELDS)
        for (let at = value.length - 1; at >= 0; at--)
          add(name, value[at], (wanted) => value.map((_, index) => (index === at ? wanted : {})));
    } else if (survivesFile(place(value))) {
      traits.push(trait(rankOf(name, value, depth, 'jsonrpc' in fields), { body: place(value) }));
    }
  }
  return traits;
}

function rankOf(name: string, value: unknown, depth: number, isJsonRpc: boolean): number {
  if (isJsonRpc && name === 'id' && depth === 1) return RANK.serial;
  if (isJsonRpc && name === 'name' && depth === 2) return RANK.query;
  if (depth > 1 || value === false || value === null) return RANK.content;
  if (/^(stream|method)$/.test(name)) return RANK.selector;
  return SELECTOR.test(name) || value === true ? RANK.query : RANK.content;
}

/** A route's `match`, in its short form where that will do. */
export function matchFor(method: string | undefined, path: string, traits: Trait[]): unknown {
  const query = new URLSearchParams(traits.flatMap(({ query }) => (query ? [query] : []))).toString();
  const target = query ? `${path}?${query}` : path;
  const headers = traits.flatMap(({ header }) => (header ? [header] : []));
  const body = traits.map(({ body }) => body).reduce(merged, undefined);
  if (headers.length === 0 && body === undefined) return method ? `${method} ${target}` : target;
  return { method, path: target, headers: headers.length > 0 ? Object.fromEntries(headers) : undefined, body };
}

function merged(one: unknown, other: unknown): unknown {
  if (Array.isArray(one) && Array.isArray(other)) return one.map((item, at) => merged(item, other[at]));
  if (!isRecord(one) || !isRecord(other)) return other === undefined ? one : other;
  const own = (fields: Record<string, unknown>, key: string): unknown =>
    Object.hasOwn(fields, key) ? fields[key] : undefined;
  const keys = Object.keys({ ...one, ...other });
  return Object.fromEntries(keys.map((key) => [key, merged(own(one, key), own(other, key))]));
}
