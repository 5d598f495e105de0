// A message that a step sends: fixed, and then checked early and encoded once, or computed from the call.
import * as v from 'valibot';
import { InputError } from '../../input/input-error.ts';
import type { Schema } from '../../input/validate.ts';
import { preview } from '../../logs/timeline.ts';
import type { Dialect } from '../codecs/codec.ts';
import { toBytes } from '../codecs/plain.ts';
import type { Exchange } from './exchange.ts';
import type { UpstreamCall } from './script.ts';
import type { Place } from './step.ts';

export const message: Schema<unknown> = v.pipe(
  v.unknown(),
  v.check((value) => value !== undefined && value !== null, 'needs a message'),
);

/** Returns the function that gives the message's bytes for a call. */
export function prepareMessage(value: unknown, place: Place): (exchange: Exchange) => Buffer {
  place.messages++;
  if (typeof value === 'function') {
    return (exchange) => {
      const computed = (value as (call: UpstreamCall) => unknown)(exchange.call);
      if (computed === undefined || computed instanceof Promise) {
        throw new InputError('a function that computes a message must return it, not a promise or nothing');
      }
      if (exchange.stage.tell) exchange.tell(`sends ${preview(toBytes(computed))}`);
      return exchange.call.dialect.encode(computed);
    };
  }
  place.rules.checkMessage(value);
  let encoded: { dialect: Dialect; bytes: Buffer } | undefined;
  return (exchange) => {
    const { dialect } = exchange.call;
    if (encoded?.dialect !== dialect) encoded = { dialect, bytes: dialect.encode(value) };
    if (exchange.stage.tell) exchange.tell(`sends ${preview(toBytes(value))}`);
    return encoded.bytes;
  };
}
