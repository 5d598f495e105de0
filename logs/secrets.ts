// Keeps credentials out of everything that is written down: by the header's name, and by values that were seen in one.
const NAMES = String.raw`(?:proxy-)?authorization|(?:set-)?cookie|(?:x-)?api-key`;
const IS_SECRET_HEADER = new RegExp(`^(${NAMES})$`, 'i');
const NAMED_VALUE = new RegExp(
  // The name, as in a header line, JSON, escaped JSON, a Map or a list of raw headers.
  String.raw`((?:${NAMES})(?:\\*["']\s*(?:=>|[:=,])|[ \t]*[:=])\s*)(?!\s|\[hidden\])` +
    // The value: quoted, a list, or else the rest of the line.
    String.raw`(?:(\\*["'\x60])(?:(?!\2)(?:\\\2|[^\n]))*|\[[^\]]*\]?|(?:(?!'(?:\s|$))[^\n])+)`,
  'gi',
);
const BEARER = /\b(Bearer\s+)(?=[a-z]*[^a-z\s])[\w.~+/=-]{8,}/gi;
const HIDDEN = '[hidden]';
/** Hiding a shorter value wherever it stands would mangle ordinary words. */
const SHORTEST_VALUE = 8;
const KEPT_VALUES = 64;

export class Secrets {
  /** The latest is last. */
  readonly #values = new Set<string>();

  learn(headers: Record<string, unknown>): void {
    for (const [name, given] of Object.entries(headers)) {
      if (!IS_SECRET_HEADER.test(name)) continue;
      const value = String(given);
      const parts = /cookie/i.test(name)
        ? value.split(';').map((pair) => pair.replace(/^[^=]*=/, ''))
        : [value.replace(/^\w+\s+/, '')];
      for (const secret of [...parts, value].map((each) => each.trim())) {
        this.#values.delete(secret);
        if (secret.length >= SHORTEST_VALUE) this.#values.add(secret);
      }
    }
    for (const oldest of this.#values) if (this.#values.size > KEPT_VALUES) this.#values.delete(oldest);
  }

  hide(text: string): string {
    let safe = text.replaceAll(NAMED_VALUE, `$1$2${HIDDEN}`).replaceAll(BEARER, `$1${HIDDEN}`);
    for (const value of this.#values) if (safe.includes(value)) safe = safe.replaceAll(value, HIDDEN);
    return safe;
  }

  /** A copy with every text in it hidden, but for the names that results are found by. */
  hideIn<T>(data: T): T {
    const hide = (key: string, value: unknown): unknown =>
      typeof value === 'string' && !/^(id|case|title|verdict|outcome)$/.test(key) ? this.hide(value) : value;
    return JSON.parse(JSON.stringify(data, hide)) as T;
  }
}
