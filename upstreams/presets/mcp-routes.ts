// What an MCP server answers by itself: the handshake, its sessions, a stock tool, and the requests that it refuses.
import { isRecord } from '../../basics/input/validate.ts';
import type { IdSource } from '../codecs/codec.ts';
import { JSON_TYPE } from '../codecs/plain.ts';
import { EVENT_STREAM } from '../codecs/sse.ts';
import type { Route, Step, UpstreamCall } from '../script/script.ts';

type Refusal = [status: number, code: number, message: string];

export const RPC_ERRORS = {
  parse: -32_700,
  request: -32_600,
  method: -32_601,
  internal: -32_603,
  transport: -32_000,
  session: -32_001,
};
export const SESSION_HEADER = 'mcp-session-id';
export const STOCK_TOOL = 'answer';

/** The newest first. */
const VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
/** So that a long run does not grow. */
const KEPT_ENDED_SESSIONS = 1000;

class Sessions {
  /** Each of its ids ends in this, so that it knows them without keeping them. It is set once one has been opened. */
  #mark: string | undefined;
  readonly #ended: unknown[] = [];

  open(call: IdSource): string {
    this.#mark ??= call.idOf('sessions', 12);
    return call.idOf('session', 20) + this.#mark;
  }

  end({ headers }: UpstreamCall): void {
    if (this.#ended.push(headers[SESSION_HEADER]) > KEPT_ENDED_SESSIONS) this.#ended.shift();
  }

  /** Until the first is opened it needs none, as a stateless server. So a gateway can pass on a lone tool call. */
  refusalOf({ headers }: UpstreamCall): Refusal | undefined {
    const id = headers[SESSION_HEADER];
    if (id === undefined)
      return this.#mark ? [400, RPC_ERRORS.transport, `the header ${SESSION_HEADER} is missing`] : undefined;
    // A script that answers `initialize` itself gives out ids of its own.
    const isKnown = this.#mark === undefined || String(id).endsWith(this.#mark);
    return isKnown && !this.#ended.includes(id) ? undefined : [404, RPC_ERRORS.session, 'there is no such session'];
  }
}

/** `answer` is that of every tool. The last route takes any call. */
export function mcpRoutes(answer: Step[]): Route[] {
  const sessions = new Sessions();
  const refusalOf = (call: UpstreamCall): Refusal | undefined =>
    flawOf(call) ??
    (call.message?.method === 'initialize'
      ? handshakeFlawOf(call, sessions)
      : (sessions.refusalOf(call) ?? versionFlawOf(call)));
  const request = (method: string, steps: Route['steps']): Route => ({
    name: method,
    match: { body: { method } },
    steps,
  });
  const tool = { name: STOCK_TOOL, description: 'Gives a scripted answer.', inputSchema: { type: 'object' } };
  return [
    {
      name: 'refused',
      match: { body: (call) => refusalOf(call) !== undefined },
      preset: 'none',
      steps: (call) => refusing(refusalOf(call) as Refusal),
    },
    // The stream for the server's own messages, of which it has none.
    {
      name: 'GET',
      match: 'GET *',
      preset: 'none',
      background: true,
      optional: true,
      steps: [{ head: { headers: EVENT_STREAM } }, 'stall'],
    },
    {
      name: 'DELETE',
      match: 'DELETE *',
      steps: (call) => {
        sessions.end(call);
        return [];
      },
    },
    // The answers to a server's own requests are taken in the same way.
    {
      name: 'notification',
      match: { body: ({ message }) => message.id === undefined || message.method === undefined },
      steps: [{ head: { status: 202 } }],
    },
    // Of routes with equally many messages, a sweep takes the first for the main one.
    request('tools/call', answer),
    request('initialize', (call) => [
      { head: { headers: { [SESSION_HEADER]: sessions.open(call as UpstreamCall & IdSource) } } },
      { send: { result: introduction(call.message.params?.protocolVersion) } },
    ]),
    request('tools/list', [{ send: { result: { tools: [tool] } } }]),
    request('ping', [{ send: { result: {} } }]),
    {
      name: 'unknown method',
      match: '*',
      steps: [{ send: { error: { code: RPC_ERRORS.method, message: 'Method not found' } } }],
    },
  ];
}

function introduction(wantedVersion: unknown): object {
  return {
    protocolVersion: VERSIONS.find((version) => version === wantedVersion) ?? VERSIONS[0],
    capabilities: { tools: {} },
    serverInfo: { name: 'soak', version: '1.0.0' },
  };
}

function flawOf({ method, headers, message }: UpstreamCall): Refusal | undefined {
  const { transport, parse, request } = RPC_ERRORS;
  if (method === 'DELETE') return undefined;
  if (method !== 'GET' && method !== 'POST') return [405, transport, 'the methods are GET, POST and DELETE'];
  const types = method === 'GET' ? ['text/event-stream'] : ['application/json', 'text/event-stream'];
  if (!types.every((type) => headers.accept?.includes(type)))
    return [406, transport, `the header accept must list ${types.join(' and ')}`];
  if (method === 'GET') return undefined;
  if (!/^application\/json\s*(;|$)/i.test(headers['content-type'] ?? ''))
    return [415, transport, 'the content type must be application/json'];
  if (typeof message !== 'object') return [400, parse, 'the body is not JSON'];
  const isRpc =
    isRecord(message) && message.jsonrpc === '2.0' && (typeof message.method === 'string' || 'id' in message);
  return isRpc ? undefined : [400, request, 'the body is not one JSON-RPC message'];
}

function handshakeFlawOf(call: UpstreamCall, sessions: Sessions): Refusal | undefined {
  if (call.headers[SESSION_HEADER] !== undefined)
    return sessions.refusalOf(call) ?? [400, RPC_ERRORS.request, 'a new session starts with no session id'];
  const { protocolVersion, capabilities, clientInfo } = call.message.params ?? {};
  const texts: unknown[] = [protocolVersion, clientInfo?.name, clientInfo?.version];
  if (isRecord(capabilities) && texts.every((text) => typeof text === 'string')) return undefined;
  return [400, RPC_ERRORS.transport, 'initialize needs protocolVersion, capabilities and clientInfo'];
}

function versionFlawOf({ headers }: UpstreamCall): Refusal | undefined {
  const version = headers['mcp-protocol-version'];
  if (version === undefined || VERSIONS.includes(String(version))) return undefined;
  return [400, RPC_ERRORS.transport, `the protocol versions are ${VERSIONS.join(', ')}`];
}

function refusing([status, code, message]: Refusal): Step[] {
  const headers = status === 405 ? { ...JSON_TYPE, allow: 'GET, POST, DELETE' } : JSON_TYPE;
  return [{ head: { status, headers } }, { send: { jsonrpc: '2.0', id: null, error: { code, message } } }];
}
