// Where there is no namespace: looks again and again for a connection that a run's processes should not have.
import { readlinkSync } from 'node:fs';
import { realTime } from '../../basics/time/real-time.ts';
import { entriesOf, familyOf, processAt, processFolders, textOf } from '../process/proc.ts';
import { isLoopback, targetOf } from './guard-policy.ts';
import type { MachineServers } from './machine-servers.ts';
import { tcpSockets, type TcpSocket } from './socket-tables.ts';

const LEAST_PAUSE_MS = 10;
/** A look takes longer as the machine has more sockets. The pause grows with it, to leave the cores to the run. */
const PAUSE_PER_LOOK = 10;

export interface Watched {
  /** The first process of the enclosure. */
  pid: number;
  servers: MachineServers;
  onForeign(message: string, pid: number): void;
}

const watched = new Set<Watched>();
let seen = new Set<string>();
let timer: NodeJS.Timeout | undefined;

/** Returns the function that ends it. It ends by itself at the first foreign socket. */
export function watchSockets(enclosure: Watched): () => void {
  watched.add(enclosure);
  timer ??= realTime.setTimeout(look, LEAST_PAUSE_MS).unref();
  return () => void watched.delete(enclosure);
}

function look(): void {
  const before = process.cpuUsage();
  const sockets = tcpSockets();
  const servingPorts = new Set(sockets.filter(({ isListening }) => isListening).map(({ port }) => port));
  const opened = sockets.filter(({ inode, ownPort }) => !seen.has(inode) && !servingPorts.has(ownPort));
  seen = new Set(sockets.map(({ inode }) => inode));
  for (const enclosure of watched) judge(enclosure, opened);
  const { user, system } = process.cpuUsage(before);
  const pauseMs = Math.max(LEAST_PAUSE_MS, (PAUSE_PER_LOOK * (user + system)) / 1000);
  timer = watched.size > 0 ? realTime.setTimeout(look, pauseMs).unref() : undefined;
}

function judge(enclosure: Watched, opened: TcpSocket[]): void {
  const foreign = opened.filter(({ host, port }) => !isLoopback(host) || enclosure.servers.isExposed(port));
  if (foreign.length === 0) return;
  for (const folder of membersOf(enclosure)) {
    const held = new Set(entriesOf(`${folder}/fd`).map(linkAt));
    const socket = foreign.find(({ inode }) => held.has(`socket:[${inode}]`));
    const facts = socket && processAt(folder);
    if (!socket || !facts) continue;
    const target = targetOf(socket.host, socket.port);
    const advice = isLoopback(socket.host)
      ? `if it may use that server of yours, put SOAK_ALLOW=${target} before the command`
      : 'point it at an upstream, or have it honour HTTPS_PROXY';
    watched.delete(enclosure);
    return enclosure.onForeign(
      `the run was stopped: ${facts.name} connected to ${target}, past the network guard, and may have sent something; ${advice}`,
      facts.pid,
    );
  }
}

/** One whose parent has ended is known by its environment. */
function membersOf({ pid, servers }: Watched): Set<string> {
  const mark = `SOAK_ENCLOSURE=${servers.folder}\0`;
  return new Set([
    ...familyOf(pid).map((each) => `/proc/${each}`),
    ...processFolders().filter((folder) => textOf(`${folder}/environ`).includes(mark)),
  ]);
}

function linkAt(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return '';
  }
}
