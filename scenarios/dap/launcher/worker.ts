// The launcher's worker process: starts the adapter, connects to it and runs the handshake, reporting each stage.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Decoder, type DapMessage } from './decoder.ts';
import type { LaunchOptions, Report } from './launcher.ts';

const RETRY_MS = 20;
/** How long the response to `initialize` may lag behind the `initialized` event. */
const RECOVERY_MS = 300;

const { adapter: adapterPath, program, line } = JSON.parse(process.argv[2] ?? '') as LaunchOptions;
const report = (message: Report): void => void process.send?.(message);
const messages = new EventEmitter();

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** The launcher's deadline ends these attempts. */
async function connectTo(port: number): Promise<Socket> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect').then(
    () => socket,
    () => sleep(RETRY_MS).then(() => connectTo(port)),
  );
}

async function launch(): Promise<void> {
  const port = await freePort();
  const adapter = spawn(adapterPath, ['--open', '--host', '127.0.0.1', '--port', String(port), '-c', '--', program], {
    stdio: 'ignore',
  });
  process.on('disconnect', () => process.exit()).on('exit', () => adapter.kill());
  adapter.on('exit', (code) => report({ failure: `the adapter exited with code ${code}` }));
  await once(adapter, 'spawn');
  report({ adapterPid: adapter.pid, stage: 'connect' });

  const socket = await connectTo(port);
  const decoder = new Decoder((bytes) => report({ warning: `skipped ${bytes} bytes that were no frame` }));
  socket.on('data', (chunk: Buffer) => {
    for (const message of decoder.push(chunk))
      messages.emit(message.event ?? `response ${message.request_seq}`, message);
  });
  socket.on('error', () => {}).on('close', () => report({ failure: 'the adapter closed the connection' }));
  let seq = 0;
  const request = async (command: string, given: object): Promise<void> => {
    report({ stage: command });
    const json = JSON.stringify({ seq: ++seq, type: 'request', command, arguments: given });
    socket.write(`Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`);
    const [response] = (await once(messages, `response ${seq}`)) as [DapMessage];
    if (!response.success) throw new Error(`${command} failed: ${response.message}`);
  };

  const [initialized, stopped] = [once(messages, 'initialized'), once(messages, 'stopped')];
  const answered = request('initialize', { adapterID: 'launcher', pathFormat: 'path' }).then(() => true);
  const overtaken = initialized.then(() => sleep(RECOVERY_MS, false));
  if (!(await Promise.race([answered, overtaken])))
    report({ warning: 'initialize was not answered, but the adapter is ready; going on' });
  await request('launch', { program });
  await initialized;
  await request('setBreakpoints', { source: { path: program }, breakpoints: [{ line }] });
  await request('configurationDone', {});
  report({ stage: 'the first stop' });
  await stopped;
  report({ isPaused: true });
}

launch().catch((error: unknown) => report({ failure: String(error) }));
