// A store as its subject has it: a real server of our own, and the relay in front of that.
import { shorten } from '../../basics/text.ts';
import { realTime } from '../../basics/time/real-time.ts';
import type { Happening } from '../../logs/events.ts';
import type { Meaning } from './relay/conversation.ts';
import type { Command, CommandFault, Link } from './relay/link.ts';
import { Relay } from './relay/relay.ts';
import type { Backend, StoreKind } from './servers/backend.ts';

/** Longer than the server's `deadlock_timeout`, so that one who waits has made its own check by then. */
const ANSWER_MS = 3;

/** It may hold the command, or give it a fault. */
export type Interceptor = (command: Command, meaning: Meaning) => void;

export interface StoreEvents {
  onEvent(what: Happening): void;
  /** The relay has closed a connection whose bytes it could not pass on. */
  onRefusal(message: string): void;
}

/** Its subject may have taken another address, and what it did there was not seen. */
export function whyUnused(kinds: readonly string[]): string {
  const variables = kinds.map((kind) => (kind === 'redis' ? 'REDIS_URL' : 'DATABASE_URL')).join(' and ');
  return `${kinds.join(' and ')} got no command at all; the subject must take its address from ${variables}, or from a variable under "env" with its placeholder. If it needs no such store, leave that out`;
}

export class LiveStore {
  readonly kind: StoreKind;
  readonly backend: Backend;
  readonly relay: Relay;
  /** Tells the commands that the subject makes by itself. No interceptor sees them. */
  isBackground: (meaning: Meaning & { store: StoreKind }) => boolean = () => false;
  /** Whether commands of two requests have waited on one connection, where their order of arrival is their order. */
  hasSharedConnection = false;
  /** A command that has depended on the server's own time of day. */
  clockReader: string | undefined;
  /** Whether the subject has sent it any command that reads or writes data. */
  isUsed = false;
  /** How many commands have come that were not in the background. */
  commands = 0;
  readonly #events: StoreEvents;
  readonly #interceptors = new Set<Interceptor>();
  /** Those found waiting for a lock, with nothing sent or answered since. */
  #blocked = new Set<Command>();
  /** The connections that were waiting for work as an order began. They are a worker's, and not a request's. */
  readonly #workers = new WeakSet<Link>();
  #onChange = (): void => {};
  #postponed: [Command, Meaning][] | undefined;
  #soleHolder: Interceptor | undefined;
  #isClosed = false;

  private constructor(kind: StoreKind, backend: Backend, events: StoreEvents) {
    this.kind = kind;
    this.backend = backend;
    this.#events = events;
    const changing = (tell?: (command: Command) => void) => (command?: Command) => {
      this.#blocked = new Set();
      this.#onChange();
      if (command?.request.meaning && !command.isBackground) tell?.(command);
    };
    this.relay = new Relay(backend.port, () => backend.converse(), {
      onCommand: (command) => this.#onCommand(command, command.request.meaning as Meaning),
      onSent: changing(({ request, fault }) => this.#tell('store-command', request.meaning?.text, fault)),
      onRun: changing(),
      onResult: changing(({ result, fault }) => this.#tell('store-reply', result?.text, fault)),
      onRefusal: (reason) => events.onRefusal(`the relay closed a connection to ${kind}: ${reason}`),
      onEnd: () => changing()(),
    });
  }

  static async open(kind: StoreKind, backend: Backend, events: StoreEvents): Promise<LiveStore> {
    const store = new LiveStore(kind, backend, events);
    await store.relay.listener.listen();
    return store;
  }

  get port(): number {
    return this.relay.listener.port;
  }

  get environment(): Record<string, string> {
    return this.backend.environmentFor(this.port);
  }

  get url(): string {
    return Object.values(this.environment)[0] ?? '';
  }

  /** What keeps it from being at rest. A command that is held, or waits for a lock, has gone as far as it can. */
  get business(): string | undefined {
    const { kind, relay } = this;
    if (this.#postponed) return `${kind} was being reset`;
    if ([...relay.links].some(({ conversation }) => conversation.isOpening))
      return `a connection to ${kind} was opening`;
    const command = relay.running.find((each) => !this.#blocked.has(each));
    return command && `${kind} had not answered ${shorten(command.request.meaning?.text ?? 'a command', 120)}`;
  }

  /** Returns the function that takes it out again. */
  intercept(interceptor: Interceptor): () => void {
    this.#interceptors.add(interceptor);
    return () => void this.#interceptors.delete(interceptor);
  }

  /** The same, and meanwhile no hold of the scenario's stops a command. */
  interceptAlone(interceptor: Interceptor): () => void {
    for (const link of this.relay.links)
      if ([...link.unanswered.keys()].some(({ meaning }) => meaning?.mayBlock)) this.#workers.add(link);
    this.#soleHolder = interceptor;
    return () => (this.#soleHolder = undefined);
  }

  /** Whether a race decides when commands go on. */
  get isRaced(): boolean {
    return this.#soleHolder !== undefined;
  }

  /** Waits a moment for the server's answers. If none comes, it asks whether they wait for locks. */
  async look(): Promise<void> {
    if (this.business === undefined) return;
    const blocked = this.#blocked;
    await new Promise<void>((resolve) => {
      const timer = realTime.setTimeout(resolve, ANSWER_MS);
      this.#onChange = () => resolve(realTime.clear(timer));
    });
    const { running } = this.relay;
    const sessions = running.map(({ link }) => link.session);
    if (this.#blocked !== blocked || running.length === 0 || !(await this.backend.areAllBlocked?.(sessions))) return;
    if (this.#blocked !== blocked) return;
    for (const command of running) {
      blocked.add(command);
      command.hasWaitedForLock = true;
    }
  }

  /** Keeps new commands from the server until `work` is done. */
  async aside(work: () => Promise<void>): Promise<void> {
    const postponed = (this.#postponed = [] as [Command, Meaning][]);
    await work().finally(() => {
      this.#postponed = undefined;
      for (const [command, meaning] of postponed) {
        command.isHeld = false;
        this.#onCommand(command, meaning);
      }
      this.relay.flow();
    });
  }

  /** Every connection closes, and new ones are refused for this long. The data stays. */
  async restart(downMs: number): Promise<void> {
    this.#events.onEvent({ kind: 'store-restart', store: this.kind });
    this.relay.goDown();
    await Promise.all([this.backend.onRestart?.(), realTime.sleep(downMs)]);
    if (!this.#isClosed) await this.relay.listener.listen();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.relay.goDown();
    await this.backend.close();
  }

  #onCommand(command: Command, meaning: Meaning): void {
    this.isUsed = true;
    if (meaning.mayBlock && (!this.isRaced || this.#workers.has(command.link)))
      return void (command.isBackground = true);
    // A transaction that is open must be able to end, or its locks would stop the work.
    if (this.#postponed && !meaning.isInTransaction) {
      command.isHeld = true;
      return void this.#postponed.push([command, meaning]);
    }
    if (meaning.readsClock) this.clockReader ??= meaning.text;
    command.isBackground = this.isBackground({ ...meaning, store: this.kind });
    if (command.isBackground) return;
    this.commands++;
    for (const interceptor of this.#interceptors) interceptor(command, meaning);
    this.#soleHolder?.(command, meaning);
  }

  #tell(kind: 'store-command' | 'store-reply', text = '', fault?: CommandFault): void {
    const isLost = fault === (kind === 'store-command' ? 'close' : 'lose-reply');
    this.#events.onEvent({ kind, store: this.kind, text, isLost });
  }
}
