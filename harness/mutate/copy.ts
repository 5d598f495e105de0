// A disposable copy of the user's tree. Between two mutants, whatever the last one changed in it is put back.
import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { appendFileSync, chmodSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { withoutOuterRun } from '../subject/environment.ts';
import { withoutWithheld } from '../subject/withheld.ts';
import type { Entry, TreePlan } from './tree-plan.ts';

const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;

export class Copy {
  readonly root: string;
  readonly top: string;
  readonly #folder: string;
  readonly #plan: TreePlan;
  readonly #source: string;
  /** What each entry looked like when it was made. */
  readonly #stamps = new Map<string, string>();

  /** `source` is where files come from: the user's tree, or a copy of it that no one runs in. */
  constructor(folder: string, plan: TreePlan, source: string) {
    this.top = join(folder, 'tree', basename(plan.top));
    this.root = join(this.top, relative(plan.top, plan.root));
    this.#folder = folder;
    this.#plan = plan;
    this.#source = source;
  }

  /** This process's environment, with paths into the root leading into the copy. */
  get env(): NodeJS.ProcessEnv {
    const inherited = Object.entries(withoutWithheld(withoutOuterRun(process.env)));
    const moved = Object.fromEntries(inherited.map(([name, value = '']) => [name, this.moveInto(value)]));
    return { ...moved, PWD: this.root, TMPDIR: join(this.#folder, 'tmp') };
  }

  moveInto(text: string): string {
    const root = this.#plan.root.replaceAll(/[^\w/]/g, '\\$&');
    return text.replaceAll(new RegExp(`(?<=^|[\\s=:"']|file://)${root}(?=$|[/\\s:"'])`, 'g'), () => this.root);
  }

  moveBack(text: string): string {
    return text.replaceAll(`${this.root}/`, '').replaceAll(this.root, () => this.#plan.root);
  }

  restore(): void {
    mkdirSync(this.top, { recursive: true });
    const intact = new Set<string>();
    this.#prune('', intact);
    for (const [path, entry] of this.#plan.entries) if (!intact.has(path)) this.#make(path, entry);
    rmSync(this.#marks, { recursive: true, force: true });
    mkdirSync(this.#marks);
    const tmp = join(this.#folder, 'tmp');
    mkdirSync(tmp, { recursive: true });
    // The scenario loader's cache goes by content, and saves a second for each mutant.
    for (const name of readdirSync(tmp)) if (name !== 'jiti') rmSync(join(tmp, name), { recursive: true, force: true });
  }

  /** With `isMarked`, a script gets a last line that notes that it was loaded to its end. */
  write(file: string, bytes: string, isMarked: boolean): void {
    const mark = JSON.stringify(this.#markOf(file));
    const line = `\n// @ts-ignore\n;globalThis.process?.getBuiltinModule?.('node:fs').writeFileSync(${mark}, '');\n`;
    const path = join(this.root, file);
    chmodSync(path, lstatSync(path).mode | 0o200);
    writeFileSync(path, bytes, 'latin1');
    if (isMarked && isScript(file)) appendFileSync(path, line);
    this.#stamps.delete(relative(this.top, path));
  }

  wasLoaded(file: string): boolean {
    return existsSync(this.#markOf(file));
  }

  get #marks(): string {
    return join(this.#folder, 'loaded');
  }

  #markOf(file: string): string {
    return join(this.#marks, String(lstatSync(join(this.#source, relative(this.top, this.root), file)).ino));
  }

  #prune(folder: string, intact: Set<string>): void {
    for (const name of readdirSync(join(this.top, folder))) {
      const path = join(folder, name);
      if (this.#stampOf(path) !== this.#stamps.get(path)) {
        rmSync(join(this.top, path), { recursive: true, force: true });
        continue;
      }
      intact.add(path);
      if (this.#plan.entries.get(path)?.kind === 'folder') this.#prune(path, intact);
    }
  }

  #make(path: string, entry: Entry): void {
    const place = join(this.top, path);
    if (entry.kind === 'link')
      symlinkSync(entry.isCopied ? join(this.top, relative(this.#plan.top, entry.target)) : entry.target, place);
    else if (entry.kind === 'folder') mkdirSync(place);
    else copyFileSync(join(this.#source, path), place, constants.COPYFILE_FICLONE);
    this.#stamps.set(path, this.#stampOf(path));
  }

  #stampOf(path: string): string {
    const stats = lstatSync(join(this.top, path));
    return stats.isDirectory() ? `folder ${stats.mode}` : `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  }
}

export function isScript(file: string): boolean {
  return SCRIPT_FILE.test(file);
}
