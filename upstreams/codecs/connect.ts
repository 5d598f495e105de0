// The Connect protocol, after https://connectrpc.com/docs/protocol. The content type says whether a call streams.
import type { Headers } from '../wire/wire.ts';
import type { Codec, Dialect, Ending, Outcome } from './codec.ts';
import { END_OF_STREAM, envelope } from './envelope.ts';
import { decompress } from './gzip.ts';
import { serialize, type Methods } from './methods.ts';
import { plainDialect, toBytes } from './plain.ts';
import type { Status } from './status.ts';

const CONTENT_TYPE = /^application\/(connect\+)?(json|proto)\b/i;
const UNARY = { requestStream: false, responseStream: false };
const NOT_CONNECT: Dialect = {
  ...plainDialect,
  refusal: { http: 415, message: 'its content-type is not one of the Connect protocol' },
};

export function connectCodec(methods: Methods): Codec {
  return {
    isRpc: true,
    rulesFor: (path) => {
      const method = methods.require(path);
      return {
        shape: method?.shape,
        checkMessage: (message) => method && serialize(method.response, message, 'toBinary'),
        // A unary call's status is its HTTP status, which goes out first.
        lateErrors: !method?.shape || method.shape.requestStream || method.shape.responseStream,
      };
    },
    dialectFor: ({ headers }, path) => {
      const [contentType, streams, format] = CONTENT_TYPE.exec(headers['content-type']?.toLowerCase() ?? '') ?? [];
      if (!contentType) return NOT_CONNECT;
      const { shape, request, response } = methods.find(path);
      const read = (bytes: Buffer): unknown =>
        format === 'json' ? request.fromJson(bytes) : request.fromBinary(bytes);
      const write = (message: unknown): Uint8Array =>
        serialize(response, message, format === 'json' ? 'toJson' : 'toBinary');
      const common = { headers: { 'content-type': contentType }, enveloped: streams !== undefined };
      if (!streams) {
        return {
          ...common,
          shape: UNARY,
          decode: read,
          encode: (message) => toBytes(write(message)),
          ending: unaryEnding,
        };
      }
      return {
        ...common,
        shape,
        decode: (bytes, compressed) =>
          read(compressed ? decompress(bytes, headers['connect-content-encoding']) : bytes),
        encode: (message) => envelope(write(message)),
        ending: streamEnding,
      };
    },
  };
}

function errorOf(status: Status | undefined): object | undefined {
  if (!status?.name || status.name === 'OK') return undefined;
  return { code: status.name === 'CANCELLED' ? 'canceled' : status.name.toLowerCase(), message: status.message };
}

function proxyError(status: Status): Ending {
  return { ...plainDialect.ending({ status }, false), headers: { 'content-type': 'text/plain' } };
}

function unaryEnding({ status, trailers = {} }: Outcome): Ending {
  if (status && !status.name) return proxyError(status);
  const headers: Headers = Object.fromEntries(
    Object.entries(trailers).map(([name, value]) => [`trailer-${name}`, value]),
  );
  const error = errorOf(status);
  if (!error) return { headers };
  return { status: status?.http, headers: { ...headers, 'content-type': 'application/json' }, body: toBytes(error) };
}

function streamEnding({ status, trailers }: Outcome): Ending {
  if (status && !status.name) return proxyError(status);
  const metadata =
    trailers && Object.fromEntries(Object.entries(trailers).map(([name, value]) => [name, [value].flat().map(String)]));
  return { body: envelope(toBytes({ error: errorOf(status), metadata }), END_OF_STREAM) };
}
