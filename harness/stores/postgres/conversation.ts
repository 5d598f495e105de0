// Groups the messages of one PostgreSQL connection into requests, and pairs those with their replies. A request is a
// Query, or the messages up to a Sync or a Flush.
import { checkFrameSize, type Conversation, type Piece, type Request } from '../relay/conversation.ts';
import { Queue } from '../relay/queue.ts';
import type { Catalog } from './catalog.ts';
import { LateCommit } from './late-commit.ts';
import { Interpreter, type Execution } from './meaning.ts';
import { encodeError, encodeMessage, Fields, MessageReader, type Message } from './messages.ts';
import { ResultWords } from './result-words.ts';
import { statementsIn } from './statement.ts';
import { asLiteral } from './values.ts';

/** What the first message is, where it opens no session. */
const [CANCEL, ASKS_TLS, ASKS_GSS] = [80_877_102, 80_877_103, 80_877_104];
/** Parse, Bind, Close, Describe and Execute each get exactly one of these. */
const [EXTENDED, COMPLETIONS] = ['PBCDE', '123TnCsI'];
/** Sync, Query and FunctionCall end in ReadyForQuery. */
const SYNCING = 'SQF';
const DISK_FULL = encodeError('ERROR', '53100', 'could not extend file: No space left on device');
const FAILING_PARSE = encodeMessage('P', 'soak\0spoilt\0\0\0');
const ROLLBACK = [
  encodeMessage('P', '\0rollback\0\0\0'),
  encodeMessage('B', '\0'.repeat(8)),
  encodeMessage('E', '\0'.repeat(5)),
];
const UNKNOWN: Execution = { sql: 'execute', values: [] };

interface Awaited {
  request: Request;
  /** The type of its last message, or `byte` for a request for encryption. */
  last: string;
  /** How many of its extended messages have yet to be completed. */
  left: number;
  words: ResultWords;
  isSpoilt?: boolean;
  /** Set for one that commits at its end. */
  splitting?: () => LateCommit;
  lateCommit?: LateCommit;
}

export class PostgresConversation implements Conversation {
  readonly farewell = encodeError('FATAL', '57P01', 'terminating connection due to administrator command');
  session: number | undefined;
  isInTransaction = false;
  isOpening = false;
  #catalog: Catalog;
  #interpreter: Interpreter;
  readonly #catalogFor: (startUp: Buffer) => Catalog;
  readonly #readers = { client: new MessageReader(), server: new MessageReader() };
  readonly #awaited = new Queue<Awaited>();
  readonly #byRequest = new WeakMap<Request, Awaited>();
  readonly #statements = new Map<string, { sql: string; types: number[] }>();
  readonly #portals = new Map<string, Execution>();
  #gathered = { messages: [] as Message[], bytes: 0, executions: [] as Execution[], bound: new Set<Execution>() };
  #hasStarted = false;
  /** After an error, the server skips all up to the next Sync. */
  #isSkipping = false;

  /** `catalogFor` gives that of the database which the start-up message names. */
  constructor(catalog: Catalog, catalogFor: (startUp: Buffer) => Catalog = () => catalog) {
    this.#catalog = catalog;
    this.#catalogFor = catalogFor;
    this.#interpreter = new Interpreter(catalog);
  }

  fromClient(chunk: Buffer): Request[] {
    const reader = this.#readers.client;
    const requests: Request[] = [];
    reader.add(chunk);
    for (let message; (message = reader.next({ hasType: this.#hasStarted }));) {
      if (message.type === '') requests.push(this.#opening(message));
      else if (this.#gather(message)) requests.push(this.#request(message.type));
    }
    return requests;
  }

  fromServer(chunk: Buffer): Piece[] {
    const reader = this.#readers.server;
    const pieces: Piece[] = [];
    reader.add(chunk);
    for (;;) {
      const next = this.#awaited.first;
      if (next && next.last !== 'S' && this.#isSkipping) {
        // It may still be held, and must not be waited for once it is sent.
        next.request.reply = 'none';
        pieces.push(this.#finish(next, Buffer.alloc(0)));
        continue;
      }
      const read = next?.last === 'byte' ? reader.nextByte() : reader.next();
      if (!read) return pieces;
      pieces.push(Buffer.isBuffer(read) ? this.#finish(next as Awaited, read) : this.#pieceOf(read, next));
    }
  }

  /** The server fails too, so the transaction is aborted as by any error. A commit that fails has ended it. */
  spoil(request: Request): Buffer {
    const awaited = this.#byRequest.get(request);
    const last = awaited?.last ?? 'H';
    const isCommit = /^(COMMIT|END)$/.test(request.meaning?.name ?? '');
    if (awaited) Object.assign(awaited, { isSpoilt: true, left: last === 'H' ? Infinity : 0 });
    // A Query cannot stand in for a Sync, since a server that is skipping would skip it too.
    if ('SH'.includes(last)) return Buffer.concat([...(isCommit ? ROLLBACK : []), FAILING_PARSE, encodeMessage(last)]);
    return encodeMessage('Q', `${isCommit ? 'rollback; ' : ''}select 1/0\0`);
  }

  split(request: Request): [Buffer, Buffer] {
    const awaited = this.#byRequest.get(request) as Required<Awaited>;
    return (awaited.lateCommit = awaited.splitting()).halves;
  }

  fatal(message: string): Buffer {
    return encodeError('FATAL', '08P01', message);
  }

  #opening({ bytes }: Message): Request {
    const code = bytes.readInt32BE(4);
    if (code === CANCEL) return { bytes, reply: 'none' };
    if (code === ASKS_TLS || code === ASKS_GSS) return this.#await({ bytes, reply: 'prompt' }, 'byte');
    this.#hasStarted = this.isOpening = true;
    this.#catalog = this.#catalogFor(bytes);
    this.#interpreter = new Interpreter(this.#catalog);
    this.#catalog.notice(bytes.toString(), []);
    return this.#await({ bytes, reply: 'prompt' }, 'S');
  }

  /** Returns whether it ends a request. */
  #gather(message: Message): boolean {
    const { type } = message;
    const { messages, executions, bound } = this.#gathered;
    const fields = new Fields(message);
    messages.push(message);
    checkFrameSize((this.#gathered.bytes += message.bytes.length));
    if (type === 'Q') executions.push({ sql: fields.text(), values: [] });
    if (type === 'E') executions.push(this.#portals.get(fields.text()) ?? UNKNOWN);
    if (type === 'F') executions.push({ sql: 'call', values: [] });
    if (type === 'Q' || type === 'E') this.#forgetRedefined(executions.at(-1) ?? UNKNOWN);
    if (type === 'c' || type === 'f') this.#onCopy('prompt');
    if (type === 'P')
      this.#statements.set(fields.text(), { sql: fields.text(), types: fields.list(() => fields.int32()) });
    if (type === 'C') (String(fields.take(1)) === 'S' ? this.#statements : this.#portals).delete(fields.text());
    if (type === 'B') {
      const [portal, { sql = 'execute', types = [] } = {}] = [fields.text(), this.#statements.get(fields.text())];
      fields.list(() => fields.uint16());
      const values = fields.list(() => fields.value()).map((value, at) => asLiteral(value, types[at]));
      const execution = { sql, values };
      this.#portals.set(portal, execution);
      bound.add(execution);
    }
    return !EXTENDED.includes(type);
  }

  /** SQL's `PREPARE` and `DECLARE` share their names with the protocol's statements and portals. */
  #forgetRedefined({ sql }: Execution): void {
    if (!/\b(prepare|declare)\b/i.test(sql)) return;
    for (const {
      verb,
      words: [, name = ''],
    } of statementsIn(sql)) {
      if (verb === 'prepare') this.#statements.delete(name);
      if (verb === 'declare') this.#portals.delete(name);
    }
  }

  /** While the server takes the rows of a COPY, it is the client that is waited for. */
  #onCopy(reply: Request['reply']): void {
    const next = this.#awaited.first;
    if (next?.last === 'Q') next.request.reply = reply;
  }

  #request(last: string): Request {
    const { messages, executions, bound } = this.#gathered;
    this.#gathered = { messages: [], bytes: 0, executions: [], bound: new Set() };
    const bytes = Buffer.concat(messages.map((message) => message.bytes));
    const left = messages.length - 1;
    const isSkipped = this.#isSkipping && this.#awaited.size === 0 && last !== 'S';
    if (isSkipped || (!SYNCING.includes(last) && (last !== 'H' || left === 0))) return { bytes, reply: 'none' };
    // A query sees the data as it was at its Bind, though its rows are fetched later.
    for (const execution of executions) bound.delete(execution);
    const opened = [...bound].filter(({ sql }) => /^(select|with|table)$/.test(statementsIn(sql)[0]?.verb ?? ''));
    const { hasBegun } = this.#interpreter;
    const meaning = this.#interpreter.meaningOf([...executions, ...opened], last !== 'H');
    const splitting = (): LateCommit => {
      const statements = executions.flatMap(({ sql }) => statementsIn(sql));
      return new LateCommit(messages, {
        endsInCommit: statements.at(-1)?.isEnding === true,
        hasBegun: hasBegun || statements.some(({ isBeginning }) => isBeginning),
      });
    };
    return this.#await({ bytes, meaning, reply: 'prompt' }, last, left, splitting);
  }

  #await(request: Request, last: string, left = 0, splitting?: Awaited['splitting']): Request {
    const awaited = { request, last, left, splitting, words: new ResultWords() };
    this.#awaited.add(awaited);
    this.#byRequest.set(request, awaited);
    return request;
  }

  #pieceOf(message: Message, next: Awaited | undefined): Piece {
    const { type } = message;
    if (type === 'K') this.session = new Fields(message).int32();
    const { isOurs, hasRun } = ('ANS'.includes(type) ? undefined : next?.lateCommit?.hear(message)) ?? {};
    if (isOurs) return { bytes: Buffer.alloc(0), request: next?.request, hasRun };
    if (type === 'Z') this.#onReady(message);
    // A notification, a notice and a changed setting come at any time.
    if (!next || 'ANS'.includes(type)) return { bytes: message.bytes };
    const bytes = !next.isSpoilt || type === 'Z' ? message.bytes : type === 'E' ? DISK_FULL : Buffer.alloc(0);
    if (bytes.length > 0) next.words.add({ type, bytes });
    if (COMPLETIONS.includes(type)) next.left--;
    if (type === 'E' && next.left > 0) this.#isSkipping = true;
    if (type === 'G' || type === 'W') this.#onCopy('unbounded');
    const isLast =
      type === 'Z' ||
      // While it takes the rows of a COPY, the server ignores the Sync that came with it.
      (type === 'G' && next.last !== 'Q') ||
      (this.#isSkipping && next.last !== 'S') ||
      (next.last === 'H' && next.left === 0);
    return isLast
      ? this.#finish(next, bytes)
      : { bytes, request: next.request, hasRun: next.lateCommit?.hasRunAt(next.left) };
  }

  #onReady(message: Message): void {
    this.isOpening = this.#isSkipping = false;
    this.isInTransaction = String(new Fields(message).take(1)) !== 'I';
    if (this.#awaited.size <= 1) this.#interpreter.onReady(this.isInTransaction);
  }

  #finish({ request, words }: Awaited, bytes: Buffer): Piece {
    this.#awaited.shift();
    return { bytes, request, result: words.result };
  }
}
