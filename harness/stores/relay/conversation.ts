// What the relay needs to know of a store's protocol. Each store implements it for one connection at a time.

/** The keys or tables that a command reads and writes. */
export interface Footprint {
  reads: string[];
  writes: string[];
  /** Its result may also depend on when any other command commits. */
  dependsOnAll?: boolean;
}

/** Of a write that another can overlap, as in PostgreSQL. */
export interface Overlap {
  /** By a `later` command, `at-end` of this one, or somewhere `inside` it. */
  commit: 'later' | 'at-end' | 'inside';
  /** Whether it may read rows that it does not lock, as a subquery, a function or a trigger can. */
  isCompound(): boolean;
  /** Otherwise, among these words are the columns that it sets, and those by which it chooses its rows. */
  sets: string[];
  tests: string[];
}

/** What a command is, where it reads or writes data. Any other passes the relay freely. */
export interface Meaning {
  /** Short, and the same whatever its values: `GET`, `UPDATE-wallets`. */
  name: string;
  /** As the subject wrote it, with its values. */
  text: string;
  /** The same for two commands that differ only in their numbers and ids. */
  shape: string;
  isRead: boolean;
  /** Nothing if it may affect any other command. */
  footprint: () => Footprint | undefined;
  /** Whether it may read this column or field, with no lock that keeps others from changing it. */
  shows(field: string): boolean;
  overlap?: Overlap;
  /** Set for one that acts at once if it can, and otherwise waits, such as a blocking pop. */
  mayBlock?: boolean;
  /** Whether it depends on the server's own time of day, which cannot be moved. */
  readsClock: boolean;
  /** Whether an earlier command on its connection began the transaction that it is part of. */
  isInTransaction?: boolean;
  /** Set for one that a server does not refuse, such as a rollback. */
  cannotFail?: boolean;
}

/** The bytes that the client sent for one answer. */
export interface Request {
  bytes: Buffer;
  meaning?: Meaning;
  /** An `unbounded` reply may never come, as that of a blocking pop. */
  reply: 'none' | 'prompt' | 'unbounded';
}

/** Bytes from the server. Those of no request, such as a published message, are only passed on. */
export interface Piece {
  bytes: Buffer;
  request?: Request;
  /** Set on a request's last piece. */
  result?: { text: string; isError: boolean };
  /** The first half of a request that was split has run. */
  hasRun?: boolean;
}

export interface Conversation {
  /** Both throw a `FrameError` for bytes that cannot be framed. */
  fromClient(chunk: Buffer): Request[];
  fromServer(chunk: Buffer): Piece[];
  /** The bytes to send in its place, so that it has no effect and its client gets an error. */
  spoil(request: Request): Buffer;
  /** For a request that commits at its end: the bytes that run it, and those that then commit it. */
  split?(request: Request): [work: Buffer, commit: Buffer];
  /** An error after which the connection closes. */
  fatal(message: string): Buffer;
  /** What the server says to its clients as it shuts down. */
  readonly farewell: Buffer;
  /** Whether the client has yet to log in. */
  readonly isOpening: boolean;
  readonly isInTransaction: boolean;
  /** The server's own name for the connection. */
  readonly session: number | undefined;
}

export class FrameError extends Error {}

export const LARGEST_FRAME_BYTES = 64 * 1024 * 1024;
/** A command or a result is kept to this length, which leaves a credential in it whole enough to be hidden. */
export const LONGEST_TEXT = 2000;

export function checkFrameSize(bytes: number): void {
  if (bytes > LARGEST_FRAME_BYTES)
    throw new FrameError(`a command or a reply is over the limit of ${LARGEST_FRAME_BYTES / 1024 / 1024} MiB`);
}

/** Numbers and ids become `?`. */
export function shapeOf(text: string): string {
  return text.replaceAll(/[\w+/=.-]+/g, (word) => (/\d/.test(word) || word.length > 20 ? '?' : word));
}
