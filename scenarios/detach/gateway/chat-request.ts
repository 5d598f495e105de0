// Reads and checks the request of POST /v1/chat/completions.
import type { IncomingMessage } from 'node:http';

const LARGEST_BODY_BYTES = 1024 * 1024;

export interface ChatRequest {
  caller: string;
  /** As it came, since an identical retry is one with the same bytes. */
  body: string;
  text: string;
  /** From the `x-conversation` header of an earlier answer. */
  followUp: { instance: number; conversation: string } | undefined;
}

export class BadRequest extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function bearerOf(request: IncomingMessage): string | undefined {
  return /^Bearer (\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
}

export async function readChatRequest(request: IncomingMessage): Promise<ChatRequest> {
  const caller = bearerOf(request);
  if (!caller) throw new BadRequest(401, 'a bearer token is required');
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes <= LARGEST_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > LARGEST_BODY_BYTES) throw new BadRequest(413, 'the body is over 1 MiB');

  const body = Buffer.concat(chunks).toString();
  const { messages, conversation } = parse(body);
  const text = Array.isArray(messages) ? (messages.at(-1) as { content?: unknown } | undefined)?.content : undefined;
  if (typeof text !== 'string') throw new BadRequest(400, 'the last of "messages" needs text as its "content"');
  if (conversation === undefined) return { caller, body, text, followUp: undefined };
  const [, instance, id] = (typeof conversation === 'string' && /^(\d+)\/(.+)$/.exec(conversation)) || [];
  if (!id) throw new BadRequest(400, '"conversation" is not one that this gateway named');
  return { caller, body, text, followUp: { instance: Number(instance), conversation: id } };
}

function parse(body: string): { messages?: unknown; conversation?: unknown } {
  try {
    return { ...(JSON.parse(body) as object) };
  } catch {
    throw new BadRequest(400, 'the body is not JSON');
  }
}
