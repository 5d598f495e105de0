// The client's side of a request: OpenAI-style server-sent events, all through the path filter.
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { PathFilter } from './path-filter.ts';

export interface Usage {
  input: number;
  output: number;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify(body));
}

export function sendError(response: ServerResponse, status: number, message: string): void {
  sendJson(response, status, { error: { message } });
}

export class Answer {
  /** Set even if the filter still holds the content back. */
  hasContent = false;
  hasEnded = false;
  readonly #response: ServerResponse;
  readonly #signal: AbortSignal;
  readonly #filter = new PathFilter();
  #toolCalls = 0;

  constructor(response: ServerResponse, signal: AbortSignal) {
    this.#response = response;
    this.#signal = signal;
  }

  /** The client can name it in a follow-up. */
  nameConversation(name: string): void {
    this.#response.setHeader('x-conversation', name);
  }

  async text(raw: string): Promise<void> {
    this.hasContent = true;
    const content = this.#filter.push(raw);
    if (content !== '') await this.#paced({ content });
  }

  async toolCall(name: string): Promise<void> {
    this.hasContent = true;
    await this.#paced({
      tool_calls: [{ index: this.#toolCalls++, type: 'function', function: { name, arguments: '{}' } }],
    });
  }

  finish({ input, output }: Usage): void {
    const content = this.#filter.flush();
    if (content !== '') this.#delta({ content });
    const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    this.#delta({}, this.#toolCalls > 0 ? 'tool_calls' : 'stop', usage);
    this.hasEnded = true;
    this.#response.end('data: [DONE]\n\n');
  }

  fail(status: number, message: string): void {
    this.hasEnded = true;
    if (this.#response.headersSent) this.#response.end(`data: ${JSON.stringify({ error: { message } })}\n\n`);
    else sendError(this.#response, status, message);
  }

  async #paced(delta: object): Promise<void> {
    if (!this.#delta(delta)) await once(this.#response, 'drain', { signal: this.#signal });
  }

  #delta(delta: object, finishReason: string | null = null, usage?: object): boolean {
    // The head waits for the first content, so that an early failure can still be a status.
    if (!this.#response.headersSent) {
      this.#response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
      this.#delta({ role: 'assistant' });
    }
    const chunk = {
      object: 'chat.completion.chunk',
      choices: [{ index: 0, delta, finish_reason: finishReason }],
      usage,
    };
    return this.#response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  }
}
