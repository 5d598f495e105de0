// Gemini's generateContent. The URL says whether the answer streams, and whether as events or as one JSON array.
import type { Preset, Usage } from '../codecs/codec.ts';
import { JSON_TYPE } from '../codecs/plain.ts';
import type { Finish } from '../script/script.ts';
import { chatPreset, INPUT_TOKENS, joinTexts, NOTHING, type Failure, type Piece } from './chat.ts';

/** How the chunks of a stream are set apart. */
interface Framing {
  opening: Buffer;
  chunk(value: object): Buffer;
  lastChunk(value: object): Buffer;
  lastError(value: object): Buffer;
}

const API = {
  defaultMatches: ['POST *:generateContent', 'POST *:streamGenerateContent'],
  finishMarks: [/"finishReason": ?"(STOP|MAX_TOKENS|SAFETY)"/],
};
/** A tool call has no reason of its own. */
const FINISH_REASONS: Record<Finish, string> = {
  stop: 'STOP',
  length: 'MAX_TOKENS',
  'tool-calls': 'STOP',
  'content-filter': 'SAFETY',
};
const ERROR_STATUSES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
  504: 'DEADLINE_EXCEEDED',
};

const event = (value: object): Buffer => Buffer.from(`data: ${JSON.stringify(value)}\r\n\r\n`);
const lastElement = (value: object): Buffer => Buffer.from(`${JSON.stringify(value, null, 2)}\n]`);

const EVENTS: Framing = {
  opening: NOTHING,
  chunk: event,
  lastChunk: event,
  // It is no event, so a parser of events alone does not see it.
  lastError: (value) => Buffer.from(`${JSON.stringify(value, null, 2)}\n`),
};
const ARRAY: Framing = {
  opening: Buffer.from('['),
  chunk: (value) => Buffer.from(`${JSON.stringify(value, null, 2)}\n,\r\n`),
  lastChunk: lastElement,
  lastError: lastElement,
};

function errorOf({ http, message }: Failure): object {
  const status = ERROR_STATUSES[http] ?? (http >= 500 ? 'INTERNAL' : 'INVALID_ARGUMENT');
  return { error: { code: http, message, status } };
}

function partOf(piece: Piece): object {
  if (piece.kind === 'text') return { text: piece.text };
  if (piece.kind === 'native') return piece.value;
  return { functionCall: { id: piece.id, name: piece.name, args: piece.arguments } };
}

export const preset: Preset = chatPreset(API, (_, call) => {
  const { path, query } = call;
  const responseId = call.idOf('response', 22);
  const modelVersion = /\/models\/([^/:]+):/.exec(path)?.[1] ?? 'soak';
  const isArray = path.endsWith(':streamGenerateContent') && (query.get('alt') ?? query.get('$alt')) !== 'sse';
  const framing = isArray ? ARRAY : EVENTS;
  const response = (pieces: Piece[], { input, output }: Usage, finish?: Finish): object => {
    const content = { parts: pieces.length > 0 ? pieces.map(partOf) : [{ text: '' }], role: 'model' };
    // A candidate that a filter has stopped has no content at all.
    const isBlocked = finish === 'content-filter' && pieces.length === 0;
    return {
      candidates: [{ ...(!isBlocked && { content }), finishReason: finish && FINISH_REASONS[finish], index: 0 }],
      usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
      modelVersion,
      responseId,
    };
  };
  let sent = 0;
  return {
    streams: !path.endsWith(':generateContent'),
    headers: isArray ? JSON_TYPE : undefined,
    opening: () => framing.opening,
    alwaysOpens: true,
    // Each chunk has the usage so far, so a caller that adds them up counts too much.
    piece: (piece) => framing.chunk(response([piece], { input: INPUT_TOKENS, output: ++sent })),
    closing: ({ finish, usage }) => framing.lastChunk(response([], usage, finish)),
    closingWithoutFinish: (usage) => framing.lastChunk(response([], usage)),
    errorEvent: (failure, carriesOn) => framing[carriesOn ? 'chunk' : 'lastError'](errorOf(failure)),
    whole: (pieces, { finish, usage }) => response(joinTexts(pieces), usage, finish),
    error: (failure) => (isArray ? [errorOf(failure)] : errorOf(failure)),
  };
});
