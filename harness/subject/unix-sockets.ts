// The Unix sockets at which the user's own servers listen. A path does not say what is behind it, so all are taken
// for theirs but those of the system.
import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { processFolders } from '../process/proc.ts';
import { realPathOf } from './machine-servers.ts';
import { pathsNamedIn } from './named.ts';
import { socketsOfContainers } from './shared-sockets.ts';
import { unixListeners } from './socket-tables.ts';

const RUN = String.raw`^(/var)?/run/(user/\d+/)?`;
const OF_SYSTEM = [
  // Names, users, logs and devices.
  new RegExp(`${RUN}(systemd|dbus(-1)?|nscd|udev|avahi-daemon|samba|nslcd|pcscd|uuidd|cups|WSL)/`),
  /^\/dev\/log$|^\/var\/lib\/sss\/pipes\//,
  // The doors of enclosures, which are bound through a descriptor.
  /^\/proc\/self\/fd\/\d+\/door-\d+$/,
  // The desktop, and the keepers of keys.
  new RegExp(`${RUN}(bus$|wayland-\\d|pipewire-\\d|(pulse|at-spi|keyring|gcr|gnupg|p11-kit)/)`),
  /^\/tmp\/(\.(X11|ICE)-unix\/|dbus-\w+$|ssh-\w+\/agent\.)|\/S\.(gpg-agent[\w.]*|dirmngr|keyboxd|scdaemon)$/,
  // What starts programs, and the tools that follow a Node process.
  new RegExp(`${RUN}(snapd[\\w.-]*$|(containerd|podman)/)`),
  /\/docker\.sock$|^\/nix\/var\/nix\/daemon-socket\/|\/tsx-[^/]+\/\d+\.pipe$|\/(node-cdp\.|vscode-)[^/]+\.sock$/,
];
const SYSTEM_VARIABLES = ['SSH_AUTH_SOCK', 'DBUS_SESSION_BUS_ADDRESS', 'DOCKER_HOST', 'NOTIFY_SOCKET', 'TMUX'];

/** Their real paths. */
export function usersSockets(env: NodeJS.ProcessEnv): string[] {
  const paths = [...unixListeners(), ...socketsOfContainers()]
    .filter((path) => !isOfSystem(path))
    .flatMap((path) => (path.startsWith('/') ? realPathOf(path) : placesOf(path)));
  const ofSystem = socketsNamedIn(
    SYSTEM_VARIABLES.map((name) => env[name] ?? ''),
    paths,
  );
  return [...new Set(paths)].filter((path) => !isOfSystem(path) && !ofSystem.includes(path));
}

export function isOfSystem(path: string): boolean {
  return OF_SYSTEM.some((each) => each.test(path));
}

/** Those of `sockets` that the texts name: by a path, or PostgreSQL's by its folder as a host. */
export function socketsNamedIn(texts: readonly string[], sockets: readonly string[]): string[] {
  const { all, hosts } = pathsNamedIn(texts);
  const [named, folders] = [all.flatMap(realPathOf), hosts.flatMap(realPathOf)];
  return sockets.filter(
    (path) =>
      named.includes(path) ||
      // This is how SOAK_ALLOW gives a path, whatever its characters.
      texts.includes(`host=${path}`) ||
      (path.includes('.s.PGSQL.') && folders.includes(dirname(path))),
  );
}

/** The kernel lists a path as it was given, so a relative one is looked for in each process's working folder. */
function placesOf(relative: string): string[] {
  return processFolders()
    .flatMap((folder) => realPathOf(`${folder}/cwd`))
    .flatMap((cwd) => realPathOf(`${cwd}/${relative}`))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket());
}
