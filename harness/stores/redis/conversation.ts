// Pairs the commands of one Redis connection with their replies.
import { LONGEST_TEXT, type Conversation, type Meaning, type Piece, type Request } from '../relay/conversation.ts';
import { Queue } from '../relay/queue.ts';
import { meaningOfTransaction, REFUSALS, type RedisMeaning, type Vocabulary } from './meaning.ts';
import { describeValue, encodeCommand, isError, RespReader, type Frame, type Value } from './resp.ts';

const SUBSCRIPTION = /^([ps]?)(un)?subscribe$/i;
const PUBLISHED = /^[ps]?message$/;
const ABORT = 'EXECABORT Transaction discarded because of previous errors.';

interface Awaited {
  request: Request;
  name: string;
  /** For a subscription or its end, how many channels are still to be confirmed. None stands for all of its kind. */
  left: number;
}

export class RedisConversation implements Conversation {
  readonly farewell = Buffer.alloc(0);
  readonly isOpening = false;
  readonly session = undefined;
  readonly #vocabulary: Vocabulary;
  readonly #readers = { client: new RespReader('client'), server: new RespReader('server') };
  readonly #awaited = new Queue<Awaited>();
  readonly #errors = new WeakMap<Request, string>();
  /** The commands since `MULTI`. They do nothing until `EXEC`, so only that is a moment. */
  #queued: Meaning[] | undefined;
  #watched: string[] = [];
  /** Channels, patterns and shard channels, by the letter that their commands start with. */
  readonly #subscriptions = new Map<string, Set<string>>();
  #hasPushes = false;
  #replies: 'on' | 'off' | 'skip' = 'on';

  constructor(vocabulary: Vocabulary) {
    this.#vocabulary = vocabulary;
  }

  get isInTransaction(): boolean {
    return this.#queued !== undefined;
  }

  fromClient(chunk: Buffer): Request[] {
    return this.#readers.client.push(chunk).map(({ bytes, value: { items = [] } }) => {
      const words = items.map(({ text }, index) => (index === 0 ? String(text).toUpperCase() : String(text)));
      const [name = ''] = words;
      const blocks = !this.#queued && this.#vocabulary.blocks(words);
      const reply = !this.#isAnswered(words) ? 'none' : blocks ? 'unbounded' : 'prompt';
      const own = SUBSCRIPTION.test(name) || name.startsWith('WAIT') ? undefined : this.#meaningOf(words);
      const meaning = own && blocks ? { ...own, mayBlock: true } : own;
      const request: Request = { bytes, meaning, reply };
      if (reply !== 'none') this.#awaited.add({ request, name, left: words.length - 1 });
      return request;
    });
  }

  fromServer(chunk: Buffer): Piece[] {
    return this.#readers.server.push(chunk).map((frame) => this.#pieceOf(frame));
  }

  spoil(request: Request): Buffer {
    const isTransaction = request.meaning?.name === 'EXEC';
    this.#errors.set(
      request,
      isTransaction ? ABORT : ((request.meaning as RedisMeaning | undefined)?.refusal ?? REFUSALS.any),
    );
    return encodeCommand([isTransaction ? 'DISCARD' : 'PING']);
  }

  fatal(message: string): Buffer {
    return Buffer.from(`-ERR ${message}\r\n`);
  }

  #isAnswered([name, ...rest]: string[]): boolean {
    const mode = name === 'CLIENT' && /^reply (on|off|skip)$/.exec(rest.slice(0, 2).join(' ').toLowerCase())?.[1];
    if (name === 'RESET' && this.#replies === 'off') this.#replies = 'on';
    const before = this.#replies;
    if (mode) this.#replies = before === 'off' && mode === 'skip' ? 'off' : (mode as 'on' | 'off' | 'skip');
    else if (before === 'skip' && name !== undefined) this.#replies = 'on';
    return name !== undefined && (mode ? mode === 'on' : before === 'on');
  }

  #meaningOf(words: string[]): Meaning | undefined {
    const [name = '', ...rest] = words;
    const [queued, watched] = [this.#queued, this.#watched];
    // With no MULTI before them, the first two are refused, and the keys stay watched.
    if (/^(EXEC|DISCARD|RESET)$/.test(name)) {
      if (!queued && name !== 'RESET') return undefined;
      [this.#queued, this.#watched] = [undefined, []];
      return name === 'EXEC' && queued ? meaningOfTransaction(queued, watched) : undefined;
    }
    if (name === 'MULTI') this.#queued ??= [];
    if (name === 'WATCH') this.#watched = watched.concat(rest);
    if (name === 'UNWATCH' && !queued) this.#watched = [];
    const meaning = /^(MULTI|MONITOR)$/.test(name) ? undefined : this.#vocabulary.meaningOf(words);
    if (queued && meaning) queued.push(meaning);
    return queued ? undefined : meaning;
  }

  #pieceOf({ bytes, value }: Frame): Piece {
    const next = this.#awaited.first;
    if (!this.#answers(value, next) || !next) return { bytes };
    this.#awaited.shift();
    if (next.name === 'RESET') this.#subscriptions.clear();
    if (/^(RESET|HELLO)$/.test(next.name) && !isError(value)) this.#hasPushes = value.type === '%';
    const { request } = next;
    const error = this.#errors.get(request);
    if (error) return { bytes: Buffer.from(`-${error}\r\n`), request, result: { text: error, isError: true } };
    return { bytes, request, result: { text: describeValue(value, LONGEST_TEXT), isError: isError(value) } };
  }

  /** In RESP2, a published message is told from a list only by the connection's being subscribed. */
  #answers({ type, items = [] }: Value, next: Awaited | undefined): boolean {
    const kind = items[0]?.text?.toString('latin1', 0, 20) ?? '';
    const isSubscribed = [...this.#subscriptions.values()].some(({ size }) => size > 0);
    // A connection that speaks RESP3 may be subscribed and still ask for lists.
    this.#hasPushes ||= type === '>';
    const mayBeList = this.#hasPushes || (!isSubscribed && !SUBSCRIPTION.test(next?.name ?? ''));
    if (type !== '>' && (type !== '*' || mayBeList)) return true;
    const [, family, isEnd] = SUBSCRIPTION.exec(kind) ?? [];
    if (family === undefined) return type === '*' && !PUBLISHED.test(kind);
    const channels = this.#subscriptions.get(family) ?? new Set();
    this.#subscriptions.set(family, channels);
    channels[isEnd ? 'delete' : 'add'](items[1]?.text?.toString('latin1') ?? '');
    if (next?.name !== kind.toUpperCase()) return false;
    return next.left === 0 ? channels.size === 0 : --next.left === 0;
  }
}
