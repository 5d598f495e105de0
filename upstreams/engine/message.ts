// A message that a step sends: fixed, and then checked early and encoded once, or computed from the call.
import * as v from 'valibot';
import { InputError } from '../../basics/input/input-error.ts';
import { spelledAs } from '../../basics/input/nearest.ts';
import { isRecord, type Schema } from '../../basics/input/validate.ts';
import { preview } from '../../basics/text.ts';
import type { Dialect } from '../codecs/codec.ts';
import { toBytes } from '../codecs/plain.ts';
import type { UpstreamCall } from '../script/script.ts';
import type { Exchange } from './exchange.ts';
import type { Place } from './step.ts';

export const message: Schema<unknown> = v.pipe(
  v.unknown(),
  v.check((value) => value !== undefined, 'needs a message'),
);

const NOTATIONS = {
  hex: (digits: string) => /^[\da-f]*$/i.test(digits) && digits.length % 2 === 0,
  base64: (digits: string) => /^[\w+/-]*={0,2}$/.test(digits) && digits.replaceAll('=', '').length % 4 !== 1,
};

/** A file has no bytes, so it writes them as `{ $hex: … }` or `{ $base64: … }`. No field of a .proto starts with `$`. */
export function readBytes(value: unknown): unknown {
  const [key, ...others] = isRecord(value) && !(value instanceof Uint8Array) ? Object.keys(value) : [];
  const notation = key?.startsWith('$') ? spelledAs(key.slice(1), ['hex', 'base64'] as const) : undefined;
  if (!key || !notation) return value;
  const text = (value as Record<string, unknown>)[key];
  const digits = typeof text === 'string' ? text.replaceAll(/\s/g, '') : undefined;
  if (others.length > 0) throw new InputError('takes no other key beside it', [key]);
  if (digits === undefined || !NOTATIONS[notation](digits)) throw new InputError(`is not ${notation}`, [key]);
  return Buffer.from(digits, notation);
}

/** Returns the action that sends the message. */
export function prepareMessage(given: unknown, place: Place): (exchange: Exchange) => Promise<void> | void {
  const value = readBytes(given);
  const tell = place.isAmidMany ? undefined : tellOfSending;
  if (typeof value === 'function') {
    return (exchange) => {
      const computed = (value as (call: UpstreamCall) => unknown)(exchange.call);
      if (computed === undefined || computed instanceof Promise) {
        throw new InputError('a function that computes a message must return it, not a promise or nothing');
      }
      tell?.(exchange, computed);
      return exchange.send(exchange.call.dialect.encode(computed));
    };
  }
  place.rules.checkMessage(value);
  let encoded: { dialect: Dialect; bytes: Buffer } | undefined;
  return (exchange) => {
    const { dialect } = exchange.call;
    if (encoded?.dialect !== dialect) encoded = { dialect, bytes: dialect.encode(value) };
    tell?.(exchange, value);
    return exchange.send(encoded.bytes);
  };
}

function tellOfSending(exchange: Exchange, value: unknown): void {
  if (exchange.host.tellsAll) exchange.tell(`sends ${preview(toBytes(value))}`);
}
