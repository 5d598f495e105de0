// Anthropic's Messages API.
import { isRecord } from '../../basics/input/validate.ts';
import type { IdSource, Preset, Usage } from '../codecs/codec.ts';
import { sseEvent } from '../codecs/sse.ts';
import type { Finish } from '../script/script.ts';
import { argumentParts, chatPreset, INPUT_TOKENS, joinTexts, NOTHING, refuseToJoin } from './chat.ts';
import type { Failure, Piece, ToolCall } from './chat.ts';

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  409: 'conflict_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};
const STOP_REASONS: Record<Finish, string> = {
  stop: 'end_turn',
  length: 'max_tokens',
  'tool-calls': 'tool_use',
  'content-filter': 'refusal',
};
const NO_TEXT: Piece = { kind: 'text', text: '' };
const NO_DETAILS = { stop_sequence: null, stop_details: null };
const STOP = { type: 'message_stop' };

const API = {
  defaultMatches: ['POST */messages'],
  finishMarks: [/"stop_reason": ?"(end_turn|tool_use|max_tokens|refusal)"/, /\bmessage_stop\b/],
  keepAlive: events({ type: 'ping' }),
};

function events(...all: object[]): Buffer {
  return Buffer.concat(all.map((data) => sseEvent({ event: 'type' in data ? data.type : 'message', data })));
}

function usageOf({ input, output }: Usage): object {
  return { input_tokens: input, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: output };
}

function errorOf({ http, message }: Failure, requestId: string): object {
  const type = ERROR_TYPES[http] ?? (http >= 500 ? 'api_error' : 'invalid_request_error');
  return { type: 'error', error: { type, message }, request_id: requestId };
}

function blockOf(piece: Piece, ids: IdSource): object {
  if (piece.kind === 'native') return refuseToJoin();
  if (piece.kind === 'text') return { type: 'text', text: piece.text };
  const { index, id = `toolu_${ids.idOf(`tool call ${index}`, 24)}`, name, arguments: input } = piece;
  return { type: 'tool_use', id, name, input, caller: { type: 'direct' } };
}

/** A call with no arguments streams no JSON at all, not even `{}`. */
function inputParts(tool: ToolCall): string[] {
  return Object.keys(tool.arguments).length > 0 ? ['', ...argumentParts(tool)] : [''];
}

/** The content blocks of one stream: one for each run of text, and one for each tool call. */
class Blocks {
  readonly #ids: IdSource;
  #count = 0;
  #open: { index: number; kind: Piece['kind'] } | undefined;

  constructor(ids: IdSource) {
    this.#ids = ids;
  }

  lead(piece: Piece): Buffer {
    if (piece.kind === 'native') {
      // A script's own events may count on a first block of text, unless they start that block themselves.
      const isFirstBlock = piece.value.type === 'content_block_start' && piece.value.index === 0;
      return this.#count === 0 && !isFirstBlock ? this.lead(NO_TEXT) : NOTHING;
    }
    if (piece.kind === 'text' && this.#open?.kind === 'text') return NOTHING;
    const stop = this.#stop();
    const block = blockOf(piece.kind === 'text' ? NO_TEXT : { ...piece, arguments: {} }, this.#ids);
    this.#open = { index: this.#count++, kind: piece.kind };
    return events(...stop, { type: 'content_block_start', index: this.#open.index, content_block: block });
  }

  piece(piece: Piece): Buffer {
    const index = this.#open?.index;
    if (piece.kind === 'native') {
      if (piece.value.type === 'content_block_start') this.#count++;
      if (piece.value.type === 'content_block_stop' && piece.value.index === index) this.#open = undefined;
      return events(piece.value);
    }
    const deltas =
      piece.kind === 'text'
        ? [{ type: 'text_delta', text: piece.text }]
        : inputParts(piece).map((part) => ({ type: 'input_json_delta', partial_json: part }));
    return events(...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })));
  }

  closing(): Buffer {
    return events(...this.#stop());
  }

  #stop(): object[] {
    return this.#open ? [{ type: 'content_block_stop', index: this.#open.index }] : [];
  }
}

export const preset: Preset = chatPreset(API, ({ model = 'soak', stream }, call) => {
  const requestId = `req_${call.idOf('request', 24)}`;
  const common = { id: `msg_${call.idOf('message', 24)}`, type: 'message', role: 'assistant', model, ...NO_DETAILS };
  const blocks = new Blocks(call);
  return {
    streams: stream === true,
    idHeader: { 'request-id': requestId },
    opening: () =>
      events({
        type: 'message_start',
        message: { ...common, content: [], stop_reason: null, usage: usageOf({ input: INPUT_TOKENS, output: 0 }) },
      }),
    lead: (piece) => blocks.lead(piece),
    piece: (piece) => blocks.piece(piece),
    closing: ({ finish, usage }) => {
      const delta = { stop_reason: STOP_REASONS[finish], ...NO_DETAILS };
      return Buffer.concat([blocks.closing(), events({ type: 'message_delta', delta, usage: usageOf(usage) }, STOP)]);
    },
    closingWithoutFinish: () => events(STOP),
    errorEvent: (failure) => events(errorOf(failure, requestId)),
    whole: (pieces, { finish, usage }) => ({
      ...common,
      content: joinTexts(pieces).map((piece) => blockOf(piece, call)),
      stop_reason: STOP_REASONS[finish],
      usage: usageOf(usage),
    }),
    error: (failure) => errorOf(failure, requestId),
    isNativeToolCall: ({ content_block: block }) => isRecord(block) && block.type === 'tool_use',
  };
});
