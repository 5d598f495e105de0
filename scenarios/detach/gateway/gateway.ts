// A streaming gateway whose turns survive a lost client. See ../README.md for its rules.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Registry as Metrics } from 'prom-client';
import { Accounts } from './accounts.ts';
import { answerAdmin } from './admin.ts';
import { AgentClient } from './agent-client.ts';
import { sendError } from './answer.ts';
import { BadRequest, bearerOf, readChatRequest } from './chat-request.ts';
import { Chat, type Parts } from './chat.ts';
import { Instances } from './instances.ts';
import { DEFAULTS, type GatewayOptions } from './options.ts';
import { Registry } from './registry.ts';
import { Telemetry } from './telemetry.ts';

export interface Gateway {
  handle(this: void, request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** What /metrics serves. */
  readonly metrics: Metrics;
  /** Ends the running requests, none of which detaches, and closes the upstream connections. */
  shutdown(this: void): Promise<void>;
}

export async function createGateway(given: Partial<GatewayOptions>): Promise<Gateway> {
  const options = { ...DEFAULTS, ...given };
  const { openTransport } = await (options.transport === 'grpc'
    ? import('./grpc-transport.ts')
    : import('./connect-transport.ts'));
  const telemetry = new Telemetry(options.log);
  const accounts = new Accounts(options.accounts);
  const agents = options.instances.map((address) => new AgentClient(openTransport(address), options.upstreamTimeoutMs));
  const instances = new Instances(agents, options.capacity, telemetry);
  const registry = new Registry(options, accounts, telemetry);
  const parts: Parts = { options, accounts, instances, registry, telemetry };
  const running = new Map<Chat, Promise<void>>();
  let isShuttingDown = false;

  async function chat(request: IncomingMessage, response: ServerResponse): Promise<void> {
    let isGone = false;
    response.once('close', () => (isGone = true));
    const parsed = await readChatRequest(request).catch((error: unknown) => {
      // Any other error means that the client left before its request was whole.
      if (error instanceof BadRequest) sendError(response, error.status, error.message);
    });
    if (!parsed || isGone) return;
    if (isShuttingDown) return sendError(response, 503, 'the gateway is shutting down');
    const current = new Chat(parts, parsed, response);
    const finished = current.run().finally(() => running.delete(current));
    running.set(current, finished);
    await finished;
  }

  telemetry.log('info', 'gateway ready', {
    instances: agents.length,
    transport: options.transport,
    detach: options.detach,
  });
  return {
    metrics: telemetry.registry,
    async handle(request, response) {
      const route = `${request.method} ${request.url?.split('?')[0]}`;
      if (route === 'POST /v1/chat/completions') return chat(request, response);
      if (route === 'GET /metrics') {
        const page = await telemetry.registry.metrics();
        return void response.writeHead(200, { 'content-type': telemetry.registry.contentType }).end(page);
      }
      if (!route.includes(' /admin/')) return sendError(response, 404, 'there is no such route');
      if (!options.adminToken || bearerOf(request) !== options.adminToken)
        return sendError(response, 403, 'admins only');
      answerAdmin(parts, route, response);
    },
    async shutdown() {
      isShuttingDown = true;
      for (const current of running.keys()) current.interrupt('shutdown');
      await Promise.all(running.values());
      registry.clear();
      instances.close();
    },
  };
}
