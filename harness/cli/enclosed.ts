// A command that starts the user's programs itself starts again inside an enclosure (subject/enclosure.ts).
// The first process stays outside, to keep the doors and to pass on signals and the exit code.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Server } from 'node:net';
import { constants } from 'node:os';
import { parseArgs } from 'node:util';
import { InputError } from '../../basics/input/input-error.ts';
import { makeScratch } from '../process/leftovers.ts';
import { textOf } from '../process/proc.ts';
import { openDoors, type Door } from '../subject/doors.ts';
import { Enclosure } from '../subject/enclosure.ts';
import { MachineServers } from '../subject/machine-servers.ts';
import { splice } from '../subject/splice.ts';

/** `soak run` and `soak list` enclose each worker instead. */
const ENCLOSED_COMMANDS = ['sweep', 'race', 'mutate', 'corpus'];
const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;

type ToOutside = { type: 'door' } | { type: 'listen'; port: number };
type ToInside = { type: 'foreign'; message: string } | { type: 'listening'; error?: string };

export const isInside = process.env.SOAK_INSIDE !== undefined;
delete process.env.SOAK_INSIDE;
/** Why the watch outside has stopped the run, if it has. */
export let stoppedBecause: string | undefined;

/** Resolves to the exit code if the command has been run by another process, and to nothing if this one is to run it. */
export async function enclose(
  name: string,
  args: string[],
  signal: AbortSignal,
  stop: () => void,
): Promise<number | undefined> {
  if (isInside) return settleIn(stop).then(() => undefined);
  if (!ENCLOSED_COMMANDS.includes(name)) return undefined;
  const options = { service: { type: 'string' }, url: { type: 'string' } } as const;
  const { values, tokens } = parseArgs({ args, options, strict: false, tokens: true });
  if (values.help ?? values.h ?? values.url) return undefined;
  const file = typeof values.service === 'string' ? values.service : '';
  // A pipe can be read only once.
  const text = isFile(file) ? textOf(file) : '';
  const hasCommand = tokens.some(({ kind }) => kind === 'option-terminator');
  // A service that is already running is outside, and must reach our upstreams from there.
  if (!hasCommand && (await hasUrl(file, text))) return undefined;
  if (signal.aborted) return 2;
  const folder = scratchIfAny();
  return folder ? runEnclosed(new Enclosure(folder, process.env, [args.join(' '), text])) : undefined;
}

/** With no temporary folder the command can start nothing, and it says so in its result. */
function scratchIfAny(): string | undefined {
  try {
    return makeScratch();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

async function hasUrl(file: string, text: string): Promise<boolean> {
  if (!/url["']?\s*:/i.test(text)) return false;
  const { readDataFile } = await import('../../basics/input/data-file.ts');
  // The command itself says what is wrong with the file.
  const data = await readDataFile(file, () => false).catch(() => undefined);
  return Object.keys(Object(data?.value) as object).some((key) => key.toLowerCase() === 'url');
}

async function runEnclosed(enclosure: Enclosure): Promise<number> {
  const [program = '', ...args] = enclosure.commandFor(
    [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    true,
  );
  // It stays in this process group, so that it has the terminal, and Ctrl-Z stops both.
  const inside = spawn(program, args, {
    env: enclosure.environmentWith({ ...process.env, SOAK_INSIDE: '1' }),
    stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
  });
  const send = (message: ToInside, server?: Server): void => void inside.send(message, server, () => server?.close());
  for (const signal of SIGNALS) process.on(signal, () => inside.kill(signal));
  inside.on('message', (message: ToOutside, door) => {
    if (message.type === 'door') return enclosure.keepDoor(door as Door | undefined);
    const server = createServer().listen(message.port, '127.0.0.1');
    server.on('listening', () => send({ type: 'listening' }, server));
    server.on('error', ({ code }: NodeJS.ErrnoException) => send({ type: 'listening', error: code }));
  });
  enclosure.watch(inside.pid ?? 0, (message, pid) => {
    // Its death would be taken for a finding. The teardown ends it.
    if (pid !== inside.pid) signalIfAlive(pid, 'SIGSTOP');
    send({ type: 'foreign', message });
  });
  const [code, signal] = (await once(inside, 'exit')) as [number | null, NodeJS.Signals];
  enclosure.close();
  return code ?? 128 + constants.signals[signal];
}

function signalIfAlive(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended.
  }
}

function tell(message: ToOutside, door?: Door): Promise<void> {
  return new Promise((resolve) => process.send?.(message, door, {}, () => resolve()));
}

async function settleIn(stop: () => void): Promise<void> {
  // The first process was killed, so this one goes the same way, and its cleaner ends the rest.
  const follow = (): void => void process.kill(process.pid, 'SIGKILL');
  if (!process.connected) follow();
  process.on('disconnect', follow).on('message', (message: ToInside) => {
    if (message.type !== 'foreign') return;
    stoppedBecause = message.message;
    stop();
  });
  await openDoors((door) => tell({ type: 'door' }, door));
  process.channel?.unref();
}

/** Has a server of ours listen at `port` of the machine's own loopback, or at a free one for 0. It gives that port. */
export async function publish(port: number, serve: (port: number) => Promise<{ port: number }>): Promise<number> {
  const inNamespace = isInside && MachineServers.around()?.survey.guard === 'namespace';
  const served = await serve(inNamespace ? 0 : port);
  if (!inNamespace) return served.port;
  const answer = once(process, 'message') as Promise<[{ error?: string }, Server | undefined]>;
  await tell({ type: 'listen', port });
  const [{ error }, server] = await answer;
  if (!server)
    throw new InputError(`cannot listen on port ${port}: ${error === 'EADDRINUSE' ? 'it is in use' : error}`);
  server.unref().on('connection', (socket) => splice(socket.unref(), connect(served.port, '127.0.0.1').unref()));
  return (server.address() as AddressInfo).port;
}
