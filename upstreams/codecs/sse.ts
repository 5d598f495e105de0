// Server-sent events, after section 9.2 of the HTML standard.
import { InputError } from '../../basics/input/input-error.ts';
import { isRecord } from '../../basics/input/validate.ts';
import type { UpstreamCall } from '../script/script.ts';
import type { Dialect, Preset } from './codec.ts';
import { checkSendable, plainDialect, proxyError, toBytes } from './plain.ts';

export const EVENT_STREAM = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' };
const FIELDS = ['event', 'id', 'retry', 'data'];

export function sseEvent({ data, ...others }: Record<string, unknown>): Buffer {
  const text = (value: unknown): string => toBytes(value).toString();
  const lines = Object.entries(others).map(([name, value]) => `${name}: ${text(value)}`);
  if (lines.some((line) => /[\r\n]/.test(line)))
    throw new InputError("an event's name, id and retry are one line each");
  const dataLines = text(data)
    .split(/\r\n|\r|\n/)
    .map((line) => `data: ${line}`);
  return Buffer.from(`${[...lines, ...dataLines].join('\n')}\n\n`);
}

/** Bytes pass as they are. An object with `data` and only an event's other fields is that event; anything else is data. */
function encode(message: unknown): Buffer {
  if (message instanceof Uint8Array) return toBytes(message);
  const isEvent = isRecord(message) && 'data' in message && Object.keys(message).every((key) => FIELDS.includes(key));
  return sseEvent(isEvent ? message : { data: message });
}

const dialect: Dialect = {
  ...plainDialect,
  headers: EVENT_STREAM,
  encode,
  ending: ({ status, trailers }, hasBegun) => {
    if (!status) return { trailers };
    if (!hasBegun) return proxyError(status);
    return { body: sseEvent({ event: 'error', data: { error: { status: status.http, message: status.message } } }) };
  },
};

/** Its answers have no ids, so any call will do. */
const dialectFor: (call: UpstreamCall) => Dialect = () => dialect;

export const preset = {
  rules: {
    checkMessage: (message) => {
      checkSendable(message);
      encode(message);
    },
    framed: true,
  },
  defaultMatches: ['*'],
  dialectFor,
} satisfies Preset;
