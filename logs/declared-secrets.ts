// What the user has listed under `secrets`: names whose values are secret, and values, in both of which `*` is anything.
import type { Span } from './hidden.ts';
import { wordsOf } from './secret-names.ts';
import { isPlain } from './secret-values.ts';

/** A `name` that does not read as one is taken for a value too, since a key that is listed must not be printed. */
export interface Declared {
  name?: string;
  value?: string;
}

/** What a `*` in a value stands for. */
const REST_OF_WORD = String.raw`[\w.~+/-]{0,500}`;

export class DeclaredSecrets {
  /** Those with no `*`. */
  readonly values: string[] = [];
  readonly #names: RegExp[] = [];
  readonly #forms: { pattern: RegExp; isValue: boolean }[] = [];

  add({ name, value }: Declared): void {
    if (name !== undefined) {
      // A column is often named without its table.
      for (const each of new Set([name, name.replace(/^[\w$]+\.(?=[\w$]+$)/, '')]))
        this.#names.push(new RegExp(`^${wordsOf(each).replaceAll(/\*+/g, '.{0,200}')}$`));
      if (name.includes('*') || !isPlain(name)) this.#addValue(name, false);
    }
    if (value !== undefined) this.#addValue(value, true);
  }

  /** In any case, and however its words are joined. A path such as `user.ssn` counts by its end too. */
  hasName(name: string): boolean {
    const spellings = [name, name.slice(name.lastIndexOf('.') + 1)].map((each) => wordsOf(each.slice(0, 200)));
    return this.#names.some((pattern) => spellings.some((words) => pattern.test(words)));
  }

  spansIn(text: string): Span[] {
    return this.#forms.flatMap(({ pattern, isValue }) =>
      [...text.matchAll(pattern)]
        .filter(([word]) => isValue || !isPlain(word))
        .map(({ 0: value, index }) => ({ start: index, end: index + value.length, value })),
    );
  }

  #addValue(value: string, isValue: boolean): void {
    if (!value.includes('*')) return void this.values.push(value);
    const parts = value.split(/\*+/).map((part) => part.replaceAll(/[^\w\s]/g, '\\$&'));
    this.#forms.push({ pattern: new RegExp(String.raw`(?<![\w-])${parts.join(REST_OF_WORD)}`, 'g'), isValue });
  }
}
