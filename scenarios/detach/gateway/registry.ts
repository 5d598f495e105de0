// Detached turns, waiting for an identical retry. An entry holds no lease and makes no upstream call.
import { createHash } from 'node:crypto';
import type { Accounts } from './accounts.ts';
import type { GatewayOptions } from './options.ts';
import type { Telemetry } from './telemetry.ts';
import type { Turn } from './turn.ts';

export type EvictCause = 'ttl' | 'capacity' | 'deadline' | 'account_removed' | 'drain' | 'resume_miss';
export type Refusal =
  | 'no_content'
  | 'tool_call'
  | 'shutdown'
  | 'drain'
  | 'account_removed'
  | 'mid_batch'
  | 'no_pointer'
  | 'duplicate'
  | 'over_bytes'
  | 'over_entries';

export interface Entry {
  readonly key: string;
  readonly caller: string;
  readonly expiresAt: number;
  readonly timer: NodeJS.Timeout;
  snapshot: Turn;
  bytes: number;
  claimed: boolean;
}

type Limits = Pick<GatewayOptions, 'ttlMs' | 'entriesPerCaller' | 'entriesInAll' | 'bytesPerEntry' | 'bytesInAll'>;

export function keyOf(caller: string, body: string): string {
  return createHash('sha256')
    .update(JSON.stringify([caller, body]))
    .digest('hex');
}

export class Registry {
  /** Oldest first. */
  readonly #entries = new Map<string, Entry>();
  readonly #limits: Limits;
  readonly #accounts: Accounts;
  readonly #telemetry: Telemetry;
  #bytes = 0;
  #draining = false;

  constructor(limits: Limits, accounts: Accounts, telemetry: Telemetry) {
    this.#limits = limits;
    this.#accounts = accounts;
    this.#telemetry = telemetry;
  }

  get entries(): Entry[] {
    return [...this.#entries.values()];
  }

  find(key: string): Entry | undefined {
    const entry = this.#entries.get(key);
    // The timer may be late.
    if (entry) this.#expireIfDue(entry);
    return this.#entries.get(key);
  }

  admit(key: string, caller: string, turn: Turn): void {
    const bytes = bytesOf(turn);
    const refusal = this.#refusalOf(turn, bytes, 0) ?? (this.#entries.has(key) ? 'duplicate' : undefined);
    if (refusal) return this.refuse(refusal);
    const victims = this.#victimsFor(caller);
    if (!victims) return this.refuse('over_entries');
    for (const victim of victims) this.evict(victim, 'capacity');

    const expiresAt = Date.now() + this.#limits.ttlMs;
    const expire = (): void => {
      if (!entry.claimed) this.#expire(entry);
    };
    const timer = setTimeout(expire, Math.min(expiresAt, turn.deadlineAt) - Date.now()).unref();
    const entry: Entry = { key, caller, expiresAt, timer, snapshot: structuredClone(turn), bytes, claimed: false };
    this.#entries.set(key, entry);
    this.#account(bytes);
    this.#telemetry.admit.inc();
  }

  /** Gives the claimant its own copy of the turn, or nothing if there is a claimant already. */
  claim(entry: Entry): Turn | undefined {
    if (entry.claimed) {
      this.#telemetry.claim.inc({ result: 'busy' });
      return undefined;
    }
    entry.claimed = true;
    this.#telemetry.claim.inc({ result: 'ok' });
    this.#telemetry.log('info', 'turn claimed', { account: entry.snapshot.account });
    return structuredClone(entry.snapshot);
  }

  /** Stores the newer snapshot of a claimed entry. Its expiry stays as it was. */
  reDetach(entry: Entry, turn: Turn): void {
    const bytes = bytesOf(turn);
    const refusal = this.#refusalOf(turn, bytes, entry.bytes);
    if (refusal) return this.refuse(refusal, entry);
    this.unclaim(entry);
    if (!this.#holds(entry)) return;
    this.#account(bytes - entry.bytes);
    entry.snapshot = structuredClone(turn);
    entry.bytes = bytes;
    this.#telemetry.reDetach.inc();
  }

  unclaim(entry: Entry): void {
    entry.claimed = false;
    this.#expireIfDue(entry);
  }

  serve(entry: Entry): void {
    this.#remove(entry);
    this.#telemetry.serve.inc();
  }

  /** `claimed` is the entry that the refused snapshot would have replaced. */
  refuse(reason: Refusal, claimed?: Entry): void {
    if (claimed) this.#remove(claimed);
    this.#telemetry.refuse.inc({ reason });
  }

  evict(entry: Entry, cause: EvictCause): void {
    if (this.#remove(entry)) this.#telemetry.evict.inc({ cause });
  }

  setDraining(draining: boolean): void {
    this.#draining = draining;
    this.#telemetry.draining.set(Number(draining));
    if (draining) for (const entry of this.entries) this.evict(entry, 'drain');
  }

  clear(): void {
    for (const entry of this.entries) this.#remove(entry);
  }

  #refusalOf(turn: Turn, bytes: number, replacedBytes: number): Refusal | undefined {
    if (turn.hasToolCall) return 'tool_call';
    if (turn.chunks.length === 0) return 'no_content';
    if (this.#draining) return 'drain';
    if (!this.#accounts.has(turn.account)) return 'account_removed';
    if (turn.midBatch) return 'mid_batch';
    if (turn.consumed === undefined) return 'no_pointer';
    const { bytesPerEntry, bytesInAll } = this.#limits;
    return bytes > bytesPerEntry || this.#bytes - replacedBytes + bytes > bytesInAll ? 'over_bytes' : undefined;
  }

  /** The entries to evict to make room, or nothing if only claimed ones are in the way. */
  #victimsFor(caller: string): Entry[] | undefined {
    const all = this.entries;
    const own = all.filter((entry) => entry.caller === caller);
    const crowd =
      own.length >= this.#limits.entriesPerCaller ? own : all.length >= this.#limits.entriesInAll ? all : undefined;
    if (!crowd) return [];
    const oldest = crowd.find(({ claimed }) => !claimed);
    return oldest && [oldest];
  }

  #expireIfDue(entry: Entry): void {
    if (!entry.claimed && Date.now() >= Math.min(entry.expiresAt, entry.snapshot.deadlineAt)) this.#expire(entry);
  }

  #expire(entry: Entry): void {
    this.evict(entry, entry.snapshot.deadlineAt < entry.expiresAt ? 'deadline' : 'ttl');
  }

  /** By identity: the key of an evicted entry may belong to a successor by now. */
  #holds(entry: Entry): boolean {
    return this.#entries.get(entry.key) === entry;
  }

  #remove(entry: Entry): boolean {
    if (!this.#holds(entry)) return false;
    clearTimeout(entry.timer);
    this.#entries.delete(entry.key);
    this.#account(-entry.bytes);
    return true;
  }

  #account(bytes: number): void {
    this.#bytes += bytes;
    this.#telemetry.bytes.set(this.#bytes);
    this.#telemetry.entries.set(this.#entries.size);
  }
}

function bytesOf({ chunks }: Turn): number {
  return chunks.reduce((sum, chunk) => sum + Buffer.byteLength(chunk), 0);
}
