// Where there is no namespace: looks again and again for a connection that a run's processes should not have.
import { readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { realTime } from '../../basics/time/real-time.ts';
import { entriesOf, familyOf, processAt, processFolders, textOf } from '../process/proc.ts';
import { isLoopback, targetOf } from './guard-policy.ts';
import type { MachineServers } from './machine-servers.ts';
import { tcpSockets, type TcpSocket } from './socket-tables.ts';

const LEAST_PAUSE_MS = 10;
/** A look takes longer as the machine has more sockets. The pause grows with it, to leave the cores to the run. */
const PAUSE_PER_LOOK = 10;
/** It looks with no pause once a foreign address has turned up. That is bounded, since it may be another program's. */
const CLOSE_LOOK_MS = 3000;
const MOST_CLOSE_LOOKS = 5;
const MOST_SUSPECTS = 20;

export interface Watched {
  /** The first process of the enclosure. */
  pid: number;
  servers: MachineServers;
  onForeign(message: string, pid: number): void;
}

/** The process that holds each descriptor, by what its link in /proc says. */
type Owners = Map<string, number>;

const watched = new Set<Watched>();
/** How many close looks each address has had. */
const suspects = new Map<string, number>();
let closeUntil = 0;
let seen: Set<string> | undefined;
let timer: NodeJS.Timeout | undefined;

/** Returns the function that ends it. It ends by itself at the first foreign socket. */
export function watchSockets(enclosure: Watched): () => void {
  watched.add(enclosure);
  timer ??= realTime.setTimeout(look, LEAST_PAUSE_MS).unref();
  return () => void watched.delete(enclosure);
}

function look(): void {
  const before = process.cpuUsage();
  const isClose = realTime.now() < closeUntil;
  // A brief connection may be gone once the tables have been read.
  const earlier = new Map(isClose ? [...watched].map((each) => [each, ownersIn(familyOf(each.pid))]) : []);
  const sockets = tcpSockets();
  const servingPorts = new Set(sockets.filter(({ isListening }) => isListening).map(({ port }) => port));
  const keyOf = ({ host, port, ownPort }: TcpSocket): string => `${ownPort} ${host} ${port}`;
  const opened = sockets.filter((socket) => !socket.isListening && !seen?.has(keyOf(socket)));
  for (const enclosure of watched) {
    // What is left of a brief connection to a server on this machine may be only the server's end.
    const serverPortOf = ({ port, ownPort }: TcpSocket): number => (servingPorts.has(ownPort) ? ownPort : port);
    const foreign = opened.filter((each) => !isLoopback(each.host) || enclosure.servers.isExposed(serverPortOf(each)));
    const held = foreign.filter(({ inode, ownPort }) => inode !== '0' && !servingPorts.has(ownPort));
    if (held.length > 0) blame(enclosure, held, earlier.get(enclosure));
    if (seen) for (const socket of foreign) lookCloselyFor(targetOf(socket.host, serverPortOf(socket)));
  }
  seen = new Set(sockets.map(keyOf));
  const { user, system } = process.cpuUsage(before);
  const pauseMs = realTime.now() < closeUntil ? 0 : Math.max(LEAST_PAUSE_MS, (PAUSE_PER_LOOK * (user + system)) / 1000);
  timer = watched.size > 0 ? realTime.setTimeout(look, pauseMs).unref() : undefined;
}

/** A connection may have closed before its owner was found. The next to that address should not. */
function lookCloselyFor(target: string): void {
  const looks = suspects.get(target) ?? (suspects.size < MOST_SUSPECTS ? 0 : MOST_CLOSE_LOOKS);
  if (looks === MOST_CLOSE_LOOKS || realTime.now() < closeUntil) return;
  suspects.set(target, looks + 1);
  closeUntil = realTime.now() + CLOSE_LOOK_MS;
}

function blame(enclosure: Watched, foreign: TcpSocket[], earlier: Owners = new Map()): void {
  const { pid: first, servers } = enclosure;
  // One whose parent has ended is known by its environment, which is slower to look for.
  const orphans = (): number[] =>
    processFolders()
      .filter((folder) => textOf(`${folder}/environ`).includes(`SOAK_ENCLOSURE=${servers.folder}\0`))
      .map((folder) => Number(basename(folder)));
  for (const find of [() => earlier, () => ownersIn(familyOf(first)), () => ownersIn(orphans())]) {
    const owners = find();
    for (const { host, port, inode } of foreign) {
      const pid = owners.get(`socket:[${inode}]`);
      if (pid === undefined) continue;
      const [name, target] = [processAt(`/proc/${pid}`)?.name ?? 'a process', targetOf(host, port)];
      const advice = isLoopback(host)
        ? `if it may use that server of yours, put SOAK_ALLOW=${target} before the command`
        : 'point it at an upstream, or have it honour HTTPS_PROXY';
      watched.delete(enclosure);
      return enclosure.onForeign(
        `the run was stopped: ${name} connected to ${target}, past the network guard, and may have sent something; ${advice}`,
        pid,
      );
    }
  }
}

function ownersIn(pids: number[]): Owners {
  return new Map(pids.flatMap((pid) => entriesOf(`/proc/${pid}/fd`).map((path) => [linkAt(path), pid] as const)));
}

function linkAt(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return '';
  }
}
