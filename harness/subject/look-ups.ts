// The name server of a namespace. A client that ignores the proxy first looks up its host, and is found out by that.
// namespace.ts puts the addresses of the machine's name servers on the namespace's loopback, and we listen there.
import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { textOf } from '../process/proc.ts';
import { normalHost, type GuardPolicy } from './guard-policy.ts';

/** How a refusal starts when the host's name follows. */
export const LOOK_UP = 'a look-up of ';
const HEADER_BYTES = 12;
/** RFC 1035, 4.1.1: a response, with recursion available, that says that there is no such name. */
const NO_SUCH_NAME = 0x8083;
const RECURSION_DESIRED = 0x0100;

let suffixes: string[] | undefined;

/** One socket for each name server, to be handed to the parent as a door is: this process may block. */
export async function bindNameServers(): Promise<Socket[]> {
  const listed = resolverSettings('nameserver').filter((word) => isIP(word) !== 0);
  const sockets: Socket[] = [];
  for (const address of new Set(listed.length > 0 ? listed : ['127.0.0.1'])) {
    const socket = createSocket(isIP(address) === 4 ? 'udp4' : 'udp6');
    const listening = once(socket, 'listening').catch(() => false);
    socket.bind(53, address);
    if (await listening) sockets.push(socket);
    else socket.close();
  }
  return sockets;
}

export function refuseLookUps(socket: Socket, policy: GuardPolicy): void {
  socket.on('message', (query, { port, address }) => {
    const question = questionIn(query);
    if (!question) return;
    // Recorded first, so that it is there by the time that the subject goes on.
    if (isOtherHost(question.name)) policy.refuse(LOOK_UP + question.name);
    const reply = Buffer.from(query.subarray(0, question.end)).fill(0, 4, HEADER_BYTES);
    reply.writeUInt16BE(NO_SUCH_NAME | (query.readUInt16BE(2) & RECURSION_DESIRED), 2);
    reply.writeUInt16BE(1, 4);
    socket.send(reply, port, address);
  });
}

/** A resolver also tries a name with each search domain after it. These are the names that the program may have given. */
export function namesBehind(name: string): string[] {
  suffixes ??= [
    ...resolverSettings('search|domain'),
    ...(process.env.LOCALDOMAIN ?? '').split(/\s+/),
    hostname().replace(/^[^.]*/, ''),
  ].map((domain) => normalHost(domain).replace(/^\.?/, '.'));
  return [name, ...suffixes.filter((each) => name.endsWith(each)).map((each) => name.slice(0, -each.length))];
}

/** Servers ask for the machine's own name, and for the names of addresses, without calling anyone. */
function isOtherHost(name: string): boolean {
  const whole = normalHost(hostname());
  const short = whole.replace(/\..*/, '');
  const own = ['', 'localhost', 'localhost.localdomain', whole, short, `${short}.local`];
  return !namesBehind(name).some((each) => own.includes(each) || each.endsWith('.arpa'));
}

/** Labels such as `_grpclb._tcp` say what is asked about the host, and are left out. */
function questionIn(query: Buffer): { name: string; end: number } | undefined {
  const labels: string[] = [];
  let at = HEADER_BYTES;
  for (let length = query[at]; length; length = query[at])
    labels.push(query.toString('latin1', at + 1, (at += 1 + length)));
  // The name's closing zero, a type and a class.
  const end = at + 5;
  const name = labels.join('.').replace(/^(_[^.]*\.)+/, '');
  return end <= query.length ? { name: normalHost(name.replaceAll(/[^\w.-]/g, '_')), end } : undefined;
}

function resolverSettings(key: string): string[] {
  const lines = textOf('/etc/resolv.conf').matchAll(new RegExp(`^(?:${key})[ \\t]([^#;\\n]*)`, 'gm'));
  return [...lines].flatMap(([, words = '']) => words.match(/\S+/g) ?? []);
}
