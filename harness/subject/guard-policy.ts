// Where a guarded process may connect. The rules and the refusals pass through files in the scenario's
// scratch folder, so that its threads and Node children share them.
import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { BlockList, isIP } from 'node:net';
import { join } from 'node:path';
import { MachineServers } from './machine-servers.ts';

/** The port of the upstream that stands for each `host` or `host:port`. */
export type HostMap = Record<string, number>;

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');
// A connection to the unspecified address stays on this host.
loopback.addAddress('0.0.0.0');
loopback.addAddress('::', 'ipv6');

/** A client that resolves a mapped name by itself, as grpc-js does, is given an address here and found out by it. */
const ALIAS_PREFIX = '127.77.0.';

export function normalHost(host: string): string {
  return host.toLowerCase().replace(/\.(?=:|$)/, '');
}

export function isLoopback(host: string): boolean {
  const version = isIP(host);
  return version === 0 ? normalHost(host) === 'localhost' : loopback.check(host, version === 4 ? 'ipv4' : 'ipv6');
}

/** Whether a refused host is a server of this machine's: on loopback, or the path of a Unix socket. */
export function isOnMachine(host: string): boolean {
  return host.startsWith('/') || isLoopback(host);
}

/** An attempt's `host` or `host:port`, as it is recorded. */
export function targetOf(host: string, port?: unknown): string {
  return port === undefined ? normalHost(host) : `${normalHost(host)}:${Number(port)}`;
}

export class GuardPolicy {
  readonly refusalsFile: string;
  onRefusal: (() => void) | undefined;
  readonly #hostsFile: string;
  readonly #servers = MachineServers.around();

  constructor(scratch: string) {
    this.refusalsFile = join(scratch, 'refusals');
    this.#hostsFile = join(scratch, 'hosts.json');
  }

  /** A host keeps its place in the map for good, since its place gives its alias. Port 0 unmaps it. */
  map(host: string, port: number): void {
    writeFileSync(`${this.#hostsFile}.next`, JSON.stringify({ ...this.#hosts(), [normalHost(host)]: port }));
    renameSync(`${this.#hostsFile}.next`, this.#hostsFile);
  }

  /** The loopback port to use instead, if the host is mapped. */
  mappedPort(host: string, port: unknown): number | undefined {
    const isAlias = host.startsWith(ALIAS_PREFIX);
    if (isIP(host) !== 0 && isLoopback(host) && !isAlias) return undefined;
    const hosts = this.#hosts();
    const name = isAlias ? namesIn(hosts)[Number(host.slice(ALIAS_PREFIX.length)) - 1] : normalHost(host);
    return hosts[`${name}:${String(port)}`] || hosts[name ?? ''] || undefined;
  }

  allowsLoopback(port: unknown): boolean {
    if (this.#servers?.isExposed(Number(port))) return false;
    // In a namespace, a door does this.
    if (this.#servers?.survey.guard === 'proxy') this.#servers.noteReached(Number(port));
    return true;
  }

  /** If this is the Unix socket of an unnamed server, it records the attempt and returns the error. */
  refuseSocket(path: string): NodeJS.ErrnoException | undefined {
    const target = this.#servers?.unnamedSocketAt(path);
    if (!target) return undefined;
    this.record(target);
    const message = `the network guard refused ${target}, which is a server of this machine's`;
    return Object.assign(new Error(message), { code: 'ECONNREFUSED', address: path });
  }

  aliasOf(host: string): string | undefined {
    const index = namesIn(this.#hosts()).indexOf(normalHost(host));
    return index === -1 ? undefined : `${ALIAS_PREFIX}${index + 1}`;
  }

  /** Records the attempt, and returns the error to give the caller. */
  refuse(host: string, port?: unknown): NodeJS.ErrnoException {
    const target = targetOf(host, port);
    this.record(target);
    const [code, why] = isLoopback(host)
      ? ['ECONNREFUSED', "a server of this machine's"]
      : [isIP(host) === 0 ? 'ENOTFOUND' : 'ENETUNREACH', 'not on loopback'];
    return Object.assign(new Error(`the network guard refused ${target}, which is ${why}`), { code, host });
  }

  record(target: string): void {
    appendFileSync(this.refusalsFile, `${target.replaceAll('\n', ' ')}\n`);
    this.onRefusal?.();
  }

  #hosts(): HostMap {
    try {
      return Object.assign(
        Object.create(null) as HostMap,
        JSON.parse(readFileSync(this.#hostsFile, 'utf8')) as HostMap,
      );
    } catch {
      return Object.create(null) as HostMap;
    }
  }
}

function namesIn(hosts: HostMap): string[] {
  return [...new Set(Object.keys(hosts).map((key) => key.replace(/:\d+$/, '')))];
}
