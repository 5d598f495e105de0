// The Unix sockets at which servers in containers listen. One that lies in a folder shared with the machine is in
// reach from here, though this network namespace does not list it.
import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isInside } from '../../basics/paths.ts';
import { processFolders, textOf, unlessGone } from '../process/proc.ts';
import { unixListeners } from './socket-tables.ts';

/** `root` is the folder of the device's file system that is seen at `point`. */
interface Mount {
  device: string;
  root: string;
  point: string;
}

/** The paths that they would have here. */
export function socketsOfContainers(): string[] {
  const byTable = new Map(processFolders().map((folder) => [tableOf(folder), folder]));
  byTable.delete(tableOf('/proc/self'));
  const own = mountsOf('/proc/self');
  return [...byTable.values()].flatMap((folder) => {
    const paths = unixListeners(folder).filter((path) => path.startsWith('/'));
    const theirs = paths.length > 0 ? mountsOf(folder).sort((a, b) => a.point.length - b.point.length) : [];
    // The kernel lists a path as it was given, and /var/run is a link.
    return paths.flatMap((path) => placesOf(path.replace(/^\/var\/run\//, '/run/'), theirs, own));
  });
}

function placesOf(path: string, theirs: Mount[], own: Mount[]): string[] {
  const mount = theirs.findLast(({ point }) => isInside(point, path));
  if (!mount) return [];
  const onDevice = join(mount.root, relative(mount.point, path));
  return own
    .filter(({ device, root }) => device === mount.device && isInside(root, onDevice))
    .map(({ root, point }) => join(point, relative(root, onDevice)));
}

/** It is the same for all processes of one network namespace, and unlike ns/net any user may look at it. */
function tableOf(folder: string): number | undefined {
  return unlessGone(() => statSync(`${folder}/net/unix`).ino, undefined);
}

function mountsOf(folder: string): Mount[] {
  const plain = (path: string): string =>
    path.replaceAll(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  return [...textOf(`${folder}/mountinfo`).matchAll(/^\d+ \d+ (\S+) (\S+) (\S+)/gm)].map(
    ([, device = '', root = '', point = '']) => ({ device, root: plain(root), point: plain(point) }),
  );
}
