// What the network guard has refused to a command's subjects. A subject that swallows the refusal of its billing call
// would pass with its billing never tried, so each refusal is unexpected, unless the user allows it.
import { join } from 'node:path';
import { FileTail } from '../../logs/file-tail.ts';
import { MachineServers } from './machine-servers.ts';
import { distinct, isAllowed, UNROUTED } from './refusal-words.ts';
import { unroutedCount } from './socket-tables.ts';

const REMEMBERED = 100;

/** Those of one program, and those of its enclosure, which cannot tell its programs apart. */
export class Refusals {
  readonly #own: FileTail;
  readonly #shared: FileTail | undefined;
  readonly #all = new Set<string>();
  #unrouted: number | undefined;

  constructor(ownFile: string) {
    const servers = MachineServers.around();
    this.#own = new FileTail(ownFile, 'end', (target) => this.#add(target));
    this.#shared = servers && new FileTail(join(servers.folder, 'refusals'), 'end', (target) => this.#add(target));
    if (servers?.survey.guard === 'namespace') this.#unrouted = unroutedCount();
    runRefusals.open.add(this);
  }

  get all(): string[] {
    this.read();
    return distinct(this.#all);
  }

  read(): void {
    this.#own.drain();
    this.#shared?.drain();
    if (this.#unrouted === undefined) return;
    const count = unroutedCount();
    if (count > this.#unrouted) this.#add(UNROUTED);
    this.#unrouted = count;
  }

  close(): void {
    this.read();
    this.#own.close();
    this.#shared?.close();
    runRefusals.open.delete(this);
  }

  #add(target: string): void {
    remember(this.#all, target);
    runRefusals.add(target);
  }
}

class RunRefusals {
  readonly open = new Set<Refusals>();
  readonly #all = new Set<string>();
  readonly #unexpected = new Set<string>();
  #allowed: readonly string[] | undefined;

  /** From now on, any other refusal keeps the run from passing. */
  expectOnly(allowed: readonly string[]): void {
    this.#allowed = allowed;
  }

  add(target: string): void {
    remember(this.#all, target);
    if (this.#allowed && !this.isAllowed(target)) remember(this.#unexpected, target);
  }

  isAllowed(target: string): boolean {
    return isAllowed(target, this.#allowed ?? []);
  }

  soFar(): { refused: string[]; unexpected: string[] } {
    for (const refusals of this.open) refusals.read();
    return { refused: distinct(this.#all), unexpected: distinct(this.#unexpected) };
  }
}

/** All that this process has seen refused, for its result. */
export const runRefusals = new RunRefusals();

function remember(targets: Set<string>, target: string): void {
  if (targets.size < REMEMBERED) targets.add(target);
}
