// A subject's stores during a sweep. Their data is put back between requests, or a quota or a balance would run out.
import { realTime } from '../../../basics/time/real-time.ts';
import type { Secrets } from '../../../logs/secrets.ts';
import type { Item } from '../../stores/data/item.ts';
import { Comparison } from '../../stores/data/outcome.ts';
import type { Pattern } from '../../stores/data/pattern.ts';
import type { LiveStore } from '../../stores/live-store.ts';
import type { Meaning } from '../../stores/relay/conversation.ts';
import type { Command, Link } from '../../stores/relay/link.ts';
import { Background, Sightings } from '../../stores/self-made.ts';
import type { Saved } from '../../stores/servers/backend.ts';
import { eventually, pause, type Watched } from '../eventually.ts';
import type { Probe } from '../probes/probe-face.ts';
import type { SweepSettings } from '../settings.ts';

const KEPT_COMMANDS = 5000;
/** A subject may open its port before it has made its tables. */
const STARTING_MS = 100;

export interface Heard {
  store: LiveStore;
  command: Command;
  meaning: Meaning;
}

/** What one subject has shown, and holds for the others. */
export interface StoreHabits {
  background: Background;
  /** The keys and tables that only the background writes. */
  selfWritten: string[];
  /** How many requests may go by between two resets. The more there are, the better a leak in a store shows. */
  requestsPerReset: number;
}

export class SweepStores {
  readonly members: LiveStore[] = [];
  /** The kinds of those that have got a command. */
  readonly used = new Set<string>();
  readonly sightings = new Sightings(new Background());
  readonly comparison: Comparison;
  /** Since the latest request began. */
  heard: Heard[] = [];
  /** It may hold a command, or give it a fault. */
  strike: ((heard: Heard) => void) | undefined;
  /** The connections whose latest command met a fault. */
  readonly struck = new Set<Link>();
  requestsPerReset = 1;
  /** Whether the data was as it was saved when the latest request began. */
  wasReset = false;
  /** Set for one request, whose sequences then start far ahead. It gets where they do. */
  sequenceStarts: number[] | undefined;
  /** What one healthy request changes, once that has been learnt. */
  healthyChanges: Pattern | undefined;
  readonly #graceMs: number;
  #saved: Saved[] = [];
  #open: Probe[] = [];
  #sinceReset = 0;
  #requestedAt = 0;

  constructor({ ignore, graceMs }: SweepSettings, secrets: Secrets) {
    this.comparison = new Comparison(ignore, secrets);
    this.#graceMs = graceMs;
  }

  /** One may be a sound connection in a pool. Another would have been used again. */
  get hasAbandonedConnections(): boolean {
    for (const link of this.struck)
      if (!this.members.some(({ relay }) => relay.links.has(link))) this.struck.delete(link);
    return this.struck.size > 1;
  }

  add(store: LiveStore): void {
    this.members.push(store);
    store.isBackground = (meaning) => {
      this.used.add(store.kind);
      return this.sightings.add(meaning);
    };
    store.intercept((command, meaning) => {
      if (this.heard.length < KEPT_COMMANDS) this.heard.push({ store, command, meaning });
      this.struck.delete(command.link);
      this.strike?.({ store, command, meaning });
    });
  }

  adopt({ background, selfWritten, requestsPerReset }: StoreHabits): void {
    for (const [shape, marks] of background.marks) this.sightings.background.marks.set(shape, marks);
    this.comparison.leaveOut(selfWritten);
    this.requestsPerReset = requestsPerReset;
  }

  async save(subject: Watched): Promise<void> {
    await this.awaitRest(subject, STARTING_MS);
    this.sightings.forgetStart();
    this.#saved = await Promise.all(this.members.map(({ backend }) => backend.save()));
    this.#sinceReset = Infinity;
    for (const { backend } of this.members) await backend.study?.();
  }

  resetAtNextRequest(): void {
    this.#sinceReset = Infinity;
  }

  /** Call as a request starts. Its commands wait for the reset, if one is due and no other request is in flight. */
  onRequest(probe: Probe): void {
    if (this.members.length === 0) return;
    const isAlone = (this.#open = this.#open.filter(({ isOver }) => !isOver)).length === 0;
    this.#open.push(probe);
    this.heard = [];
    this.#requestedAt = realTime.epochMs();
    this.wasReset = isAlone && this.#sinceReset >= this.requestsPerReset;
    this.#sinceReset = this.wasReset ? 1 : this.#sinceReset + 1;
    if (!this.wasReset) return;
    const starts = this.sequenceStarts;
    for (const [index, store] of this.members.entries()) {
      const reset = async (): Promise<void> => {
        await this.#saved[index]?.restore();
        starts?.push(...((await store.backend.spreadSequences?.()) ?? []));
      };
      // A transaction that the subject has left open may stop it. The request then meets the same lock.
      store.aside(reset).catch(() => (this.wasReset = false));
    }
  }

  async changes(): Promise<Item[]> {
    const changes = await Promise.all(this.#saved.map((each) => each.changes()));
    return this.comparison.prepare(changes.flat(), [this.#requestedAt, realTime.epochMs()]);
  }

  /** Waits until no command has come or been running for this long, or the grace is up. */
  async awaitRest(subject: Watched, stillMs: number): Promise<void> {
    const count = (): number => this.members.reduce((sum, { commands }) => sum + commands, 0);
    const giveUpAt = realTime.now() + this.#graceMs;
    for (let seen = -1; this.members.length > 0 && seen !== count() && realTime.now() < giveUpAt;) {
      seen = count();
      await pause(subject, stillMs);
      await eventually(subject, this.#graceMs, () => this.members.every(({ business }) => !business));
    }
  }

  /** Waits for the commands that follow a healthy reply, or the next reset would come before them. */
  async awaitLate(subject: Watched, late: ReadonlySet<string>, ms: number): Promise<void> {
    const hasCome = (shape: string): boolean => this.heard.some(({ meaning }) => meaning.shape === shape);
    await eventually(subject, ms, () => [...late].every(hasCome));
    await this.awaitRest(subject, 5);
  }
}
