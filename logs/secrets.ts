// Keeps secrets out of everything that is written down. One is found by its form or its name, or is known: the user
// gave it to us, or it was seen where only a secret stands. Checks and comparisons always get the real text.
import { DeclaredSecrets, type Declared } from './declared-secrets.ts';
import { hasPlaceholder, hideSpans, placeholderFor } from './hidden.ts';
import { KnownValues, SHORTEST, type Known } from './known-values.ts';
import { OWN_WORDS } from './own-words.ts';
import { findByForm, withoutScheme, type Found } from './secret-forms.ts';
import { isSecretSetting, SECRET_NAME, secrecyOf } from './secret-names.ts';
import { base64SpellingsOf, isHarmless, isNoWord, looksLikeKey, spellingsOf } from './secret-values.ts';

export { SECRET_NAME };

/** Hiding a shorter value wherever it stands would mangle ordinary words. */
const SHORTEST_VALUE = 8;
const SHORTEST_NON_WORD = 6;
export const MOST_STORED = 10_000;
/** Few, since they are kept in the process whose memory is watched for leaks. */
const MOST_SEEN = 512;
const LONGEST_LEAD = 16;

/** How long a value is remembered: `given` for good, and the others until later ones of their kind push them out. */
export type Source = 'given' | 'stored' | 'seen';

export class Secrets {
  /** Told of each new value, for another process that must hide it too. */
  onLearn: ((value: string) => void) | undefined;
  readonly #known: Record<Source, KnownValues> = {
    given: new KnownValues(Infinity),
    stored: new KnownValues(MOST_STORED),
    seen: new KnownValues(MOST_SEEN),
  };
  #declared: DeclaredSecrets | undefined;

  /** Takes the list under `secrets`. Call it before anything that its names are to count for is learnt. */
  declare(entries: readonly Declared[]): void {
    for (const entry of entries) (this.#declared ??= new DeclaredSecrets()).add(entry);
    for (const value of this.#declared?.values ?? []) this.learnForGood(value, { evenIfShort: true });
  }

  get hasDeclared(): boolean {
    return this.#declared !== undefined;
  }

  isDeclared(name: string): boolean {
    return this.#declared?.hasName(name) ?? false;
  }

  /** Of headers that a subject has sent or got, those with a telling name. */
  learn(headers: Record<string, unknown>, source: Source = 'seen'): void {
    for (const [name, given] of Object.entries(headers))
      for (const secret of this.#inHeader(name, String(given)))
        this.#keep(secret, source, source === 'given' && this.isDeclared(name));
  }

  /** Of a request that the user wrote, each header, cookie and query value that is not plainly harmless. */
  learnRequest({ path = '', headers = {} }: { path?: string; headers?: object }, source: Source = 'seen'): void {
    this.learn({ ...headers }, source);
    for (const [name, value] of Object.entries(headers)) if (!/cookie/i.test(name)) this.#keepGiven(`${value}`, source);
    for (const [name, value] of new URLSearchParams(/\?([^#\s]*)/.exec(path)?.[1])) {
      if (this.isDeclared(name) || isSecretSetting(name, value)) this.#keep(value, source);
      this.#keepGiven(value, source);
    }
  }

  /** Of variables that the user has set, each that is not plainly harmless. Those only passed on count by their names. */
  learnVariables(env: Readonly<Record<string, unknown>>, inherited: NodeJS.ProcessEnv = process.env): void {
    this.learnEnvironment(env);
    for (const [name, value] of textsOf(env)) if (value !== inherited[name]) this.#keepGiven(value, 'given');
  }

  /** Of an inherited environment, variables such as `DB_PASSWORD`, and credentials inside others, such as a URL's. */
  learnEnvironment(env: Readonly<Record<string, unknown>>): void {
    for (const [name, text] of textsOf(env)) {
      const isDeclared = this.isDeclared(name);
      // A private key is printed a line at a time.
      if (isDeclared || isSecretSetting(name, text))
        for (const line of text.split('\n')) this.#keep(line.replace(/^(Bearer|Basic) /i, ''), 'given', isDeclared);
      this.learnText(text, 'given');
    }
  }

  /** Learns the credentials in a URL, a query or a body. */
  learnText(text: string, source: Source = 'seen'): void {
    for (const { value, isWhole = true } of this.#find(text)) if (isWhole) this.#keep(value, source);
  }

  /** One that is too short to be hidden everywhere is hidden after `lead`, or else as a word, if it has a digit. */
  learnValue(value: string, source: Source = 'stored', lead = ''): void {
    if (this.#keep(value, source, !lead && /\d/.test(value)) || !lead || !value) return;
    const before = lead.slice(-LONGEST_LEAD);
    this.#known[source].add({ text: before + value, value, lead: before.length, isWord: true });
  }

  /** For a value that is used all through a run. A short one is hidden only where it is a word of its own. */
  learnForGood(value: string, { evenIfShort = false } = {}): void {
    this.#keep(value, 'given', evenIfShort);
  }

  learnCommand(words: readonly string[]): void {
    for (const [index, word] of words.entries()) this.#hideWord(word, words[index - 1]);
  }

  /** Word by word, since quoting would change how a value is written and where it ends. */
  hideCommand(words: readonly string[]): string[] {
    this.learnCommand(words);
    return words.map((word, index) => this.#hideWord(word, words[index - 1]));
  }

  hide(text: string): string {
    const found = this.#find(text);
    for (const { value, isWhole = true } of found) if (isWhole && isNoWord(value)) this.#keep(value, 'seen');
    return this.#without(text, found);
  }

  /** A copy with every text in it hidden. */
  hideIn<T>(data: T): T {
    return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === 'string' ? this.hide(value) : value))) as T;
  }

  #find(text: string): Found[] {
    const declared = this.#declared;
    return declared
      ? [...findByForm(text, (name) => declared.hasName(name)), ...declared.spansIn(text)]
      : findByForm(text);
  }

  /** Known values go first, so that each has its own tag however it is spelt. */
  #without(text: string, found: Found[] = []): string {
    return hideSpans(text, [...Object.values(this.#known).flatMap((known) => known.spansIn(text)), ...found]);
  }

  /** A value that has no telling name. A subject may print only a part of it, such as the key in a URL. */
  #keepGiven(given: string, source: Source): void {
    // Placeholders are filled in later, and a file's lines are printed one at a time.
    for (const piece of given.split(/\{[\w.-]+\}|\n/)) {
      const value = withoutScheme(piece.trim());
      if (isHarmless(value)) continue;
      const parts = value.split(/[\s,;&=?@:/"']+/).filter((part) => part !== value && looksLikeKey(part));
      for (const each of [value, ...parts.slice(0, 100)]) this.#keep(each, source);
    }
  }

  /** Says whether it is long enough to be hidden everywhere. */
  #keep(found: string, source: Source, evenIfShort = false): boolean {
    const value = found.trim();
    if (OWN_WORDS.has(value) || hasPlaceholder(value)) return false;
    const known = this.#known[source];
    if (value.length < (isNoWord(value) ? SHORTEST_NON_WORD : SHORTEST_VALUE)) {
      if (evenIfShort && value.length >= SHORTEST) known.add({ text: value, value, isWord: true });
      return false;
    }
    if (this.#known.given.get(value) === value) return true;
    if (source !== 'stored' && known.get(value) !== value) this.onLearn?.(value);
    const spellings = [...spellingsOf(value), ...(source === 'given' ? base64SpellingsOf(value) : [])];
    const entries = spellings.map((text): Known => ({ text, value }));
    for (const entry of entries) if (entry.text.length >= SHORTEST_NON_WORD) known.add(entry);
    return true;
  }

  #inHeader(name: string, value: string): string[] {
    const isDeclared = this.isDeclared(name);
    if (!isDeclared && !/auth|cookie|key|token|secret|pass/i.test(name)) return [];
    const isNamed = SECRET_NAME.test(name) || secrecyOf(name) === 'certain' || /auth$/i.test(name);
    if (!isDeclared && (!isNamed || (/^\d+$/.test(value) && !secrecyOf(name)))) return [];
    if (/cookie/i.test(name)) return value.split(';').map((pair) => pair.replace(/^[^=]*=/, '').replaceAll('"', ''));
    const [, basic = ''] = /^Basic\s+(\S+)/i.exec(value) ?? [];
    const [, user = '', password = ''] = /^([^:]*):(.*)$/.exec(Buffer.from(basic, 'base64').toString()) ?? [];
    return [withoutScheme(value), password, !password || looksLikeKey(user) ? user : ''];
  }

  /** In a command a whole word is the value: after `NAME=`, after `name:`, or after `--name`. */
  #hideWord(word: string, flag = ''): string {
    const isFlagged = /^--?[\w-]+$/.test(flag) && !word.startsWith('--');
    if (isFlagged && (isSecretSetting(flag, word) || this.isDeclared(flag))) {
      this.#keep(word, 'given');
      return hasPlaceholder(word) ? word : placeholderFor(word);
    }
    const [, setting, assigned = ''] = /^([\w.-]+)=(.*)$/s.exec(word) ?? [];
    // A form has several pairs in one word, and a shell's script goes on after its variables.
    const isScript = /^-\w*c$/.test(flag);
    if (setting && !/&[\w.-]+=/.test(assigned) && !isScript && flag !== '--body') {
      if (/^[A-Z][A-Z\d_]*$/.test(setting)) this.#keepGiven(assigned, 'given');
      return `${setting}=${this.#hideWord(assigned, setting.replace(/^(?!-)/, '--'))}`;
    }
    const [, lead, header = '', value = ''] = /^(\s*([\w-]+)\s*:\s*)(?!\/\/)(.+)$/s.exec(word) ?? [];
    const isNamed = this.#inHeader(header, value).length > 0;
    if (isNamed || (lead && flag === '--header')) this.learnRequest({ headers: { [header]: value } }, 'given');
    if (isNamed) return hasPlaceholder(value) ? word : lead + hiddenHeader(header, value);
    if (/^--(request|setup|then|url|counters|ready-path)$/.test(flag))
      this.learnRequest({ path: word.split(/\s/).find((each) => each.includes('/')) }, 'given');
    if (isScript)
      for (const [, , quoted, bare] of word.matchAll(/(?:^|\s)[A-Z][A-Z\d_]*=(?:(["'])([^]*?)\1|([^\s;&|]+))/g))
        this.#keepGiven(quoted ?? bare ?? '', 'given');
    // Inside a shell's script, any word after such a flag is its value.
    const safe = word.replaceAll(
      /(?<!\S)((--[\w-]+) +)([^\s"'-][^\s;&|]*)/g,
      (_, before: string, name: string, next: string) => before + this.#hideWord(next, name),
    );
    this.learnText(safe, 'given');
    return this.#without(safe, this.#find(safe));
  }
}

/** Its scheme and the names of its cookies stay, and say what to fill in. */
function hiddenHeader(name: string, value: string): string {
  const [, scheme = '', rest = value] = /^((?:Bearer|Basic|Token) )(.+)$/is.exec(value) ?? [];
  if (!/cookie/i.test(name)) return scheme + placeholderFor(withoutScheme(rest));
  const pairs = value.split(/; */).map((pair) => /^([\w.-]+=(?!=|$))?(.*)$/s.exec(pair) ?? []);
  return pairs.map(([, cookie = '', own = '']) => cookie + placeholderFor(own)).join('; ');
}

function textsOf(env: Readonly<Record<string, unknown>>): [name: string, text: string][] {
  return Object.entries(env).flatMap(([name, value]): [string, string][] =>
    typeof value === 'string' || typeof value === 'number' ? [[name, String(value)]] : [],
  );
}
