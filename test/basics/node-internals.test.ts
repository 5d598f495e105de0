// A failure here means that this release of Node has moved something that basics/node-internals.ts relies on.
import { createHook } from 'node:async_hooks';
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { globSync, readFileSync, unwatchFile, watch, watchFile } from 'node:fs';
import { stat } from 'node:fs/promises';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { TLSSocket } from 'node:tls';
import { Worker } from 'node:worker_threads';
import t from 'tap';
import { callSite } from '../../basics/call-site.ts';
import { nodeChild, nodeHandle, nodeLoop, nodeSocket, nodeTimer } from '../../basics/node-internals.ts';
import { replace } from '../../basics/patch.ts';
import { patience, project, ROOT } from '../support/cli.ts';

const HOUR = 3_600_000;

/** The resources that an async hook is told of while `work` runs. */
async function madeBy(work: () => unknown) {
  const made: { type: string; resource; stack: string }[] = [];
  const init = (_, type, __, resource) => type === 'PROMISE' || made.push({ type, resource, stack: callSite().stack });
  const hook = createHook({ init }).enable();
  await work();
  hook.disable();
  return made;
}

async function listening(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  return server.address().port;
}

t.test("a timer's fields", async (t) => {
  const [timeout, interval] = [setTimeout(() => {}, HOUR, 'argument'), setInterval(() => {}, 7.5)];
  const read = (timer) => ['isPending', 'delayOf', 'repeats', 'argumentsOf'].map((name) => nodeTimer[name](timer));
  t.same(read(timeout), [true, HOUR, false, ['argument']]);
  t.same(read(interval), [true, 7, true, []]);
  for (const timer of [timeout, interval]) t.notOk(nodeTimer.isPending(timer.close()));
});

t.test("a timer's callback and time can be changed, and a fired one refreshed", async (t) => {
  const calls: string[] = [];
  const original = () => calls.push('original');
  const timer = setTimeout(original, HOUR);
  t.teardown(nodeTimer.onRefresh((refreshed) => refreshed === timer && calls.push('refreshed')));
  t.equal(
    nodeTimer.replaceCallback(timer, () => calls.push('new')),
    original,
  );
  nodeTimer.markFired(timer);
  t.notOk(nodeTimer.isPending(timer));
  t.ok(nodeTimer.isPending(timer.refresh()));
  nodeTimer.fireIn(timer, 1);
  await patience.until('the timer to fire', () => !nodeTimer.isPending(timer));
  t.same([calls, nodeTimer.delayOf(timer)], [['refreshed', 'new'], HOUR]);
});

t.test("a timer's stack says who set it", async (t) => {
  const port = await listening(
    t,
    net.createServer((socket) => socket.end('HTTP/1.1 204 OK\r\n\r\n').resume()),
  );
  const origins = async (work) =>
    (await madeBy(work)).filter(({ type }) => type === 'Timeout').map(({ stack }) => nodeTimer.originOf(stack));
  const mine = { by: 'program', callers: [/node-internals\.test\.ts/] };
  t.match(await origins(() => setTimeout(() => {}, 1)), [{ api: 'callback', ...mine }]);
  t.match(await origins(() => sleep(1)), [{ api: 'promise', ...mine }]);
  t.match(await origins(() => AbortSignal.timeout(1)), [{ api: 'signal', ...mine }]);
  t.match(await origins(() => new net.Socket().setTimeout(1)), [{ by: 'core' }]);
  t.ok((await origins(() => fetch(`http://127.0.0.1:${port}`))).some(({ by }) => by === 'fetch'));
});

t.test('each kind of handle', async (t) => {
  const [folder, server] = [project(t), net.createServer((socket) => socket.resume())];
  let port, socket, child;
  const made = await madeBy(async () => {
    port = await listening(t, server);
    await once((socket = net.connect(port, '127.0.0.1')), 'connect');
    net.createServer().listen(join(folder, 'socket')).close();
    for (const closable of [createSocket('udp4'), watch(folder)]) closable.close();
    watchFile(folder, () => {});
    unwatchFile(folder);
    await new Worker('', { eval: true, execArgv: [], env: {} }).terminate();
    await once((child = spawn('true')), 'close');
  });
  const handleOf = (wanted: string) => made.find(({ type }) => type === wanted)?.resource;
  t.same(
    Object.keys(nodeHandle.kinds).filter((type) => !handleOf(type)),
    [],
  );
  t.equal(handleOf('PROCESSWRAP').pid, child.pid);
  t.same(
    [nodeHandle.portOf(handleOf('TCPSERVERWRAP'), 'local'), nodeHandle.portOf(handleOf('TCPWRAP'), 'remote')],
    [port, port],
  );
  t.ok(nodeHandle.isOpen(handleOf('TCPWRAP')));
  await once(socket.destroy(), 'close');
  await patience.until('its handle to close', () => !nodeHandle.isOpen(handleOf('TCPWRAP')));
});

t.test('a kept socket that is used again', async (t) => {
  const server = http.createServer((_, response) => response.end());
  const [port, agent] = [await listening(t, server), new http.Agent({ keepAlive: true })];
  t.teardown(() => agent.destroy());
  const get = () => {
    http.get({ host: '127.0.0.1', port, agent }, (reply) => reply.resume());
    return once(agent, 'free');
  };
  const reuses = async () =>
    (await madeBy(get)).filter(({ type }) => type === 'TCPWRAP').map(({ resource }) => nodeHandle.isReuse(resource));
  t.same(await reuses(), [false, false]);
  t.same(await reuses(), [true]);
});

t.test('pending work, and the threads of the engine', async (t) => {
  for (const begin of [() => new Promise(setImmediate), () => stat('.')]) {
    await patience.until('the loop to be idle', () => !nodeLoop.hasPendingWork());
    const work = begin();
    t.ok(nodeLoop.hasPendingWork());
    await work;
  }
  const threads = globSync('/proc/self/task/*/stat').map((file) => readFileSync(file, 'utf8'));
  t.same(new Set(threads.map(nodeLoop.isEngineThread)), new Set([true, false]));
});

t.test('sockets and streams', async (t) => {
  const server = http2.createServer(({ stream }) => {
    t.equal(stream.listenerCount('wantTrailers'), 1);
    nodeSocket.takeOverTrailers(stream);
    stream.once('wantTrailers', () => stream.sendTrailers({ own: 'yes' })).respond({}, { waitForTrailers: true });
    stream.end();
  });
  const [port, accepting] = [await listening(t, server), once(server, 'connection')];
  const { connect } = net.Socket.prototype;
  const undo = replace(net.Socket.prototype, 'connect', function (...given) {
    t.match(nodeSocket.connectArguments(given)[0], { port });
    return connect.apply(this, given);
  });
  const socket = net.connect(port, '127.0.0.1');
  undo();
  const session = http2.connect('http://localhost', { createConnection: () => socket });
  t.equal((await once(session.request().resume(), 'trailers'))[0].own, 'yes');
  t.same([(await accepting)[0], socket].map(nodeSocket.wasAccepted), [true, false]);
  session.destroy();
});

t.test('an HTTP/2 session waits for a TLS socket until that is marked secure', async (t) => {
  const isConnecting = (mark) => {
    const socket = new TLSSocket(new PassThrough(), { isServer: true }).on('error', () => {});
    mark(socket);
    const session = http2.connect('https://localhost', { createConnection: () => socket }).on('error', () => {});
    t.teardown(() => socket.destroy());
    return session.connecting;
  };
  t.same([isConnecting(() => {}), isConnecting(nodeSocket.markSecure)], [true, false]);
});

t.test('no other file touches them', async (t) => {
  const files = globSync('{harness,assertions,upstreams,logs,basics}/**/*.ts', { cwd: ROOT });
  const touches =
    /\._(idle|onTimeout|repeat|destroyed|timerArgs|handle|readableState|writableState)|secureConnecting|node:internal|[A-Z]WRAP\b/;
  t.same(
    files.filter((file) => touches.test(readFileSync(join(ROOT, file), 'utf8'))),
    ['basics/node-internals.ts'],
  );
});

t.test("a child's variables can be added to", async (t) => {
  t.teardown(nodeChild.addVariables(({ GIVEN }) => ({ GIVEN: 'other', ADDED: `${GIVEN}!` })));
  const child = spawn('sh', ['-c', 'echo $GIVEN $ADDED'], { env: { GIVEN: 'a=b' } });
  t.equal(String(await once(child.stdout, 'data')), 'a=b a=b!\n');
});
