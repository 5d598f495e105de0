// Keeps a process of ours, and all that it starts, from the network and from the machine's own servers. This is the
// side of its parent; doors.ts is its own.
//
// In a namespace it has a loopback to itself, so nothing stands between it and the subjects that it starts. For each
// server on the machine's loopback it opens a door, a listener at the same address, and hands that to its parent.
// Say that the user's Redis is at 127.0.0.1:6379. A subject that connects there is accepted by the parent, which
// joins it to that Redis if the user has named the address, and otherwise resets it and records the refusal.
// A Unix socket that they have not named has a door mounted over it, which only refuses.
//
// With no namespace, the parent watches its sockets.
import { Socket as UdpSocket } from 'node:dgram';
import { closeSync, openSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { InputError } from '../../basics/input/input-error.ts';
import type { Door } from './doors.ts';
import { socketDecoys } from './environment.ts';
import { GuardPolicy, isLoopback } from './guard-policy.ts';
import { refuseLookUps } from './look-ups.ts';
import { MachineServers, type GuardKind } from './machine-servers.ts';
import { allowedTexts, allowsAllLoopback } from './named.ts';
import { allowsNamespace, inNamespace, type Hidden } from './namespace.ts';
import { tcpSockets } from './socket-tables.ts';
import { watchSockets, type Watched } from './socket-watch.ts';
import { reset, splice } from './splice.ts';
import { socketsNamedIn, usersSockets } from './unix-sockets.ts';

const DEBUGGER = /(^|[\s=])--inspect(-brk|-wait)?\b/;

/** The guard of the last enclosure that this process made. */
export let latestGuard: GuardKind | undefined;

/** The ports that were reached from enclosures that have closed. */
const reachedEarlier = new Set<number>();

/** A note for each server of the user's that their programs have been let through to. */
export function reachedNotes(): string[] {
  return [...new Set([...reachedEarlier, ...(MachineServers.around()?.reached ?? [])])].map(
    (port) => `your own server at localhost:${port} was reached, since a setting or SOAK_ALLOW names it`,
  );
}

export class Enclosure {
  readonly folder: string;
  readonly guard: GuardKind;
  readonly #servers: MachineServers;
  readonly #closers = new Set<() => void>();

  /** `words` are those of the user's command line. */
  constructor(folder: string, env: NodeJS.ProcessEnv, words: readonly string[], serviceFile = '') {
    const given = [words.join(' '), serviceFile];
    const allowed = allowedTexts(env);
    const isOpen = allowsAllLoopback(env);
    const outer = MachineServers.around();
    const sockets = isOpen ? [] : usersSockets(env);
    const namedPaths = [...socketsNamedIn([...given, ...allowed], sockets), ...(outer?.survey.namedPaths ?? [])];
    const paths = sockets.filter((path) => !namedPaths.includes(path));
    // A debugger must be able to attach from outside.
    const mustShare = isOpen || [...words, env.NODE_OPTIONS ?? ''].some((text) => DEBUGGER.test(text));
    this.folder = folder;
    latestGuard = this.guard = !mustShare && allowsNamespace(paths) ? 'namespace' : 'proxy';
    const listeners = isOpen ? [] : tcpSockets().filter(({ isListening, host }) => isListening && isLoopback(host));
    this.#servers = new MachineServers(folder);
    this.#servers.save({ guard: this.guard, listeners, paths, namedPaths, outer: outer?.folder });
    this.#servers.name(allowed);
  }

  environmentWith(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    return { ...socketDecoys(this.#servers.survey), ...env, SOAK_ENCLOSURE: this.folder };
  }

  commandFor(command: readonly string[], endsWithParent = false): readonly string[] {
    return this.guard === 'namespace' ? inNamespace(command, this.#openUnixDoors(), endsWithParent) : command;
  }

  watch(pid: number, onForeign: Watched['onForeign']): void {
    if (this.guard === 'proxy') this.#closers.add(watchSockets({ pid, servers: this.#servers, onForeign }));
  }

  keepDoor(door: Door | undefined): void {
    if (!door) return;
    this.#closers.add(() => door.close());
    door.on('error', () => {});
    if (door instanceof UdpSocket) refuseLookUps(door, new GuardPolicy(this.folder));
    else door.on('connection', (socket) => this.#onCaller(socket));
  }

  close(): void {
    for (const close of this.#closers) close();
    this.#closers.clear();
    for (const port of this.#servers.reached) reachedEarlier.add(port);
  }

  #openUnixDoors(): Hidden[] {
    // A socket's path may have about 100 bytes, and the folder's alone can have more.
    const folder = openSync(this.folder, 'r');
    const hidden = this.#servers.survey.paths.map((socket, index): Hidden => {
      const door = createServer((caller) => {
        new GuardPolicy(this.folder).record(socket);
        caller.destroy();
      });
      door.on('error', () => {});
      door.listen({ path: `/proc/self/fd/${folder}/door-${index}`, writableAll: true, exclusive: true }).unref();
      if (!door.listening)
        throw new InputError(`cannot make a Unix socket in ${this.folder}; set TMPDIR to a local folder`);
      this.#closers.add(() => door.close());
      return [socket, join(this.folder, `door-${index}`)];
    });
    this.#closers.add(() => closeSync(folder));
    return hidden;
  }

  #onCaller(caller: Socket): void {
    const { localAddress = '', localPort: port = 0 } = caller.on('error', () => {});
    const host = localAddress.replace(/^::ffff:/, '');
    if (this.#servers.isUnnamed(port)) {
      new GuardPolicy(this.folder).refuse(host, port);
      return reset(caller);
    }
    this.#servers.noteReached(port);
    const server = connect({ host, port, noDelay: true });
    const close = (): void => [caller, server].forEach((socket) => socket.destroy());
    this.#closers.add(close);
    server.on('close', () => caller.end(() => (this.#closers.delete(close), close())));
    splice(caller.setNoDelay(), server);
  }
}
