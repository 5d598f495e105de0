// OpenAI's Responses API. The time is fixed, so that a replay repeats.
import type { IdSource, Preset, Usage } from '../codecs/codec.ts';
import { sseEvent } from '../codecs/sse.ts';
import type { Finish } from '../script/script.ts';
import type { Headers } from '../wire/wire.ts';
import { argumentParts, chatPreset, joinTexts, NOTHING, refuseToJoin } from './chat.ts';
import type { ChatFormat, Failure, Outcome, Piece } from './chat.ts';
import { openAiCallId, openAiError, openAiIdHeader } from './openai.ts';

/** An item of the response's output: a run of text, or a tool call. */
type Item = Exclude<Piece, { kind: 'native' }>;
type ItemStatus = 'in_progress' | 'completed' | 'incomplete';
type Event = [type: string, fields: object];

const API = { defaultMatches: ['POST */responses'], finishMarks: [/\bresponse\.(completed|incomplete)\b/] };
const ID_DIGITS = 48;
const INCOMPLETE_REASONS: Partial<Record<Finish, string>> = {
  length: 'max_output_tokens',
  'content-filter': 'content_filter',
};
/** What a response repeats of its request, with the defaults. */
const ECHOED = {
  model: 'soak',
  instructions: null,
  metadata: {},
  temperature: 1,
  top_p: 1,
  tools: [],
  tool_choice: 'auto',
  parallel_tool_calls: true,
};

function usageOf({ input, output }: Usage): object {
  return {
    input_tokens: input,
    input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: input + output,
  };
}

function codeOf({ http }: Failure): string {
  return http === 429 ? 'rate_limit_exceeded' : http >= 500 ? 'server_error' : 'invalid_prompt';
}

function statusOf(finish: Finish): ItemStatus {
  return finish in INCOMPLETE_REASONS ? 'incomplete' : 'completed';
}

function idOf({ kind }: Item, position: number, ids: IdSource): string {
  return `${kind === 'text' ? 'msg' : 'fc'}_${ids.idOf(`item ${position}`, ID_DIGITS)}`;
}

function partOf(text: string): object {
  return { type: 'output_text', annotations: [], logprobs: [], text };
}

function itemOf(item: Item, position: number, status: ItemStatus, ids: IdSource): object {
  const [id, isNew] = [idOf(item, position, ids), status === 'in_progress'];
  if (item.kind === 'text')
    return { id, type: 'message', status, role: 'assistant', content: isNew ? [] : [partOf(item.text)] };
  const json = isNew ? '' : JSON.stringify(item.arguments);
  return { id, type: 'function_call', status, call_id: openAiCallId(item, ids), name: item.name, arguments: json };
}

function outputOf(items: Item[], lastStatus: ItemStatus, ids: IdSource): object[] {
  return items.map((item, at) => itemOf(item, at, at === items.length - 1 ? lastStatus : 'completed', ids));
}

class ResponsesFormat implements ChatFormat {
  readonly streams: boolean;
  readonly idHeader: Headers;
  readonly alwaysOpens = true;
  readonly error = openAiError;
  readonly #request: Record<string, unknown>;
  readonly #ids: IdSource;
  /** The closing events repeat them. The last is still open. */
  readonly #items: Item[] = [];
  #events = 0;

  constructor(request: Record<string, unknown>, ids: IdSource) {
    this.streams = request.stream === true;
    this.idHeader = openAiIdHeader(ids);
    this.#ids = ids;
    this.#request = request;
  }

  opening(): Buffer {
    const response = this.#response({ status: 'in_progress' });
    return this.#write(['response.created', { response }], ['response.in_progress', { response }]);
  }

  lead(piece: Piece): Buffer {
    if (piece.kind === 'native' || (piece.kind === 'text' && this.#items.at(-1)?.kind === 'text')) return NOTHING;
    const done = this.#closeItem('completed');
    const item = piece.kind === 'text' ? { ...piece, text: '' } : piece;
    const at = this.#items.push(item) - 1;
    return Buffer.concat([
      done,
      this.#write([
        'response.output_item.added',
        { output_index: at, item: itemOf(item, at, 'in_progress', this.#ids) },
      ]),
      item.kind === 'text' ? this.#inItem(['response.content_part.added', { part: partOf('') }]) : NOTHING,
    ]);
  }

  piece(piece: Piece): Buffer {
    if (piece.kind === 'native') {
      const { type } = piece.value;
      return this.#write([typeof type === 'string' ? type : 'message', piece.value]);
    }
    if (piece.kind === 'tool') {
      const deltas = argumentParts(piece).map((delta): Event => ['response.function_call_arguments.delta', { delta }]);
      return this.#inItem(...deltas);
    }
    const item = this.#items.at(-1);
    if (item?.kind === 'text') item.text += piece.text;
    return this.#inItem(['response.output_text.delta', { delta: piece.text, logprobs: [] }]);
  }

  closing(outcome: Outcome): Buffer {
    const status = statusOf(outcome.finish);
    const response = this.#finished(this.#items, outcome);
    return Buffer.concat([this.#closeItem(status), this.#write([`response.${status}`, { response }])]);
  }

  closingWithoutFinish(): Buffer {
    return this.#closeItem('completed');
  }

  /** The SDK throws on an `error` event, but hands `response.failed` over like any other. */
  errorEvent(failure: Failure, carriesOn: boolean): Buffer {
    const error = { code: codeOf(failure), message: failure.message };
    // The SDK's types have these fields at the top, but the service nests them.
    if (carriesOn) return this.#write(['error', { error: { ...openAiError(failure).error, ...error } }]);
    const response = this.#response({
      status: 'failed',
      error,
      output: outputOf(this.#items, 'incomplete', this.#ids),
    });
    return this.#write(['response.failed', { response }]);
  }

  whole(pieces: Piece[], outcome: Outcome): object {
    const items = joinTexts(pieces).map((piece) => (piece.kind === 'native' ? refuseToJoin() : piece));
    return this.#finished(items, outcome);
  }

  #closeItem(status: ItemStatus): Buffer {
    const [item, at] = [this.#items.at(-1), this.#items.length - 1];
    if (!item) return NOTHING;
    const content: Event[] =
      item.kind === 'text'
        ? [
            ['response.output_text.done', { text: item.text, logprobs: [] }],
            ['response.content_part.done', { part: partOf(item.text) }],
          ]
        : [['response.function_call_arguments.done', { arguments: JSON.stringify(item.arguments) }]];
    return Buffer.concat([
      this.#inItem(...content),
      this.#write(['response.output_item.done', { output_index: at, item: itemOf(item, at, status, this.#ids) }]),
    ]);
  }

  #finished(items: Item[], { finish, usage }: Outcome): object {
    const [status, reason] = [statusOf(finish), INCOMPLETE_REASONS[finish]];
    const output = outputOf(items, status, this.#ids);
    return this.#response({ status, incomplete_details: reason ? { reason } : null, output, usage: usageOf(usage) });
  }

  #response(state: object): object {
    const echoed = Object.entries(ECHOED).map(([key, usual]) => [key, this.#request[key] ?? usual] as const);
    return {
      id: `resp_${this.#ids.idOf('response', ID_DIGITS)}`,
      object: 'response',
      created_at: 1_700_000_000,
      ...Object.fromEntries(echoed),
      access_programs: null,
      error: null,
      incomplete_details: null,
      output: [],
      usage: null,
      ...state,
    };
  }

  #inItem(...events: Event[]): Buffer {
    const [item, at] = [this.#items.at(-1), this.#items.length - 1];
    const place = item && {
      item_id: idOf(item, at, this.#ids),
      output_index: at,
      ...(item.kind === 'text' && { content_index: 0 }),
    };
    return this.#write(...events.map(([type, fields]): Event => [type, { ...place, ...fields }]));
  }

  #write(...events: Event[]): Buffer {
    return Buffer.concat(
      events.map(([type, fields]) =>
        sseEvent({ event: type, data: { type, sequence_number: this.#events++, ...fields } }),
      ),
    );
  }
}

export const preset: Preset = chatPreset(API, (request, call) => new ResponsesFormat(request, call));
