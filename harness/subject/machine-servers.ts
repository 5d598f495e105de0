// The servers that were listening on the machine's loopback before the run began, such as a user's own Redis.
// A subject may reach only those that the user has named. Every process of the run reads this from one folder.
import { appendFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from '../process/proc.ts';
import { portsNamedIn } from './named.ts';
import { tcpSockets, type TcpSocket } from './socket-tables.ts';

export type GuardKind = 'namespace' | 'proxy';

export interface Survey {
  guard: GuardKind;
  listeners: TcpSocket[];
  /** The Unix sockets of the user's that they have not named. */
  paths: string[];
  namedPaths: string[];
  /** The folder of the enclosure around this one, as `soak mutate` has around a scenario's. */
  outer?: string;
}

export class MachineServers {
  readonly folder: string;
  #survey: Survey | undefined;
  readonly #noted = new Set<number>();

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Those of the enclosure that this process runs in, if it runs in one. */
  static around(): MachineServers | undefined {
    const { SOAK_ENCLOSURE: folder } = process.env;
    return folder ? new MachineServers(folder) : undefined;
  }

  get survey(): Survey {
    const none: Survey = { guard: 'proxy', listeners: [], paths: [], namedPaths: [] };
    return (this.#survey ??= { ...none, ...(JSON.parse(textOf(join(this.folder, 'servers.json')) || '{}') as object) });
  }

  save(survey: Survey): void {
    writeFileSync(join(this.folder, 'servers.json'), JSON.stringify(survey));
  }

  /** Opens the way to each server whose address these texts give. */
  name(texts: readonly string[]): void {
    for (const port of portsNamedIn(texts)) if (this.isUnnamed(port)) appendFileSync(this.#namedFile, `${port}\n`);
    const { outer } = this.survey;
    if (outer) new MachineServers(outer).name(texts);
  }

  /** A connection to this loopback port has been let through. It counts if the user has named a server there. */
  noteReached(port: number): void {
    if (this.#noted.has(port) || !this.#listensAt(port) || !portsIn(this.#namedFile).includes(port)) return;
    this.#noted.add(port);
    appendFileSync(join(this.folder, 'reached'), `${port}\n`);
  }

  get reached(): number[] {
    return portsIn(join(this.folder, 'reached'));
  }

  /** The real path of this Unix socket, if it is that of an unnamed server. */
  unnamedSocketAt(path: string): string | undefined {
    const { paths } = this.survey;
    return paths.length > 0 ? realPathOf(path).find((real) => paths.includes(real)) : undefined;
  }

  isUnnamed(port: number): boolean {
    return this.#listensAt(port) && !portsIn(this.#namedFile).includes(port);
  }

  /** Whether a connection to this loopback port would reach an unnamed server. In a namespace none can. */
  isExposed(port: number): boolean {
    const { guard, listeners } = this.survey;
    if (guard === 'namespace' || !this.isUnnamed(port)) return false;
    // That server may have ended, and its port gone to one of ours.
    return tcpSockets().some((now) => now.port === port && listeners.some(({ inode }) => inode === now.inode));
  }

  #listensAt(port: number): boolean {
    return this.survey.listeners.some((listener) => listener.port === port);
  }

  get #namedFile(): string {
    return join(this.folder, 'named');
  }
}

/** What a user gives a subject may name a server of their own, which then stays reachable. */
export function allowNamedIn(texts: readonly string[]): void {
  MachineServers.around()?.name(texts);
}

function portsIn(file: string): number[] {
  return textOf(file).split('\n').filter(Boolean).map(Number);
}

/** There is none if nothing is there. */
export function realPathOf(path: string): string[] {
  try {
    return [realpathSync(path)];
  } catch {
    return [];
  }
}
