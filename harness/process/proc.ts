// What Linux tells of any process, which goes by its folder under /proc. Of a process that has gone, there is nothing.
// With no /proc, `ps` and `lsof` tell who is in a group and what they hold, and the rest is not known.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { countDescriptorsOf, listenersOn, readProcessTable, type TableRow } from './process-table.ts';

/** A socket's state in /proc/net/tcp. */
const LISTENING = '0A';

let isProcThere: boolean | undefined;
/** With no /proc: each process by its folder, as `processFolders()` last found it. */
let table = new Map<string, TableRow>();

export function hasProc(): boolean {
  return (isProcThere ??= statOf('/proc/self') !== '');
}

export function entriesOf(folder: string): string[] {
  return unlessGone(() => readdirSync(folder).map((name) => `${folder}/${name}`), []);
}

export function textOf(file: string): string {
  return unlessGone(() => readFileSync(file, 'utf8'), '');
}

export function statOf(folder: string): string {
  return textOf(`${folder}/stat`);
}

/** One that has ended is there until its parent has heard of that. */
export function exists(pid: number): boolean {
  return unlessGone(() => process.kill(pid, 0), false);
}

export function processFolders(): string[] {
  if (hasProc()) return entriesOf('/proc').filter((folder) => /\d$/.test(folder));
  table = new Map(readProcessTable().map((row) => [`/proc/${row.pid}`, row]));
  return [...table.keys()];
}

/** It changes whenever a process or a thread is made. It is empty where the kernel does not tell. */
export function latestPid(): string {
  return textOf('/proc/sys/kernel/ns_last_pid');
}

export interface ProcessFacts {
  pid: number;
  name: string;
  isZombie: boolean;
  parent: number;
  group: number;
  /** In clock ticks since the machine started. */
  startTime: string;
}

export function processAt(folder: string): ProcessFacts | undefined {
  // The name may itself hold spaces and brackets.
  const [, pid, name, rest] = /^(\d+) \((.*)\) (.*)/s.exec(statOf(folder)) ?? [];
  if (name === undefined || rest === undefined) return undefined;
  const { 0: state, 1: parent, 2: group, 19: startTime = '' } = rest.split(' ');
  return { pid: Number(pid), name, isZombie: state === 'Z', parent: Number(parent), group: Number(group), startTime };
}

/** Of one of `processFolders()`. */
function listedAt(folder: string): ProcessFacts | undefined {
  const row = table.get(folder);
  return row ? { ...row, name: basename(row.command.split(' ')[0] ?? ''), startTime: '' } : processAt(folder);
}

export function groupOf(folder: string): number {
  return listedAt(folder)?.group ?? NaN;
}

/** A process and all its descendants. */
export function familyOf(pid: number): number[] {
  const children = entriesOf(`/proc/${pid}/task`).flatMap((thread) => textOf(`${thread}/children`).match(/\d+/g) ?? []);
  return [pid, ...children.map(Number).flatMap(familyOf)];
}

/** It finds the members once, since a look at every process is slow. The function gives their folders, and their descendants'. */
export function familyFinder(isMember: (facts: ProcessFacts) => boolean): () => string[] {
  let roots: number[] | undefined;
  return () => {
    roots ??= processFolders().flatMap((folder) =>
      [listedAt(folder) ?? []]
        .flat()
        .filter(isMember)
        .map(({ pid }) => pid),
    );
    return [...new Set(hasProc() ? roots.flatMap(familyOf) : familiesIn(readProcessTable(), roots))].map(
      (pid) => `/proc/${pid}`,
    );
  };
}

function familiesIn(rows: TableRow[], roots: number[]): number[] {
  const members = new Set(roots);
  // The loop also meets those that it adds.
  for (const member of members) for (const { pid, parent } of rows) if (parent === member) members.add(pid);
  return [...members];
}

export function descriptorCounter(isMember: (facts: ProcessFacts) => boolean): () => number | undefined {
  const folders = familyFinder(isMember);
  return () => descriptorsOf(folders());
}

/** Tests whether a process listens on this TCP port. */
export function listensOn(port: number): (facts: ProcessFacts) => boolean {
  if (!hasProc()) {
    const listeners = listenersOn(port);
    return ({ pid }) => listeners.includes(pid);
  }
  const sockets = tcpRows()
    .filter(({ 1: address, 3: state }) => state === LISTENING && portOf(address) === port)
    .map(({ 9: inode }) => `socket:[${inode}]`);
  return ({ pid }) =>
    entriesOf(`/proc/${pid}/fd`).some((link) => sockets.includes(unlessGone(() => readlinkSync(link), '')));
}

/** The bytes that have been written to the connections of this port, at either end, and not yet read. */
export function bytesInTransit(port: number): number {
  return tcpRows()
    .filter(({ 1: local, 2: remote }) => portOf(local) === port || portOf(remote) === port)
    .flatMap(({ 4: queues = '' }) => queues.split(':'))
    .reduce((sum, bytes) => sum + Number.parseInt(bytes, 16), 0);
}

function tcpRows(): string[][] {
  return ['tcp', 'tcp6']
    .flatMap((table) => textOf(`/proc/net/${table}`).split('\n'))
    .map((row) => row.trim().split(/\s+/));
}

function portOf(address = ''): number {
  return Number.parseInt(address.slice(-4), 16);
}

/** Summed over these processes. What cannot be seen is left out. */
export function usageOf(folders: readonly string[]): { rss?: number; descriptors?: number } {
  const rss = residentBytesOf(folders);
  const descriptors = descriptorsOf(folders);
  return { ...(rss > 0 && { rss }), ...(descriptors && { descriptors }) };
}

function residentBytesOf(folders: readonly string[]): number {
  if (!hasProc()) {
    const pids = folders.map(pidAt);
    return readProcessTable().reduce((sum, { pid, rss }) => sum + (pids.includes(pid) ? rss : 0), 0);
  }
  const statuses = folders.map((folder) => textOf(`${folder}/status`));
  return statuses.reduce((sum, status) => sum + 1024 * Number(/VmRSS:\s*(\d+)/.exec(status)?.[1] ?? 0), 0);
}

/** A live process has some, so none means that they cannot be seen, as those of another user's process cannot. */
function descriptorsOf(folders: readonly string[]): number | undefined {
  const count = hasProc()
    ? folders.flatMap((folder) => entriesOf(`${folder}/fd`)).length
    : countDescriptorsOf(folders.map(pidAt));
  return count || undefined;
}

function pidAt(folder: string): number {
  return folder === '/proc/self' ? process.pid : Number(basename(folder));
}

export function unlessGone<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

/** The live processes of these groups that have no child there. */
export function leavesOf(groups: readonly number[]): { pid: number; name: string; command: string }[] {
  const members = (groups.length > 0 ? processFolders() : []).flatMap((folder) => {
    const facts = listedAt(folder);
    return facts && groups.includes(facts.group) && !facts.isZombie ? [{ ...facts, folder }] : [];
  });
  return members
    .filter(({ pid }) => !members.some(({ parent }) => parent === pid))
    .map(({ folder, pid, name }) => ({
      pid,
      name,
      command: table.get(folder)?.command ?? textOf(`${folder}/cmdline`),
    }));
}

/** Why `usageOf` may lack `descriptors`, with what to do about it. */
export const UNCOUNTED =
  'open files and sockets cannot be counted; run it as your own user, outside a container, where there is /proc or lsof';
