// What the presets for chat APIs share: a script sends pieces of an answer, which stream or are joined as the caller asks.
import * as v from 'valibot';
import { InputError } from '../../basics/input/input-error.ts';
import { fields, isRecord, validate } from '../../basics/input/validate.ts';
import type { Dialect, IdSource, Preset, Usage } from '../codecs/codec.ts';
import { checkSendable, JSON_TYPE, plainDialect, toBytes } from '../codecs/plain.ts';
import { EVENT_STREAM } from '../codecs/sse.ts';
import type { Finish, UpstreamCall } from '../script/script.ts';
import { http } from '../wire/node-http.ts';
import type { Headers } from '../wire/wire.ts';

export interface ToolCall {
  kind: 'tool';
  /** Counts the answer's tool calls from 0. */
  index: number;
  id?: string;
  name: string;
  arguments: Record<string, unknown>;
}

/** A `native` piece is in the API's own notation. */
export type Piece = { kind: 'text'; text: string } | ToolCall | { kind: 'native'; value: Record<string, unknown> };

export interface Outcome {
  finish: Finish;
  usage: Usage;
}

/** One API's way to write one answer. Its methods are called in the order in which their bytes go out. */
export interface ChatFormat {
  streams: boolean;
  /** Those of a stream that is not server-sent events. */
  headers?: Headers;
  /** The header that has the request's id, which every answer gets. */
  idHeader?: Headers;
  opening(): Buffer;
  /** Even an error needs the opening before it. */
  alwaysOpens?: boolean;
  /** What closes the last block and opens this piece's. It is no part of the piece, so a fault on that spares it. */
  lead?(piece: Piece): Buffer;
  piece(piece: Piece): Buffer;
  /** The finish, and all that follows it. */
  closing(outcome: Outcome): Buffer;
  /** What the stream ends with if only its finish is missing. */
  closingWithoutFinish(usage: Usage): Buffer;
  errorEvent(failure: Failure, carriesOn: boolean): Buffer;
  whole(pieces: Piece[], outcome: Outcome): object;
  error(failure: Failure): object;
  isNativeToolCall?(value: Record<string, unknown>): boolean;
}

export interface Failure {
  http: number;
  message: string;
}

/** Unless the script says otherwise, a question costs this much, and each piece of the answer one token. */
export const INPUT_TOKENS = 10;
export const NOTHING = Buffer.alloc(0);

const toolMessage = fields({
  tool: fields({
    name: v.string('needs a name'),
    arguments: v.optional(v.custom<Record<string, unknown>>(isRecord, 'expected fields'), {}),
    id: v.optional(v.string()),
  }),
});

export function chatPreset(
  api: Pick<Preset, 'defaultMatches' | 'finishMarks' | 'keepAlive'>,
  formatFor: (request: Record<string, unknown>, call: UpstreamCall & IdSource) => ChatFormat,
): Preset {
  const checkMessage = (message: unknown): void => {
    checkSendable(message);
    pieceOf(message, 0);
  };
  return {
    rules: { checkMessage, framed: true, hasUsage: true, hasClosing: true, flaws: ['omitted', 'no-status'] },
    ...api,
    // A caller that sends no JSON has not asked for anything, and gets the stream.
    dialectFor: (call) => chatDialect(formatFor(isRecord(call.message) ? call.message : { stream: true }, call)),
  };
}

/** The APIs stream a call's arguments in parts that are not JSON by themselves. No word is cut, so a sweep finds each. */
export function argumentParts(tool: ToolCall): string[] {
  const json = JSON.stringify(tool.arguments);
  const at = Math.max(1, json.indexOf(':'));
  return [json.slice(0, at), json.slice(at)];
}

/** Each run of text as one piece. */
export function joinTexts(pieces: Piece[]): Piece[] {
  const joined: Piece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (last?.kind === 'text' && piece.kind === 'text') last.text += piece.text;
    else joined.push({ ...piece });
  }
  return joined;
}

export function refuseToJoin(): never {
  throw new InputError('only text and tool calls can be joined into an answer that does not stream');
}

function pieceOf(message: unknown, toolCalls: number): Piece {
  if (typeof message !== 'object' || message === null) return { kind: 'text', text: toBytes(message).toString() };
  if (!('tool' in message)) return { kind: 'native', value: message as Record<string, unknown> };
  return { kind: 'tool', index: toolCalls, ...validate(toolMessage, message).tool };
}

function chatDialect(format: ChatFormat): Dialect {
  const { streams } = format;
  const kept: Piece[] = [];
  let [pieces, toolCalls] = [0, 0];
  let isOpened = !streams;
  let lead: Buffer = NOTHING;
  const takeLead = (): Buffer => {
    const taken = isOpened ? lead : format.opening();
    [isOpened, lead] = [true, NOTHING];
    return taken;
  };
  const opened = (write: () => Buffer, needsOpening = true): Buffer =>
    Buffer.concat([needsOpening ? takeLead() : NOTHING, write()]);
  return {
    ...plainDialect,
    headers: { ...(streams ? (format.headers ?? EVENT_STREAM) : JSON_TYPE), ...format.idHeader },
    joinsMessages: !streams,
    opening: takeLead,
    encode: (message) => {
      if (message instanceof Uint8Array) return toBytes(message);
      const piece = pieceOf(message, toolCalls);
      pieces++;
      if (piece.kind === 'tool' || (piece.kind === 'native' && format.isNativeToolCall?.(piece.value))) toolCalls++;
      if (!streams) {
        kept.push(piece);
        return NOTHING;
      }
      lead = opened(() => format.lead?.(piece) ?? NOTHING);
      return format.piece(piece);
    },
    ending: (completion, hasBegun) => {
      const { status, flaw, trailers, carriesOn = false } = completion;
      const { usage = { input: INPUT_TOKENS, output: pieces }, finish = toolCalls > 0 ? 'tool-calls' : 'stop' } =
        completion;
      const alwaysOpens = format.alwaysOpens === true;
      if (flaw === 'no-status' && streams)
        return { body: opened(() => format.closingWithoutFinish(usage), alwaysOpens) };
      if (flaw) return {};
      if (status) {
        const failure = { http: status.http, message: status.message ?? http.STATUS_CODES[status.http] ?? 'error' };
        return hasBegun && streams
          ? { body: opened(() => format.errorEvent(failure, carriesOn), alwaysOpens || carriesOn) }
          : { status: status.http, headers: JSON_TYPE, body: toBytes(format.error(failure)) };
      }
      const outcome = { finish, usage };
      return { trailers, body: streams ? opened(() => format.closing(outcome)) : toBytes(format.whole(kept, outcome)) };
    },
  };
}
