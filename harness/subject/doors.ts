// The first thing that a process does in its namespace. enclosure.ts says what a door is.
import type { Socket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { bindNameServers } from './look-ups.ts';
import { MachineServers } from './machine-servers.ts';

export type Door = Server | Socket;

/** `handOver` sends the listener to the parent, and resolves once it has gone. */
export async function openDoors(handOver: (door?: Door) => Promise<void>): Promise<void> {
  const survey = MachineServers.around()?.survey;
  if (survey?.guard !== 'namespace') return;
  for (const { host, port } of survey.listeners) {
    // 0.0.0.0 and :: may both be listed, and would clash if :: took IPv4 too.
    const ipv6Only = survey.listeners.some((other) => other.port === port && !other.host.includes(':'));
    const door = createServer().listen({ host, port, ipv6Only: ipv6Only && host.includes(':'), backlog: 4096 });
    // Several processes of one server may listen at one address.
    if (await once(door, 'listening').catch(() => false)) await handOver(door);
    door.close();
  }
  for (const door of await bindNameServers()) await handOver(door).then(() => door.close());
  // Node holds messages back until the parent has taken the last listener. One that follows shows that it has.
  await handOver();
}
