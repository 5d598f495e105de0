// Finds the messages in an HTTP body, however the network happened to cut it.
import { isUtf8 } from 'node:buffer';
import type { Span } from '../../logs/hidden.ts';
import { PREFIX_BYTES } from '../../upstreams/codecs/envelope.ts';
import { TooLargeError } from './decompress.ts';
import { MOST_PIECES, type Piece } from './transcript.ts';

/** A chunk of this size was most likely ended by a buffer or a frame, and not by its writer. */
const FULL_CHUNK = 16_000;

export const EVENT_STREAM = /^text\/event-stream/i;
const LINES = /ndjson|jsonl|json-?seq|json-?lines|stream\+json/i;
const ENVELOPES = /^application\/(grpc(?!-web-text)|connect\+)/i;

export function bytesOf(pieces: Piece[]): Buffer {
  return Buffer.concat(pieces.map(({ bytes }) => bytes));
}

/** `isStreamed` is false for a body of a stated length. `wholes` are places that no cut may fall inside. */
export function messagesIn(pieces: Piece[], type: string, isStreamed: boolean, wholes: Span[] = []): Piece[] {
  const body = bytesOf(pieces);
  const text = body.toString('latin1');
  const after = (pattern: RegExp): number[] => Array.from(text.matchAll(pattern), (end) => end.index + end[0].length);
  let ends: number[] = [];
  if (EVENT_STREAM.test(type)) ends = after(/(?:\r\n|\r(?!\n)|\n){2}/g);
  else if (LINES.test(type)) ends = after(/\n/g);
  else if (ENVELOPES.test(type)) ends = envelopeEnds(body);
  else if (isStreamed) ends = chunkEnds(pieces, body, isUtf8(body) || type.startsWith('text/'));
  if (ends.length > MOST_PIECES) throw new TooLargeError();
  const isInside = new Uint8Array(body.length);
  for (const { start, end } of wholes) isInside.fill(1, start + 1, end);
  return cut(pieces, body, [...ends.filter((end) => !isInside[end]), body.length]);
}

function envelopeEnds(body: Buffer): number[] {
  const ends: number[] = [];
  for (let at = 0; at + PREFIX_BYTES <= body.length; ends.push(at)) at += PREFIX_BYTES + body.readUInt32BE(at + 1);
  return ends.filter((end) => end <= body.length);
}

function chunkEnds(pieces: Piece[], body: Buffer, isText: boolean): number[] {
  let offset = 0;
  return pieces.flatMap(({ bytes }) => {
    let end = (offset += bytes.length);
    // The rest of a character goes with its start.
    if (isText) while (((body[end] ?? 0) & 0b1100_0000) === 0b1000_0000) end++;
    return bytes.length < FULL_CHUNK ? [end] : [];
  });
}

/** A message has the moment of the piece that completed it. */
function cut(pieces: Piece[], body: Buffer, ends: number[]): Piece[] {
  const messages: Piece[] = [];
  let [start, next, covered] = [0, 0, 0];
  for (const end of ends) {
    if (end <= start) continue;
    while (covered < end) covered += pieces[next++]?.bytes.length ?? Infinity;
    messages.push({ ...(pieces[next - 1] as Piece), bytes: body.subarray(start, end) });
    start = end;
  }
  return messages;
}
