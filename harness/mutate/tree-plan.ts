// Lists what a copy of the user's tree holds. Installed packages are linked, since they are large and are not mutated.
import { existsSync, readdirSync, readlinkSync, realpathSync, type Dirent } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { InputError } from '../../basics/input/input-error.ts';
import { isInside } from '../../basics/paths.ts';

const MOST_ENTRIES = 200_000;
const LEFT_OUT = new Set(['.git', '.soak', '.tap']);
/** Tools write to these, and what they hold was made from the original's files. */
const PACKAGE_CACHE = /^\.(cache|vite|vite-temp|vitest|tmp)$/;
const PROJECT_MARKS = ['package.json', 'node_modules', '.git'];

/** A link leads to a path of the user's, or, if `isCopied`, to the copy of that path. */
export type Entry = { kind: 'folder' | 'file' } | { kind: 'link'; target: string; isCopied: boolean };

export interface TreePlan {
  root: string;
  /** The outermost project that the root is part of. Packages, settings and siblings are looked for up to there. */
  top: string;
  /** By path from `top`, each folder before what it holds. */
  entries: Map<string, Entry>;
}

export function planTree(root: string, mutatedFiles: readonly string[], scratch: string): TreePlan {
  let top = root;
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder))
    if (PROJECT_MARKS.some((mark) => existsSync(join(folder, mark)))) top = folder;
  const entries = new Map<string, Entry>();
  const mutated = mutatedFiles.map((file) => join(root, file));

  const entryOf = (item: Dirent, path: string, holdsPackages: boolean): Entry | undefined => {
    const linkTo = (target: string, isCopied: boolean): Entry => ({ kind: 'link', target, isCopied });
    if (LEFT_OUT.has(item.name) || path === scratch || (holdsPackages && PACKAGE_CACHE.test(item.name)))
      return undefined;
    const isLinkedModules = item.name === 'node_modules' && item.isSymbolicLink() && existsSync(path);
    if (item.isSymbolicLink() && !isLinkedModules) {
      // A workspace's package is such a link, and must lead to the copy.
      const target = existsSync(path) ? realpathSync(path) : resolve(dirname(path), readlinkSync(path));
      return linkTo(target, isInside(root, target));
    }
    const isOwn = holdsPackages
      ? item.isFile() || item.name === '.bin' || item.name.startsWith('@')
      : isInside(root, path) || item.name === 'node_modules' || item.name === 'package.json';
    if (!isOwn && ![root, ...mutated].some((each) => isInside(path, each))) return linkTo(path, false);
    return item.isDirectory() || isLinkedModules ? { kind: 'folder' } : item.isFile() ? { kind: 'file' } : undefined;
  };

  const walk = (folder: string, holdsPackages: boolean): void => {
    for (const item of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, item.name);
      const entry = entryOf(item, path, holdsPackages);
      if (entry && entries.set(relative(top, path), entry).size > MOST_ENTRIES)
        throw new InputError(`${root} has over ${MOST_ENTRIES} files to copy; name a smaller folder with --root`);
      if (entry?.kind === 'folder') walk(path, item.name === 'node_modules' || (holdsPackages && item.name[0] === '@'));
    }
  };
  walk(top, basename(top) === 'node_modules');
  return { root, top, entries };
}
