// What the network guard has refused to a command's subjects. A subject that swallows the refusal of its billing call
// would pass with its billing never tried, so each refusal after start-up is unexpected, unless the user allows it.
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
  #hasStarted = false;

  constructor(ownFile: string) {
    const servers = MachineServers.around();
    this.#own = new FileTail(ownFile, 'end', (target) => this.#add(target, this.#hasStarted));
    this.#shared = servers && new FileTail(join(servers.folder, 'refusals'), 'end', (target) => this.#add(target));
    if (servers?.survey.guard === 'namespace') this.#unrouted = unroutedCount();
    runRefusals.open.add(this);
  }

  get all(): string[] {
    this.read();
    return distinct(this.#all);
  }

  markStarted(): void {
    this.read();
    this.#hasStarted = true;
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

  #add(target: string, isAfterStart = false): void {
    remember(this.#all, target);
    runRefusals.add(target, isAfterStart);
  }
}

class RunRefusals {
  readonly open = new Set<Refusals>();
  readonly #all = new Set<string>();
  readonly #unexpected = new Set<string>();
  /** What the first subject was refused as it started, alone. Each later one will be too. */
  #ofStart: Set<string> | undefined;
  #starting = 0;
  #allowed: readonly string[] = [];

  /** `start` starts a subject, with its stores. */
  async duringStart<T>(allowed: readonly string[], start: () => Promise<T>): Promise<T> {
    this.#allowed = allowed;
    this.#read();
    this.#starting++;
    try {
      return await start();
    } finally {
      this.#read();
      this.#starting--;
      this.#ofStart ??= new Set(this.#all);
    }
  }

  /** `isAfterStart` is set where the subject is known, and has started. */
  add(target: string, isAfterStart: boolean): void {
    remember(this.#all, target);
    if (!this.#ofStart || this.isAllowed(target)) return;
    if (isAfterStart || this.#starting === 0 || !this.#ofStart.has(target)) remember(this.#unexpected, target);
  }

  isAllowed(target: string): boolean {
    return isAllowed(target, this.#allowed);
  }

  soFar(): { refused: string[]; unexpected: string[] } {
    this.#read();
    return { refused: distinct(this.#all), unexpected: distinct(this.#unexpected) };
  }

  #read(): void {
    for (const refusals of this.open) refusals.read();
  }
}

/** All that this process has seen refused, for its result. */
export const runRefusals = new RunRefusals();

function remember(targets: Set<string>, target: string): void {
  if (targets.size < REMEMBERED) targets.add(target);
}
