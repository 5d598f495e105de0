// OpenAI's chat completions. The time is fixed, so that a replay repeats.
import { isRecord } from '../../basics/input/validate.ts';
import type { IdSource, Preset, Usage } from '../codecs/codec.ts';
import { sseEvent } from '../codecs/sse.ts';
import type { Finish } from '../script/script.ts';
import type { Headers } from '../wire/wire.ts';
import { argumentParts, chatPreset, refuseToJoin, type Failure, type Piece, type ToolCall } from './chat.ts';

interface ToolCallDelta {
  index?: number;
  id?: string;
  type?: string;
  function?: { name?: string; arguments?: string };
}

interface Delta {
  content?: string | null;
  tool_calls?: ToolCallDelta[];
}

const API = {
  defaultMatches: ['POST */chat/completions'],
  finishMarks: [/"finish_reason": ?"(stop|tool_calls|length|content_filter)"/, /\[DONE\]/],
};
const FINISH_REASONS: Record<Finish, string> = {
  stop: 'stop',
  length: 'length',
  'tool-calls': 'tool_calls',
  'content-filter': 'content_filter',
};
const ERROR_KINDS: Record<number, object> = {
  401: { code: 'invalid_api_key' },
  429: { type: 'requests', code: 'rate_limit_exceeded' },
};
const DONE = sseEvent({ data: '[DONE]' });

export function openAiError({ http, message }: Failure): { error: object } {
  const type = http >= 500 ? 'server_error' : 'invalid_request_error';
  return { error: { message, type, param: null, code: null, ...ERROR_KINDS[http] } };
}

export function openAiIdHeader(ids: IdSource): Headers {
  return { 'x-request-id': `req_${ids.idOf('request', 32)}` };
}

export function openAiCallId({ id, index }: ToolCall, ids: IdSource): string {
  return id ?? `call_${ids.idOf(`tool call ${index}`, 24)}`;
}

function usageOf({ input, output }: Usage): object {
  return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
}

function deltasOf(piece: Piece, ids: IdSource): Delta[] {
  if (piece.kind === 'text') return [{ content: piece.text }];
  if (piece.kind === 'native') return [piece.value];
  const { index, name } = piece;
  return [
    { index, id: openAiCallId(piece, ids), type: 'function', function: { name, arguments: '' } },
    ...argumentParts(piece).map((part) => ({ index, function: { arguments: part } })),
  ].map((call) => ({ tool_calls: [call] }));
}

/** What a client would assemble from these. */
function messageOf(deltas: Delta[]): object {
  let text = '';
  const calls = new Map<number, ToolCallDelta>();
  for (const { content, tool_calls: parts = [], ...others } of deltas) {
    if (Object.keys(others).length > 0) refuseToJoin();
    text += content ?? '';
    for (const { index = calls.size, ...part } of parts) {
      const call = calls.get(index);
      const joined = (call?.function?.arguments ?? '') + (part.function?.arguments ?? '');
      calls.set(index, { ...call, ...part, function: { ...call?.function, ...part.function, arguments: joined } });
    }
  }
  return calls.size === 0
    ? { role: 'assistant', content: text, refusal: null }
    : { role: 'assistant', content: text || null, refusal: null, tool_calls: [...calls.values()] };
}

export const preset: Preset = chatPreset(API, ({ model = 'soak', stream, stream_options: options }, call) => {
  const common = { id: `chatcmpl-${call.idOf('completion', 29)}`, created: 1_700_000_000, model };
  const wantsUsage = isRecord(options) && options.include_usage === true;
  // A stream has usage only if it was asked for, and then as null in every chunk but the last.
  const chunk = (choices: object[], usage: object | null | undefined = wantsUsage ? null : undefined): Buffer =>
    sseEvent({ data: { ...common, object: 'chat.completion.chunk', choices, usage } });
  const deltaChunk = (delta: object, finishReason: string | null = null): Buffer =>
    chunk([{ index: 0, delta, finish_reason: finishReason }]);
  return {
    streams: stream === true,
    idHeader: openAiIdHeader(call),
    opening: () => deltaChunk({ role: 'assistant', content: '' }),
    piece: (piece) => Buffer.concat(deltasOf(piece, call).map((delta) => deltaChunk(delta))),
    closing: ({ finish, usage }) =>
      Buffer.concat([deltaChunk({}, FINISH_REASONS[finish]), ...(wantsUsage ? [chunk([], usageOf(usage))] : []), DONE]),
    closingWithoutFinish: () => DONE,
    errorEvent: (failure) => sseEvent({ data: openAiError(failure) }),
    whole: (pieces, { finish, usage }) => ({
      ...common,
      object: 'chat.completion',
      choices: [
        {
          index: 0,
          message: messageOf(pieces.flatMap((piece) => deltasOf(piece, call))),
          logprobs: null,
          finish_reason: FINISH_REASONS[finish],
        },
      ],
      usage: usageOf(usage),
    }),
    error: openAiError,
    isNativeToolCall: (delta) => 'tool_calls' in delta,
  };
});
