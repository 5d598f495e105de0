// What the harness can do with one store of its own, behind the relay's back.
import type { Item } from '../data/item.ts';
import type { Conversation } from '../relay/conversation.ts';

export const STORE_KINDS = ['redis', 'postgres'] as const;
export type StoreKind = (typeof STORE_KINDS)[number];

/** The data of a store at one time. */
export interface Saved {
  restore(): Promise<unknown>;
  /** What is there now and was not then, and what is gone. */
  changes(): Promise<Item[]>;
  /** Whether this text stood anywhere in it. */
  has(text: string): boolean;
}

export interface Backend {
  readonly port: number;
  /** The variables by which a client finds the store at this port. The first is its URL. */
  environmentFor(port: number): Record<string, string>;
  converse(): Conversation;
  save(): Promise<Saved>;
  /** A statement with its values, or a command with its arguments. */
  query(text: string, values: readonly unknown[]): Promise<unknown>;
  /** The number that a query gives, or that a key holds. */
  readNumber(source: string): Promise<number>;
  /** Brings up to date what footprints are worked out from. */
  study?(): Promise<void>;
  /** Whether each of these connections waits for a lock or for data, with no deadlock among them. */
  areAllBlocked?(sessions: number[]): Promise<boolean>;
  /** In words, the locks that connections have taken and that may outlast a transaction. */
  locks?(): Promise<string[]>;
  /** Moves each sequence far ahead, so that its values can be told wherever they turn up. It gives where each starts. */
  spreadSequences?(): Promise<number[]>;
  /** What in the schema reads the server's time of day. */
  readonly clockReader?: string | undefined;
  readonly expiry?: { shortestMs(): Promise<number | undefined>; age(ms: number): Promise<void> };
  /** Forgets what a restart would. */
  onRestart?(): Promise<void>;
  close(): Promise<void>;
}

/** Fills an empty store. Two with one key do the same, so a server may copy the result. */
export interface Preparation {
  key: string;
  run(environment: Record<string, string>): Promise<void>;
}

/** Makes stores of one kind. */
export interface Server {
  open(preparation?: Preparation): Promise<Backend>;
  close(): Promise<void>;
}
