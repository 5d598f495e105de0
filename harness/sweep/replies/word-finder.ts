// Finds any of many words in a text, in a time that grows with the text and not with the number of words.

/** Every word has at least this many characters, by which it is filed. */
const HEAD = 3;
const BUCKETS = 1 << 14;
/** Nothing is looked for inside a longer word. One that repeats a letter would be compared again at each of them. */
const LONGEST_SEARCHED = 100;

export class WordFinder {
  readonly #words: Set<string>;
  /** By the hash of a word's head: the lengths of the words that may start so, longest first. */
  readonly #lengths = Array.from<number[] | undefined>({ length: BUCKETS });

  /** The words are in lower case. The letter case of a text does not count. */
  constructor(words: Iterable<string>) {
    this.#words = new Set(words);
    for (const word of [...this.#words].sort((a, b) => b.length - a.length)) {
      const lengths = (this.#lengths[bucketAt(word, 0)] ??= []);
      if (lengths.at(-1) !== word.length) lengths.push(word.length);
    }
  }

  /** From left to right, the longest word at each place. They do not overlap. */
  sequenceIn(text: string): string[] {
    return this.#find(text, false);
  }

  /** With those that lie inside a longer one. */
  allIn(text: string): string[] {
    return this.#find(text, true);
  }

  #find(text: string, mayOverlap: boolean): string[] {
    const found: string[] = [];
    const lower = this.#words.size > 0 ? text.toLowerCase() : '';
    for (let at = 0; at + HEAD <= lower.length; at++) {
      const lengths = this.#lengths[bucketAt(lower, at)];
      if (!lengths) continue;
      for (const length of lengths) {
        const word = at + length <= lower.length ? lower.slice(at, at + length) : '';
        if (!this.#words.has(word)) continue;
        found.push(word);
        if (mayOverlap && length <= LONGEST_SEARCHED) continue;
        at += length - 1;
        break;
      }
    }
    return found;
  }
}

function bucketAt(text: string, at: number): number {
  return (text.charCodeAt(at) * 1369 + text.charCodeAt(at + 1) * 37 + text.charCodeAt(at + 2)) % BUCKETS;
}
