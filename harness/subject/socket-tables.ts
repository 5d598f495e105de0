// The sockets of this network namespace, from Linux's /proc/net. Elsewhere there are none.
// Every guarded Node process preloads this file, so it imports no package.
import { SocketAddress } from 'node:net';
import { endianness } from 'node:os';
import { textOf } from '../process/proc.ts';

const TCP_ROW = /^ *\d+: (\w+):(\w+) (\w+):(\w+) (\w+) \S+ \S+ \S+ +\d+ +\d+ (\d+)/gm;
const LISTENING = '0A';
const NAME_SERVER = /^ *\d+: \w+:0035 /m;
const UNIX_LISTENER = /^\S+ \S+ \S+ 00010000 \S+ \S+ +\d+ ([^@\n].*)$/gm;

export interface TcpSocket {
  /** It is `0` once no process holds the socket. */
  inode: string;
  isListening: boolean;
  /** Its own end if it listens, and otherwise the far one. */
  host: string;
  port: number;
  ownPort: number;
}

export function tcpSockets(): TcpSocket[] {
  const hosts = new Map<string, string>();
  const rows = [...(textOf('/proc/net/tcp') + textOf('/proc/net/tcp6')).matchAll(TCP_ROW)];
  return rows.map(([, ownHost = '', ownPort = '', farHost = '', farPort = '', state, inode = '']) => {
    const isListening = state === LISTENING;
    const [hex, port] = isListening ? [ownHost, ownPort] : [farHost, farPort];
    const host = hosts.get(hex) ?? hostOf(hex);
    hosts.set(hex, host);
    return { inode, isListening, host, port: Number.parseInt(port, 16), ownPort: Number.parseInt(ownPort, 16) };
  });
}

/** The paths at which something listens in that process's namespace. Some may be relative. */
export function unixListeners(processFolder = '/proc/self'): string[] {
  return [...textOf(`${processFolder}/net/unix`).matchAll(UNIX_LISTENER)].map(([, path = '']) => path);
}

/** How many connections and datagrams have found no route, or may have been look-ups that found no name server. */
export function unroutedCount(): number {
  const counts = textOf('/proc/net/snmp');
  const countOf = (protocol: string, name: string): number => {
    const [names = [], values = []] = counts
      .split('\n')
      .filter((line) => line.startsWith(protocol))
      .map((line) => line.split(' '));
    return Number(values[names.indexOf(name)] ?? 0);
  };
  const [, ofVersion6 = 0] = /^Ip6OutNoRoutes\s+(\d+)/m.exec(textOf('/proc/net/snmp6')) ?? [];
  const unheard = countOf('Udp:', 'NoPorts');
  // An ordinary user cannot listen on port 53 where /proc/sys is read-only.
  const lookUps = unheard > 0 && !NAME_SERVER.test(textOf('/proc/net/udp') + textOf('/proc/net/udp6')) ? unheard : 0;
  return countOf('Ip:', 'OutNoRoutes') + Number(ofVersion6) + lookUps;
}

/** The kernel prints an address as 32-bit words, in the machine's byte order. */
function hostOf(hex: string): string {
  const bytes = Buffer.from(hex, 'hex');
  if (endianness() === 'LE') bytes.swap32();
  const digits = bytes.toString('hex');
  if (bytes.length === 4 || /^0{20}f{4}/.test(digits)) return bytes.subarray(-4).join('.');
  return new SocketAddress({ address: digits.replaceAll(/.{4}(?!$)/g, '$&:'), family: 'ipv6' }).address;
}
