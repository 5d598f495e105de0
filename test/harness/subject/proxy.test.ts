import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import t from 'tap';
import { GuardPolicy } from '../../../harness/subject/guard-policy.ts';
import { GuardProxy } from '../../../harness/subject/proxy.ts';
import { patience, project } from '../../support/cli.ts';

function heard(socket: Socket) {
  const seen = { socket, text: '', end: '' };
  socket.on('data', (piece) => (seen.text += piece));
  socket
    .on('end', () => (seen.end ||= 'end'))
    .on('error', (error: Error & { code: string }) => (seen.end ||= error.code));
  return seen;
}

async function setUp(t) {
  const policy = new GuardPolicy(project(t));
  const proxy = await GuardProxy.start(policy);
  t.teardown(() => proxy.close());
  const upstream = async (host: string) => {
    const callers: ReturnType<typeof heard>[] = [];
    const server = createServer({ allowHalfOpen: true }, (socket) => callers.push(heard(socket.unref())));
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    policy.map(host, (server.address() as AddressInfo).port);
    return { callers, server };
  };
  const client = (text: string) => {
    const socket = connect({ port: Number(new URL(proxy.url).port), host: '127.0.0.1', allowHalfOpen: true });
    t.teardown(() => void socket.destroy());
    socket.write(text);
    return heard(socket);
  };
  return { policy, upstream, client };
}
const until = (condition: () => unknown) => patience.until(String(condition), condition);

t.test('a tunnel passes on a half close and a reset', async (t) => {
  const { upstream, client } = await setUp(t);
  const { callers } = await upstream('a.test');
  const [closing, reset] = [0, 1].map((at) => client(`CONNECT a.test:443 HTTP/1.1\r\n\r\n${at}`));
  await until(() => callers.filter(({ text }) => text).length === 2);
  const [first, second] = callers.toSorted((a, b) => a.text.localeCompare(b.text));
  closing.socket.end();
  await until(() => first.end);
  first.socket.end('after');
  second.socket.resetAndDestroy();
  await until(() => closing.end && reset.end);
  t.match(closing, { text: /^HTTP\/1.1 200 .*\r\n\r\nafter$/, end: 'end' });
  t.equal(reset.end, 'ECONNRESET');
});

t.test('plain requests on one connection reach each its own host, and answers come back unread', async (t) => {
  const { upstream, client } = await setUp(t);
  const [a, b] = [await upstream('a.test'), await upstream('b.test')];
  const body = 'Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n';
  const caller = client(`POST http://a.test/x?y HTTP/1.1\r\nProxy-Connection: keep-alive\r\n${body}`);
  await until(() => a.callers[0]?.text.endsWith('0\r\n\r\n'));
  t.equal(a.callers[0].text, `POST /x?y HTTP/1.1\r\n${body}`);
  a.callers[0].socket.write('not even HTTP, ');
  await until(() => caller.text);
  caller.socket.write('GET http://b.test HTTP/1.1\r\n\r\n');
  await until(() => b.callers[0]?.text);
  t.equal(b.callers[0].text, 'GET / HTTP/1.1\r\n\r\n');
  b.callers[0].socket.end('and cut');
  await until(() => caller.end);
  t.match(caller, { text: 'not even HTTP, and cut', end: 'end' });
});

t.test('an upstream sees a plain client leave', async (t) => {
  const { upstream, client } = await setUp(t);
  const { callers } = await upstream('a.test');
  const caller = client('GET http://a.test/ HTTP/1.1\r\n\r\n');
  await until(() => callers[0]?.text);
  caller.socket.end();
  await until(() => callers[0].end);
  t.equal(callers[0].end, 'end');
});

t.test('any other host is refused and recorded, but an upstream that is down is not', async (t) => {
  const { policy, upstream, client } = await setUp(t);
  (await upstream('down.test')).server.close();
  const lines = ['CONNECT other.invalid:443', 'GET http://other.invalid/', 'CONNECT down.test:443'];
  const callers = lines.map((line) => client(`${line} HTTP/1.1\r\n\r\n`));
  await until(() => callers.every(({ end }) => end));
  t.match(callers, [{ text: /403 Refused/ }, { end: 'ECONNRESET' }, { text: /502/ }]);
  t.same(readFileSync(policy.refusalsFile, 'utf8').split('\n').sort(), ['', 'other.invalid:443', 'other.invalid:80']);
});
