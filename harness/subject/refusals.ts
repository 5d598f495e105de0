// What the network guard has refused to a command's subjects, and how the user can settle that.
import { join } from 'node:path';
import { FileTail } from '../../logs/file-tail.ts';
import { isLoopback } from './guard-policy.ts';
import { MachineServers } from './machine-servers.ts';
import { unroutedCount } from './socket-tables.ts';

/** A namespace counts such attempts, but does not say where they were bound. */
export const UNROUTED = 'a call off loopback that did not use HTTP_PROXY or HTTPS_PROXY';
const REMEMBERED = 100;

/** All that this process has seen refused, for its result. */
export const refusedInRun = new Set<string>();

/** Those of one subject, and those of its enclosure, which cannot tell its subjects apart. */
export class Refusals {
  readonly #tails: FileTail[];
  readonly #inNamespace: boolean;
  readonly #all = new Set<string>();
  #latest = new Set<string>();
  #unrouted = 0;

  constructor(ownFile?: string) {
    const servers = MachineServers.around();
    const files = [ownFile ?? [], servers ? join(servers.folder, 'refusals') : []].flat();
    this.#tails = [...new Set(files)].map((file) => new FileTail(file, 'end', (target) => this.#add(target)));
    this.#inNamespace = servers?.survey.guard === 'namespace';
    if (this.#inNamespace) this.#unrouted = unroutedCount();
  }

  get all(): string[] {
    this.#read();
    return [...this.#all];
  }

  /** Those since it was last asked. */
  take(): Set<string> {
    this.#read();
    const latest = this.#latest;
    this.#latest = new Set();
    return latest;
  }

  close(): void {
    this.#read();
    for (const tail of this.#tails) tail.close();
  }

  #read(): void {
    for (const tail of this.#tails) tail.drain();
    const count = this.#inNamespace ? unroutedCount() : 0;
    if (count > this.#unrouted) this.#add(UNROUTED);
    this.#unrouted = count;
  }

  #add(target: string): void {
    for (const set of [this.#all, this.#latest, refusedInRun]) if (set.size < REMEMBERED) set.add(target);
  }
}

export function hostIn(target: string): string {
  return target.replace(/:\d+$/, '');
}

/** "the network guard refused …", with the line that would settle it. */
export function explainRefusal(target: string): string {
  const host = hostIn(target);
  const advice =
    target === UNROUTED
      ? "point that client's address at an upstream or a store"
      : isLoopback(host)
        ? `that is a server of this machine's; point the subject at a store or an upstream, or put SOAK_ALLOW=${target.replace(/^::1?:/, '[::1]:')} before the command`
        : `to answer it with a fake, give an upstream "hosts: [${host}]" in a service file`;
  return `the network guard refused ${target}; ${advice}`;
}

/** Tells the calls that requests cause from those that a subject makes by itself, such as its telemetry. */
export class RefusalStreak {
  static readonly ROUNDS = 4;
  #rounds = new Map<string, number>();

  /** Takes what was refused during one more request. Gives the reason why nothing can be judged, if there is one. */
  add(refused: ReadonlySet<string>): string | undefined {
    this.#rounds = new Map([...refused].map((target) => [target, (this.#rounds.get(target) ?? 0) + 1]));
    const [target] = [...this.#rounds].find(([, rounds]) => rounds >= RefusalStreak.ROUNDS) ?? [];
    return target && `each request makes a call that cannot be tried, since ${explainRefusal(target)}`;
  }
}
