import { gunzipSync, inflateSync } from 'node:zlib';
import { LARGEST_REQUEST_BYTES } from '../script/limits.ts';

export function decompress(bytes: Buffer, encoding: unknown): Buffer {
  if (encoding === undefined || encoding === 'identity') return bytes;
  return (encoding === 'deflate' ? inflateSync : gunzipSync)(bytes, { maxOutputLength: LARGEST_REQUEST_BYTES });
}
