// Keeps credentials out of everything that is written down: by the header's name, and by values that were seen in one.
import { unescape } from 'node:querystring';

const NAMES = String.raw`(?:proxy-)?authorization|(?:set-)?cookie|api-key|x-(?:\w{1,20}-){0,3}(?:token|secret)`;
export const SECRET_NAME = /authorization|cookie|api-?key|token|secret/i;
const NAMED_VALUE = new RegExp(
  // The name, as in a header line, JSON, escaped JSON, a Map, a list of raw headers, or a pair of name and value.
  String.raw`((?:${NAMES})(?:\\*["']\s*(?:,\s*\\*["']?value\\*["']?\s*:|=>|[:=,](?!\s*\\*["']?value\b))|[ \t]*[:=])\s*)(?!\s|\[hidden\])` +
    // The value: quoted, a list, or else the rest of the line.
    String.raw`(?:(\\*["'\x60])(?:(?!\2)(?:\\\2|[^\n]))*|\[[^\]]*\]?|(?:(?!'(?:\s|$))[^\n])+)`,
  'gi',
);
const BEARER = /\b(Bearer\s+)(?=[a-z]*[^a-z\s])[\w.~+/=-]{8,}/gi;
export const HIDDEN = '[hidden]';
/** Hiding a shorter value wherever it stands would mangle ordinary words. */
const SHORTEST_VALUE = 8;
const KEPT_VALUES = 512;

export class Secrets {
  /** The latest is last. */
  readonly #values = new Set<string>();
  /** Finds where any of them may start. */
  #starts: RegExp | undefined;

  learn(headers: Record<string, unknown>): void {
    for (const [name, given] of Object.entries(headers)) {
      if (!SECRET_NAME.test(name)) continue;
      const value = String(given);
      const parts = /cookie/i.test(name)
        ? value.split(';').map((pair) => pair.replace(/^[^=]*=/, ''))
        : [value.replace(/^\w+\s+/, '')];
      for (const secret of parts.flatMap((part) => [part.trim(), unescape(part.trim())])) {
        if (secret.length < SHORTEST_VALUE) continue;
        if (!this.#values.delete(secret)) this.#starts = undefined;
        this.#values.add(secret);
      }
    }
    while (this.#values.size > KEPT_VALUES) this.#values.delete(this.#values.values().next().value ?? '');
  }

  hide(text: string): string {
    const safe = text.replaceAll(NAMED_VALUE, `$1$2${HIDDEN}`).replaceAll(BEARER, `$1${HIDDEN}`);
    if (this.#values.size === 0) return safe;
    const starts = (): Set<string> =>
      new Set([...this.#values].map((value) => value.slice(0, SHORTEST_VALUE).replaceAll(/[^\w\s]/g, '\\$&')));
    this.#starts ??= new RegExp([...starts()].join('|'), 'g');
    let [result, copiedTo] = ['', 0];
    for (const { index } of safe.matchAll(this.#starts)) {
      const length = index < copiedTo ? 0 : this.#lengthAt(safe, index);
      if (length > 0) [result, copiedTo] = [result + safe.slice(copiedTo, index) + HIDDEN, index + length];
    }
    return result + safe.slice(copiedTo);
  }

  /** A copy with every text in it hidden, but for the names that results are found by. */
  hideIn<T>(data: T): T {
    const hide = (key: string, value: unknown): unknown =>
      typeof value === 'string' && !/^(id|case|title|verdict|outcome)$/.test(key) ? this.hide(value) : value;
    return JSON.parse(JSON.stringify(data, hide)) as T;
  }

  /** Of the longest value that stands there, whole or as far as the text had been shortened to. */
  #lengthAt(text: string, index: number): number {
    let longest = 0;
    for (const value of this.#values) {
      let length = 0;
      while (length < value.length && value[length] === text[index + length]) length++;
      const isCutOff = length >= 2 * SHORTEST_VALUE || (length >= SHORTEST_VALUE && text[index + length] === '…');
      if (length === value.length || isCutOff) longest = Math.max(longest, length);
    }
    return longest;
  }
}
