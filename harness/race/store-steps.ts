// The commands of one order, in all its stores. Each waits at the relay until a step lets it go.
import { realTime } from '../../basics/time/real-time.ts';
import { DAY_MS, timeOf } from '../stores/data/times.ts';
import type { LiveStore } from '../stores/live-store.ts';
import { shapeOf, type Footprint, type Meaning } from '../stores/relay/conversation.ts';
import type { Command, Link } from '../stores/relay/link.ts';

/** What is kept back once a command has run. */
export type Half = 'commit' | 'reply';

export interface Waiting {
  store: LiveStore;
  command: Command;
  meaning: Meaning;
  owner: string;
}

export class StoreSteps {
  #arrivals = 0;
  readonly #stores: readonly LiveStore[];
  #fresh: Omit<Waiting, 'owner'>[] = [];
  #waiting: Waiting[] = [];
  readonly #lastOwners = new Map<Link, string>();
  #stopIntercepting: (() => void)[] = [];

  constructor(stores: readonly LiveStore[]) {
    this.#stores = stores;
  }

  get isEmpty(): boolean {
    return this.#stores.length === 0;
  }

  /** It grows when a command comes, and when a reply that is held does. */
  get progress(): number {
    return this.#arrivals + this.#waiting.filter(({ command }) => command.result && command.isReplyHeld).length;
  }

  /** The actions that wait for a command: one that is held, is behind one that is, or waits for a lock. */
  get owners(): string[] {
    return this.#waiting.map(({ owner }) => owner);
  }

  /** Those of which the command, or else the commit or the reply, can be let go now. */
  get ready(): Waiting[] {
    return this.#waiting.filter(
      ({ command }) => command.link.next === command || command.link.heldReply === command || command.awaitsCommit,
    );
  }

  async begin(): Promise<void> {
    for (const store of this.#stores) await store.backend.study?.();
    this.#stopIntercepting = this.#stores.map((store) =>
      store.interceptAlone((command, meaning) => {
        command.isHeld = true;
        this.#arrivals++;
        this.#fresh.push({ store, command, meaning });
      }),
    );
  }

  /** Call when the subject rests. Pools hide whose a command is, so new ones are put down to `owner`. It gives those. */
  takeIn(owner: string): Waiting[] {
    // One that waits for data to come may be woken by anything, such as a worker.
    this.#waiting = this.#waiting.filter(({ command, meaning }) => !(meaning.mayBlock && command.isSent));
    for (const { command } of this.#waiting) {
      // Another action's step will free it, and what follows must not be put down to that one.
      if (command.hasWaitedForLock && !command.result) command.isReplyHeld = true;
    }
    this.#waiting = this.#waiting.filter(
      ({ store, command }) => store.relay.links.has(command.link) && (!command.result || command.isReplyHeld),
    );
    // Commands that a subject makes side by side may arrive in either order.
    const sortKey = ({ meaning }: Omit<Waiting, 'owner'>): string => shapeOf(meaning.text);
    const fresh = this.#fresh.splice(0).sort((a, b) => sortKey(a).localeCompare(sortKey(b)));
    return fresh.map(({ store, command, meaning }) => {
      const own = (meaning.isInTransaction && this.#lastOwners.get(command.link)) || owner;
      this.#lastOwners.set(command.link, own);
      store.hasSharedConnection ||= this.#waiting.some(
        (each) => each.command.link === command.link && each.owner !== own,
      );
      const waiting = { store, command, meaning, owner: own };
      this.#waiting.push(waiting);
      return waiting;
    });
  }

  release({ command }: Pick<Waiting, 'command'>, keptBack?: Half): void {
    command.isHeld = false;
    command.isCommitHeld = keptBack === 'commit';
    command.isReplyHeld = keptBack !== undefined;
    command.link.flow();
  }

  end(): void {
    for (const stop of this.#stopIntercepting.splice(0)) stop();
    for (const each of [...this.#waiting.splice(0), ...this.#fresh.splice(0)]) this.release(each);
  }
}

/** A key may have the present time in it, and which commands conflict must not change as a second passes. */
export function steadyFootprintOf(meaning: Meaning): Footprint | undefined {
  const footprint = meaning.footprint();
  // The subject's clock may have jumped ahead.
  const span = [realTime.epochMs(), realTime.epochMs() + DAY_MS] as const;
  const timeless = (names: string[]): string[] =>
    names.map((name) => name.replaceAll(/\d{6,}/g, (digits) => (timeOf(digits, span) ? '*' : digits)));
  return footprint && { ...footprint, reads: timeless(footprint.reads), writes: timeless(footprint.writes) };
}

/** Of the step that let a command go, and after which those others came. Nothing if it may affect any step. */
export function footprintOf({ store, command, meaning }: Waiting, following: Waiting[]): Footprint | undefined {
  const own = command.hasWaitedForLock || command.result?.isError ? undefined : steadyFootprintOf(meaning);
  const inStore = (name: string): string => `${store.kind} ${name}`;
  const queues = following.filter((each) => each.store.hasSharedConnection).map((each) => `${each.store.kind}'s queue`);
  return own && !own.dependsOnAll
    ? { reads: own.reads.map(inStore), writes: [...own.writes.map(inStore), ...queues] }
    : undefined;
}
