// gRPC over HTTP/2, after PROTOCOL-HTTP2.md in the grpc/grpc repository.
import type { Headers } from '../wire/wire.ts';
import type { Codec, Dialect, Ending, Outcome } from './codec.ts';
import { envelope } from './envelope.ts';
import { decompress } from './gzip.ts';
import { serialize, type Method, type Methods } from './methods.ts';
import { plainDialect } from './plain.ts';
import { STATUS_NAMES } from './status.ts';

const HEADERS = { 'content-type': 'application/grpc' };
const SUCCESS: Ending = { trailers: { 'grpc-status': '0' } };
const NOT_GRPC: Dialect = {
  ...plainDialect,
  refusal: { http: 415, message: 'its content-type is not application/grpc' },
};

export function grpcCodec(methods: Methods): Codec {
  const dialects = new Map<Method, Dialect>();
  return {
    isRpc: true,
    rulesFor: (path) => {
      const method = methods.require(path) ?? (methods.hasSchema ? undefined : methods.find(''));
      return {
        shape: method?.shape,
        checkMessage: (message) => method && serialize(method.response, message, 'toBinary'),
        lateErrors: true,
      };
    },
    dialectFor: ({ headers }, path) => {
      if (!headers['content-type']?.startsWith('application/grpc')) return NOT_GRPC;
      const method = methods.find(path);
      const encoding = headers['grpc-encoding'];
      if (encoding !== undefined && encoding !== 'identity') return dialect(method, encoding);
      if (!dialects.has(method)) dialects.set(method, dialect(method, undefined));
      return dialects.get(method) as Dialect;
    },
  };
}

function dialect({ shape, request, response }: Method, encoding: unknown): Dialect {
  return {
    headers: HEADERS,
    shape,
    enveloped: true,
    decode: (bytes, compressed) => request.fromBinary(compressed ? decompress(bytes, encoding) : bytes),
    encode: (message) => envelope(serialize(response, message, 'toBinary')),
    ending,
  };
}

function ending({ status, trailers }: Outcome, hasBegun: boolean): Ending {
  if (!status && !trailers) return SUCCESS;
  // A bare HTTP status is what a proxy in front of the upstream would give.
  if (status && !status.name)
    return { ...plainDialect.ending({ status }, hasBegun), headers: { 'content-type': 'text/plain' } };
  const all: Headers = {
    'grpc-status': String(STATUS_NAMES.indexOf(status?.name ?? 'OK')),
    ...(status?.message ? { 'grpc-message': percentEncode(status.message) } : {}),
    ...trailers,
  };
  // An error before any data is "trailers-only": one HEADERS frame that ends the stream.
  return hasBegun || !status ? { trailers: all } : { headers: all };
}

function percentEncode(text: string): string {
  return Buffer.from(text)
    .toString('latin1')
    .replaceAll(/[^ -$&-~]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase()}`);
}
