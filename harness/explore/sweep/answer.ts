// Recognises the whole answer in a reply, though the subject may reframe it and add ids and timestamps.
import { contains, isRecord } from '../../../input/validate.ts';
import { preview } from '../../../logs/timeline.ts';
import type { Probe } from './probe-face.ts';

/** An SSE event named error, a JSON member `error` that holds something, or a JSON `type` of error. */
export const ERROR_EVENT =
  /^event: ?error\b|^data: ?\[?error\b|"error" ?: ?(?!null|false|""|0\b)\S|"type" ?: ?"error"/im;

const MOST_MARKS = 2000;

export type Reading = { kind: 'whole' } | { kind: 'failed' | 'spoilt'; words: string };

export class Answer {
  readonly #marks: RegExp;
  readonly #expected: string[];
  readonly #errorEvent: RegExp;

  private constructor(marks: RegExp, expected: string[], errorEvent: RegExp) {
    this.#marks = marks;
    this.#expected = expected;
    this.#errorEvent = errorEvent;
  }

  /**
   * The marks of an answer are the upstream's own words where those come through, and otherwise the words that every
   * healthy reply has. There is no answer if the healthy replies have neither in common.
   */
  static learn(messages: unknown[], replies: string[], errorEvent: RegExp): Answer | undefined {
    const perMessage = messages.map((message) => wordsOf(textOf(message)));
    const sent = [...new Set(perMessage.flat())];
    const telling = sent.filter((word) => !perMessage.every((words) => words.includes(word)));
    const steady = wordsOf(replies[0] ?? '').filter((word) => !/\d/.test(word));
    for (const words of [telling, sent, steady]) {
      const countsOf = (word: string): number[] => replies.map((reply) => reply.toLowerCase().split(word).length - 1);
      const common = words
        .slice(0, MOST_MARKS)
        .filter((word) => countsOf(word).every((count, _, [first]) => count > 0 && count === first));
      if (common.length === 0) continue;
      const marks = new RegExp(common.sort((a, b) => b.length - a.length).join('|'), 'giu');
      const [first = [], ...others] = replies.map((reply) => marksIn(reply, marks));
      if (others.every((other) => other.join() === first.join())) return new Answer(marks, first, errorEvent);
    }
    return undefined;
  }

  /** The share of the answer that this text has. */
  shareIn(text: string): number {
    return marksIn(text, this.#marks).length / this.#expected.length;
  }

  read({ failure, text }: Probe): Reading {
    if (failure) return { kind: 'failed', words: failure };
    if (contains(text, this.#errorEvent)) return { kind: 'failed', words: 'an error event' };
    const found = marksIn(text, this.#marks);
    if (found.join() === this.#expected.join()) return { kind: 'whole' };
    const flaw =
      found.length < this.#expected.length ? 'only part of the answer' : 'the answer repeated or out of order';
    const end = text.length > 100 ? `ends in ${preview(text.slice(-100))}` : `is ${preview(text)}`;
    return {
      kind: 'spoilt',
      words: `a clean success with ${found.length === 0 ? 'none of the answer' : flaw}; its body ${end}`,
    };
  }
}

function marksIn(text: string, marks: RegExp): string[] {
  return text.toLowerCase().match(marks) ?? [];
}

/** Words that could turn up in a hexadecimal id, and SSE's own, mark nothing. */
function wordsOf(text: string): string[] {
  return [...new Set(text.toLowerCase().match(/[\p{L}\d]{3,}/gu))].filter(
    (word) => !/^([\da-f]+|data|event)$/.test(word),
  );
}

function textOf(message: unknown): string {
  if (typeof message === 'string') return message;
  if (message instanceof Uint8Array) return Buffer.from(message).toString();
  return isRecord(message) || Array.isArray(message) ? Object.values(message).map(textOf).join(' ') : '';
}
