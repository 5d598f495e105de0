// A command that starts the user's programs itself starts again inside an enclosure (subject/enclosure.ts).
// The first process stays outside, to keep the doors and to pass on signals and the exit code.
import { spawn, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, fstatSync, readFileSync, statSync, writeFileSync, type Stats } from 'node:fs';
import { connect, createServer, type AddressInfo, type Server } from 'node:net';
import { constants } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { InputError } from '../../basics/input/input-error.ts';
import { makeScratch } from '../process/leftovers.ts';
import { textOf } from '../process/proc.ts';
import { openDoors, type Door } from '../subject/doors.ts';
import { Enclosure } from '../subject/enclosure.ts';
import { MachineServers } from '../subject/machine-servers.ts';
import { splice } from '../subject/splice.ts';
import type { Command } from './flags.ts';

/** `soak run` and `soak list` enclose each worker instead. */
const ENCLOSED_COMMANDS = ['sweep', 'race', 'mutate', 'corpus'];
/** In the enclosure's folder: the bytes of a service file that came through a pipe. */
const PIPED_FILE = 'piped-service';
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
  load: () => Promise<{ default: Command }>,
): Promise<number | undefined> {
  if (isInside) return settleIn(serviceFileIn(args), stop).then(() => undefined);
  if (!ENCLOSED_COMMANDS.includes(name)) return undefined;
  const file = serviceFileIn(args);
  const piped = await readIfPiped(file);
  const text = piped?.toString() ?? (statOf(file)?.isFile() ? textOf(file) : '');
  const isRunning = await hasUrl(file, text);
  // Only the command can tell a flag from a value. It is slow to load, so it is asked only if it may run here.
  if (isRunning || args.some((word) => /^(-h$|--help|--url)/.test(word))) {
    const { values, positionals } = (await import('./flags.ts')).parseFlags((await load()).default, args);
    // A service that is already running is outside, and must reach our upstreams from there.
    if (values.help ?? values.h ?? (positionals.length === 0 && (isRunning || values.url))) return undefined;
  }
  if (signal.aborted) return 2;
  const folder = scratchIfAny();
  if (!folder) return undefined;
  if (piped) writeFileSync(join(folder, PIPED_FILE), piped, { mode: 0o600 });
  return runEnclosed(new Enclosure(folder, process.env, args, text), stdioFor([...args, text].join('\n')));
}

function serviceFileIn(args: string[]): string {
  // A value such as "- a-b" would be read as short flags, and "--" among them.
  const words = args.map((word) => word.replace(/^-(?!-)/, './-'));
  const { service } = parseArgs({ args: words, options: { service: { type: 'string' } }, strict: false }).values;
  return typeof service === 'string' ? service : '';
}

/** A pipe can be read only once, so its bytes are kept for the command. So are a descriptor's, as on macOS they must be. */
async function readIfPiped(file: string): Promise<Buffer | undefined> {
  const stats = statOf(file);
  if (!stats?.isFIFO() && !(stats?.isFile() && /^\/dev\/(fd\/|stdin$)/.test(file))) return undefined;
  const { keepBytes, readBytes, LARGEST_FILE_BYTES } = await import('../../basics/input/data-file.ts');
  return keepBytes(file, readBytes(file, LARGEST_FILE_BYTES));
}

/** Besides the usual three and our channel, the descriptors that the text names, as a shell's `<(…)` does. */
function stdioFor(text: string): StdioOptions {
  const paths = [...text.matchAll(/\/(?:dev|proc\/self)\/fd\/(\d{1,4})\b/g)];
  const named = paths.map(([, fd]) => Number(fd)).filter((fd) => statOf(fd));
  const length = Math.max(2, ...named) + 1;
  return [...Array.from({ length }, (_, fd) => (fd <= 2 || named.includes(fd) ? fd : 'ignore')), 'ipc'];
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

function statOf(file: string | number): Stats | undefined {
  try {
    return typeof file === 'number' ? fstatSync(file) : statSync(file);
  } catch {
    return undefined;
  }
}

async function hasUrl(file: string, text: string): Promise<boolean> {
  if (!/url["']?\s*:/i.test(text)) return false;
  const { readDataFile } = await import('../../basics/input/data-file.ts');
  // The command itself says what is wrong with the file.
  const data = await readDataFile(file, () => false).catch(() => undefined);
  return Object.keys(Object(data?.value) as object).some((key) => key.toLowerCase() === 'url');
}

async function runEnclosed(enclosure: Enclosure, stdio: StdioOptions): Promise<number> {
  const [program = '', ...args] = enclosure.commandFor(
    [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    true,
  );
  // It stays in this process group, so that it has the terminal, and Ctrl-Z stops both.
  const inside = spawn(program, args, {
    env: enclosure.environmentWith({ ...process.env, SOAK_INSIDE: '1' }),
    stdio,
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

async function settleIn(serviceFile: string, stop: () => void): Promise<void> {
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
  const piped = join(MachineServers.around()?.folder ?? '', PIPED_FILE);
  if (existsSync(piped)) (await import('../../basics/input/data-file.ts')).keepBytes(serviceFile, readFileSync(piped));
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
