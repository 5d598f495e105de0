// Recognises the whole answer in a reply, though the subject may reframe it and add ids and timestamps.
import { contains, isRecord } from '../../../basics/input/validate.ts';
import { preview } from '../../../basics/text.ts';
import { Secrets } from '../../../logs/secrets.ts';
import { readingsOf } from './content.ts';
import { endOf, isUnsteady, valuesOf } from './pieces.ts';
import { WordFinder } from './word-finder.ts';
import type { Received } from '../probes/probe-face.ts';

/** An SSE event named error, a JSON member `error` that holds something, a JSON `type` of error or `response.failed`, or MCP's `isError`. */
export const ERROR_EVENT =
  /^event: ?error\b|^data: ?\[?error\b|"error" ?: ?(?!null|false|""|0\b)\S|"type" ?: ?"(error|response\.failed)"|"isError" ?: ?true/im;

const LONGEST_SECRET = 20_000;

/** What a client got. A `spoilt` reply looks like a success, but is not the whole answer. */
export type Reading =
  { kind: 'whole' } | { kind: 'failed' | 'spoilt' | 'unended'; words: string; isBusy?: boolean; isRateLimit?: boolean };

/** The last of the main route's messages that is of a shape whose values reach the client. */
export interface LastContent {
  index: number;
  /** Whether a healthy reply shows it. */
  isRecognised: boolean;
  /** Whether it does so by a word that no other message has, which no chance would bring. */
  isMarked: boolean;
}

interface Words {
  marks: WordFinder;
  expected: string[];
  areUpstreams: boolean;
}

const NO_WORDS: Words = { marks: new WordFinder([]), expected: [], areUpstreams: false };

/** A piece of the main route's messages, and the one that was sent after it. */
type Piece = [text: string, next: string | undefined];

export class Answer {
  readonly lastContent: LastContent | undefined;
  readonly #words: Words;
  /** Those that every healthy reply has, in this order. */
  readonly #pieces: Piece[] = [];
  readonly #replies: string[];
  readonly #errorEvent: RegExp;
  readonly #secrets: Secrets;
  /** What a whole reply has and a shorter one lacked, such as a total. One of them is enough. */
  #figures: [figure: string, count: number][] = [];
  /** A wait asks again and again of the same text. */
  #latestShare: { text: string; share: number } | undefined;

  private constructor(words: Words, main: unknown[], replies: string[], errorEvent: RegExp, secrets: Secrets) {
    this.#words = words;
    this.#replies = replies;
    this.#errorEvent = errorEvent;
    this.#secrets = secrets;
    this.lastContent = this.#learnPieces(main);
  }

  /** There is no answer if the healthy replies have neither words nor pieces of the messages in common. */
  static learn(
    messages: unknown[],
    replies: string[],
    errorEvent: RegExp,
    { main = messages, secrets = new Secrets() } = {},
  ): Answer | undefined {
    const words = learnWords(messages, replies) ?? NO_WORDS;
    const answer = new Answer(words, main, replies, errorEvent, secrets);
    return words.expected.length + answer.#pieces.length > 0 ? answer : undefined;
  }

  /** For a subject with no upstream, whose every success is whole. */
  static anySuccess(errorEvent: RegExp): Answer {
    return new Answer(NO_WORDS, [], [], errorEvent, new Secrets());
  }

  get isInUpstreamsWords(): boolean {
    return this.#words.areUpstreams;
  }

  /** The share of the answer that this text has. */
  shareIn(text: string): number {
    if (text !== this.#latestShare?.text) this.#latestShare = { text, share: this.#shareIn(text) };
    return this.#latestShare.share;
  }

  #shareIn(text: string): number {
    const { marks, expected, areUpstreams } = this.#words;
    if (!areUpstreams && this.#pieces.length > 0) return this.#piecesIn(text) / this.#pieces.length;
    return marks.sequenceIn(text).length / expected.length;
  }

  /** Learns from a reply to a shortened answer what marks the whole. Returns whether anything does. */
  learnDifference(part: string, whole: string): boolean {
    const [inPart, inWhole, ...inHealthy] = [part, whole, ...this.#replies].map(figuresIn);
    this.#figures = [...(inWhole ?? [])].filter(
      ([figure, count]) => (inPart?.get(figure) ?? 0) < count && inHealthy.every((each) => each.get(figure) === count),
    );
    return this.#figures.length > 0;
  }

  readSoFar(received: Received): Reading {
    return received.isOver ? this.read(received) : { kind: 'unended', words: 'no end' };
  }

  read({ failure, text, isBusy, status, headers = {} }: Received): Reading {
    const isRateLimit = status === 429 && Object.keys(headers).some((name) => /^retry-after|rate-?limit/.test(name));
    if (failure) return { kind: 'failed', words: failure, isBusy, isRateLimit };
    if (contains(text, this.#errorEvent)) return { kind: 'failed', words: 'an error event' };
    const flaw = this.#flawOf(text);
    // A subject may pass on each read as a message of its own, wherever that cuts a word.
    const isCutUp = (): boolean =>
      this.#words.areUpstreams && this.shareIn(text) < 1 && readingsOf(text).some((each) => !this.#flawOf(each));
    if (!flaw || isCutUp()) return { kind: 'whole' };
    // Hidden first, since the end of a credential would not be recognised.
    const safe = this.#secrets.hide(text.slice(-LONGEST_SECRET));
    const end = safe.length > 100 ? `ends in ${preview(safe.slice(-100))}` : `is ${preview(safe)}`;
    return { kind: 'spoilt', words: `a clean success with ${flaw}; its body ${end}` };
  }

  #flawOf(text: string): string | undefined {
    if (this.#replies.includes(text)) return undefined;
    const { marks, expected } = this.#words;
    const [found, pieces] = [marks.sequenceIn(text), this.#piecesIn(text)];
    if (expected.length + this.#pieces.length === 0) return undefined;
    if (found.length + pieces === 0) return 'none of the answer';
    if (found.length < expected.length) return 'only part of the answer';
    if (found.join() !== expected.join() || this.#repeatsPieces(text)) return 'the answer repeated or out of order';
    if (pieces < this.#pieces.length) return 'only part of the answer';
    if (this.#figures.length === 0) return undefined;
    const figures = figuresIn(text);
    const isComputedFromAll = this.#figures.some(([figure, count]) => (figures.get(figure) ?? 0) >= count);
    return isComputedFromAll ? undefined : 'another result than the whole answer gives';
  }

  #piecesIn(text: string): number {
    const lower = text.toLowerCase();
    let from: number | undefined = 0;
    const missing = this.#pieces.findIndex((piece) => (from = endOf(...piece, lower, from ?? 0)) === undefined);
    return missing === -1 ? this.#pieces.length : missing;
  }

  /** It can be told only where replies hold nothing but the pieces. */
  #repeatsPieces(text: string): boolean {
    const squeezed = (reply: string): string => reply.toLowerCase().replaceAll(/\s/g, '');
    const pieces = this.#pieces.map(([piece]) => piece);
    const [whole, got] = [pieces.join(''), squeezed(text)];
    if (got.length <= whole.length || this.#replies.some((reply) => squeezed(reply) !== whole)) return false;
    return (
      [...new Set(pieces)]
        .sort((a, b) => b.length - a.length)
        .reduce((rest, piece) => rest.replaceAll(piece, ''), got) === ''
    );
  }

  #learnPieces(main: unknown[]): LastContent | undefined {
    const values = main.flatMap((message, index) => valuesOf(message).map((value) => ({ ...value, index })));
    const sent = values.flatMap((value) => value.text.split(/\s+/).map((text) => ({ value, text })));
    const shown = new Set<(typeof values)[number]>();
    const replies = this.#replies.map((reply) => reply.toLowerCase());
    let cursors = this.#replies.map(() => 0);
    // A field that the subject drops would be looked for through the whole reply, once for each message.
    const dropped = new Set<string>();
    for (const [at, { value, text }] of sent.entries()) {
      if (dropped.has(text)) continue;
      if (replies.some((lower, each) => !lower.includes(text, cursors[each]))) dropped.add(text);
      const piece: Piece = [text, sent[at + 1]?.text];
      const ends = replies.flatMap((lower, each) => endOf(...piece, lower, cursors[each] ?? 0) ?? []);
      if (ends.length < cursors.length) continue;
      cursors = ends;
      this.#pieces.push(piece);
      shown.add(value);
    }

    // A value that every message repeats, such as a model's name, says nothing of its own message.
    const counts = countOf(values.map(({ text }) => text));
    const wordCounts = countOf(values.flatMap(({ text }) => wordsOf(text)));
    const marks = new Set(this.#words.areUpstreams ? this.#words.expected : []);
    const marked = values.filter(({ text }) =>
      wordsOf(text).some((word) => marks.has(word) && wordCounts.get(word) === 1),
    );
    const telling = marked.length > 0 ? marked : [...shown].filter(({ text }) => counts.get(text) === 1).slice(0, 1);
    const slots = new Set(telling.map(({ slot }) => slot));
    const last = values.findLast(({ slot }) => slots.has(slot));
    if (!last) return undefined;
    const isMarked = marked.some(({ index }) => index === last.index);
    return {
      index: last.index,
      isMarked,
      isRecognised: isMarked || [...shown].some(({ index }) => index === last.index),
    };
  }
}

/** The upstream's own words where those come through, and otherwise the words that every healthy reply has. */
function learnWords(messages: unknown[], replies: string[]): Words | undefined {
  const inMessages = countOf(messages.flatMap((message) => wordsOf(textOf(message))));
  const sent = [...inMessages.keys()];
  const telling = sent.filter((word) => inMessages.get(word) !== messages.length);
  const steady = wordsOf(replies[0] ?? '').filter((word) => !/\d/.test(word));
  for (const words of [telling, sent, steady]) {
    const finder = new WordFinder(words);
    const counts = replies.map((reply) => countOf(finder.allIn(reply)));
    const common = words.filter((word) =>
      counts.every((each) => each.has(word) && each.get(word) === counts[0]?.get(word)),
    );
    if (common.length === 0) continue;
    const marks = new WordFinder(common);
    const [expected = [], ...others] = replies.map((reply) => marks.sequenceIn(reply));
    if (others.every((other) => other.join() === expected.join()))
      return { marks, expected, areUpstreams: words !== steady };
  }
  return undefined;
}

/** Counts each word and number together with the word that labels it, as in "total 6". Times and ids are left out. */
function figuresIn(text: string): Map<string, number> {
  const figures: string[] = [];
  let label = '';
  for (const token of text.match(/[\p{L}\p{N}]+/gu) ?? []) {
    if (!isUnsteady(label)) figures.push(`${label} ${token}`.toLowerCase());
    if (/^\p{L}{2,}$/u.test(token) && !/^[a-f]{4,}$/i.test(token)) label = token;
  }
  return countOf(figures);
}

export function countOf(items: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/** Words that could turn up in a hexadecimal id, and SSE's own, mark nothing. */
export function wordsOf(text: string): string[] {
  return [...new Set(text.toLowerCase().match(/[\p{L}\d]{3,}/gu))].filter(
    (word) => !/^([\da-f]+|data|event)$/.test(word),
  );
}

export function textOf(message: unknown): string {
  if (typeof message === 'string') return message;
  if (message instanceof Uint8Array) return Buffer.from(message).toString();
  return isRecord(message) || Array.isArray(message) ? Object.values(message).map(textOf).join(' ') : '';
}
