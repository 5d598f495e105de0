import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { LATEST_PROTOCOL_VERSION, LoggingMessageNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import t from 'tap';
import { patience } from '../support/cli.ts';
import { upstreamFor } from '../support/upstream.ts';

const HEADERS = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
const CLIENT = { protocolVersion: LATEST_PROTOCOL_VERSION, capabilities: {}, clientInfo: { name: 'a', version: '1' } };
const WITHIN = { timeout: 10_000 };
const STOCK_RESULT = { content: [{ type: 'text', text: 'This answer is scripted.' }] };

const tool = (name: string, steps: unknown[]) => ({
  match: { body: { method: 'tools/call', params: { name } } },
  steps,
});

async function connect(t, routes?, query = '') {
  const upstream = await upstreamFor(t, { preset: 'mcp', routes });
  const transport = new StreamableHTTPClientTransport(new URL(`${upstream.url}/mcp${query}`));
  const client = new Client({ name: 'test', version: '1' });
  t.teardown(() => client.close());
  await client.connect(transport, WITHIN);
  const call = (name: string, options = {}) => client.callTool({ name }, undefined, { ...WITHIN, ...options });
  return { upstream, transport, client, call };
}

function post(url: string, fields: object | string, headers = {}) {
  const body = typeof fields === 'string' ? fields : JSON.stringify({ jsonrpc: '2.0', ...fields });
  return fetch(`${url}/mcp?reply=json`, { method: 'POST', headers: { ...HEADERS, ...headers }, body });
}

for (const query of ['', '?reply=json']) {
  t.test(`a session of the official client at /mcp${query}`, async (t) => {
    const result = { content: [], structuredContent: { sum: 3 } };
    const routes = [
      tool('add', [{ send: { result } }]),
      tool('bad', [{ send: { error: { code: -32602, message: 'no such tool' } } }]),
      tool('down', [{ status: 503 }]),
    ];
    const { upstream, transport, client, call } = await connect(t, routes, query);
    const { sessionId } = transport;
    t.match(transport, { sessionId: /^\w{32}$/, protocolVersion: LATEST_PROTOCOL_VERSION });
    t.strictSame(await client.ping(WITHIN), {});
    t.match((await client.listTools({}, WITHIN)).tools, [{ name: 'answer' }]);
    t.strictSame(await Promise.all([call('answer'), call('add')]), [STOCK_RESULT, result]);
    await t.rejects(call('bad'), { code: -32602, message: /no such tool/ });
    await t.rejects(call('down'), { code: 503 });
    await t.rejects(client.listPrompts({}, WITHIN), { code: -32601 });
    await transport.terminateSession();
    t.equal((await post(upstream.url, { id: 1, method: 'ping' }, { 'mcp-session-id': sessionId })).status, 404);
    t.same(upstream.problems, []);
  });
}

t.test('progress, notifications and errors in a stream', async (t) => {
  const log = { method: 'notifications/message', params: { level: 'info', data: 'working' } };
  const { upstream, client, call } = await connect(t, [
    tool('slow', [{ send: log }, { send: 'one ' }, { send: 'two' }, { hold: 'seen' }]),
    tool('breaks', [{ send: 'one' }, { status: { code: 500, message: 'out of disk' } }]),
    tool('fails', [{ send: 'one' }, 'error-event', { send: 'two' }]),
  ]);
  const heard = [];
  client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => void heard.push(params.data));
  const onprogress = ({ progress }) => heard.push(progress) === 3 && upstream.hold('seen').open();
  t.match(await call('slow', { onprogress }), { content: [{ text: 'one two' }] });
  t.same(heard, ['working', 1, 2]);
  await t.rejects(call('breaks'), { code: -32603, message: /out of disk/ });
  t.match(await call('fails'), { isError: true, content: [{ text: 'scripted failure' }] });
});

t.test('a cancellation ends the call that it names, and no other', async (t) => {
  const { upstream, call } = await connect(t, [tool('slow', [{ send: 'one' }, { hold: 'working' }])]);
  const other = new Client({ name: 'other', version: '1' });
  t.teardown(() => other.close());
  await other.connect(new StreamableHTTPClientTransport(new URL(upstream.url)), WITHIN);
  const [hold, left] = [upstream.hold('working'), new AbortController()];
  const cancelled = t.rejects(call('slow', { signal: left.signal }), /aborted/);
  const kept = [call('slow'), other.callTool({ name: 'slow' }, undefined, WITHIN)];
  await patience.until('three calls', () => hold.parked === 3);
  left.abort();
  await cancelled;
  await patience.until('the cancellation', () => upstream.player.routes[0].cancelled === 1);
  hold.open();
  t.match(await Promise.all(kept), [{ content: [{ text: 'one' }] }, { content: [{ text: 'one' }] }]);
});

t.test('the handshake, ids, and what a real server refuses', async (t) => {
  const { url } = await upstreamFor(t, { preset: 'mcp' });
  const lone = await post(url, { id: 'a', method: 'tools/call', params: { name: 'any' } });
  t.strictSame(await lone.json(), { jsonrpc: '2.0', id: 'a', result: STOCK_RESULT }, 'no session before the first');
  const initialize = async (protocolVersion: string) =>
    (await post(url, { id: 0, method: 'initialize', params: { ...CLIENT, protocolVersion } })).json();
  t.has(await initialize('2025-03-26'), { id: 0, result: { protocolVersion: '2025-03-26' } });
  t.has(await initialize('1999-01-01'), { result: { protocolVersion: LATEST_PROTOCOL_VERSION } });

  const ping = { id: 1, method: 'ping' };
  const hello = { id: 1, method: 'initialize', params: CLIENT };
  const sessionAt = async (at: string) => ({ 'mcp-session-id': (await post(at, hello)).headers.get('mcp-session-id') });
  const session = await sessionAt(url);
  const foreign = await sessionAt((await upstreamFor(t, { preset: 'mcp' })).url);
  t.not((await sessionAt(url))['mcp-session-id'], session['mcp-session-id']);
  const notified = await post(url, { method: 'notifications/initialized' }, session);
  t.same([notified.status, await notified.text()], [202, '']);
  const refusals = [
    [400, -32000, ping, {}],
    [404, -32001, ping, foreign],
    [400, -32000, ping, { ...session, 'mcp-protocol-version': '1999-01-01' }],
    [400, -32000, { ...hello, params: { ...CLIENT, clientInfo: undefined } }, {}],
    [400, -32600, hello, session],
    [404, -32001, hello, foreign],
    [404, -32001, ping, { 'mcp-session-id': 'made-up' }],
    [406, -32000, ping, { ...session, accept: '*/*' }],
    [415, -32000, ping, { ...session, 'content-type': 'text/plain' }],
    [400, -32700, '{', session],
    [400, -32700, '', session],
    [400, -32600, 'null', session],
  ] as const;
  for (const [status, code, body, headers] of refusals) {
    const response = await post(url, body, headers);
    t.has([response.status, await response.json()], [status, { error: { code } }], JSON.stringify([body, headers]));
  }
  const stream = await fetch(url, { headers: { ...HEADERS, ...session } });
  t.same([stream.status, stream.headers.get('content-type')], [200, 'text/event-stream']);
  await stream.body.cancel();
  const put = await fetch(url, { method: 'PUT' });
  t.same([put.status, put.headers.get('allow')], [405, 'GET, POST, DELETE']);
});

t.test('the end of a session ends its calls and its stream', async (t) => {
  const { upstream, transport, call } = await connect(t, [tool('slow', [{ send: 'one' }, { hold: 'working' }])]);
  const headers = { ...HEADERS, 'mcp-session-id': transport.sessionId };
  const stream = await fetch(upstream.url, { headers, signal: AbortSignal.timeout(WITHIN.timeout) });
  call('slow').catch(() => {});
  await patience.until('the call', () => upstream.hold('working').parked === 1);
  await transport.terminateSession();
  t.equal(upstream.player.routes[0].cancelled, 1);
  t.equal(await stream.text(), '');
  t.same(upstream.problems, []);
});

t.test("a script's own handshake may give its own session id", async (t) => {
  const result = { ...CLIENT, capabilities: { tools: {} }, serverInfo: CLIENT.clientInfo };
  const steps = [{ head: { headers: { 'mcp-session-id': 'mine' } } }, { send: { result } }];
  const { call } = await connect(t, [{ match: { body: { method: 'initialize' } }, steps }]);
  t.strictSame(await call('answer'), STOCK_RESULT);
});

t.test('mistakes in a script', async (t) => {
  await t.rejects(connect(t, [tool('a', [{ send: { content: [] } }])]), /fields with "result"/);
  await t.rejects(connect(t, [{ match: '*', steps: [{ send: 'text' }] }]), /text answers a tool call only/);
});
