// The five calls of agent.proto, each with a timeout.
import { fileURLToPath } from 'node:url';
import protobuf from 'protobufjs';
import { UpstreamError, type Method, type Transport } from './transport.ts';

export interface Step {
  text: string;
  tool: string;
}

interface Calls {
  StartConversation: [{ account: string }, { conversation: string; generation: number }];
  SendMessage: [{ conversation: string; account: string; text: string }, object];
  ReadSteps: [{ conversation: string; offset: number }, { steps: Step[] }];
  ReadStatus: [{ conversation: string }, { idle: boolean; generation: number; stepCount: number; usageCount: number }];
  ReadUsage: [{ conversation: string; offset: number }, { records: { inputTokens: number; outputTokens: number }[] }];
}

const PROTO = fileURLToPath(new URL('agent.proto', import.meta.url));
const SERVICE = protobuf.loadSync(PROTO).resolveAll().lookupService('agent.Agent');

function methodOf(name: keyof Calls): Method {
  const method = SERVICE.methods[name];
  const [request, response] = [method?.resolvedRequestType, method?.resolvedResponseType];
  if (!request || !response) throw new Error(`agent.proto has no method ${name}`);
  return {
    path: `/agent.Agent/${name}`,
    requestSerialize: (message) => Buffer.from(request.encode(message).finish()),
    responseDeserialize: (bytes) => response.toObject(response.decode(bytes), { defaults: true }),
  };
}

export class AgentClient {
  readonly #transport: Transport;
  readonly #timeoutMs: number;

  constructor(transport: Transport, timeoutMs: number) {
    this.#transport = transport;
    this.#timeoutMs = timeoutMs;
  }

  /** Rejects with the signal's reason if it aborts, and otherwise with an UpstreamError. */
  async call<Name extends keyof Calls>(
    name: Name,
    request: Calls[Name][0],
    signal?: AbortSignal,
  ): Promise<Calls[Name][1]> {
    signal?.throwIfAborted();
    const attempt = new AbortController();
    const giveUp = (): void => attempt.abort();
    const timer = setTimeout(giveUp, this.#timeoutMs);
    signal?.addEventListener('abort', giveUp);
    try {
      return await this.#transport.call(methodOf(name), request, attempt.signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (attempt.signal.aborted) throw new UpstreamError('deadline_exceeded', `${name} timed out`);
      throw error instanceof UpstreamError ? error : new UpstreamError('unavailable', String(error));
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
    }
  }

  close(): void {
    this.#transport.close();
  }
}
