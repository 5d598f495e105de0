// Starts a command in a network namespace that has only loopback, with util-linux's unshare and setpriv, and iproute2's ip.
// Each of them replaces itself with the next, so the command keeps the process id, the descriptors and the user.
import { spawnSync } from 'node:child_process';

const PROBE_MS = 10_000;
// glibc resolves no name under AI_ADDRCONFIG unless there is an address besides 127.0.0.1 and ::1.
// look-ups.ts answers at the addresses of the name servers.
// Its arguments are each Unix socket to hide and what to put over it, then "--" and the command.
const SET_UP = `
(
  PATH=$PATH:/usr/sbin:/sbin
  ip link set lo up || exit
  printf 'address add 127.0.0.2/8 dev lo\\naddress add fd00::2/128 dev lo nodad\\n' | ip -force -batch - 2> /dev/null
  while read -r key address rest || [ -n "$key" ]; do
    [ "$key" != nameserver ] || ip address add "$address" dev lo
  done 2> /dev/null < /etc/resolv.conf
  { echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start; } 2> /dev/null
  while [ "$1" != -- ]; do [ ! -S "$1" ] || mount -n --bind "$2" "$1" || [ ! -S "$1" ] || exit; shift 2; done
) || exit
while [ "$1" != -- ]; do shift; done
shift
exec "$@"`;

const probes = new Map<boolean, boolean>();

/** A network namespace alone would leave a Unix socket in reach. */
export type Hidden = [socket: string, cover: string];

export function inNamespace(command: readonly string[], hidden: readonly Hidden[], endsWithParent = false): string[] {
  const isRoot = process.getuid?.() === 0;
  const setUp = ['sh', '-c', SET_UP, 'sh', ...hidden.flat(), '--'];
  return [
    'unshare',
    '--net',
    // Anyone else has the right to do this only inside a user namespace, and gives it up again.
    ...(isRoot ? [] : ['--map-current-user', '--keep-caps']),
    ...(hidden.length > 0 ? ['--mount', '--propagation', 'slave'] : []),
    ...setUp,
    'setpriv',
    ...(isRoot ? [] : ['--inh-caps=-all', '--ambient-caps=-all']),
    ...(endsWithParent ? ['--pdeathsig=KILL'] : []),
    ...command,
  ];
}

/** Containers and AppArmor often forbid it, and only Linux has it. */
export function allowsNamespace(sockets: readonly string[]): boolean {
  const hidden = sockets.map((socket): Hidden => [socket, '/dev/null']);
  const hides = hidden.length > 0;
  if (!probes.has(hides)) {
    const [program = '', ...args] = inNamespace(['true'], hidden, true);
    probes.set(hides, spawnSync(program, args, { stdio: 'ignore', timeout: PROBE_MS }).status === 0);
  }
  return probes.get(hides) === true;
}
