// Makes outcomes comparable, and puts their differences into words.
import { groupBy } from '../../../basics/group-by.ts';
import { plural, shorten } from '../../../basics/text.ts';
import type { Secrets } from '../../../logs/secrets.ts';
import { globMatcher } from '../../../basics/glob.ts';
import { learnFromItems } from '../secrets/learn.ts';
import { changesBetween, type Item } from './item.ts';
import { wordsOf } from './blanks.ts';
import { timeOf, type Span } from './times.ts';

const SHOWN = { items: 8, fields: 6, characters: 200 };

export class Comparison {
  readonly #ignores: { name: string; matches: (name: string) => boolean; hasMatched: boolean }[] = [];
  readonly #secrets: Secrets;

  constructor(ignore: readonly string[], secrets: Secrets) {
    this.#secrets = secrets;
    for (const name of ignore) this.#ignores.push({ name, matches: globMatcher(name), hasMatched: false });
  }

  /** The names that the user has given, and that nothing has had. */
  get unusedIgnores(): string[] {
    return this.#ignores.filter(({ hasMatched }) => !hasMatched).map(({ name }) => name);
  }

  /** Keys and tables, by their exact names. */
  leaveOut(names: string[]): void {
    for (const name of names) this.#ignores.push({ name, matches: (other) => other === name, hasMatched: true });
  }

  /** Leaves out what is ignored. A row that differs only in that has not changed. */
  prepare(items: Item[], span: Span): Item[] {
    return netOf(
      items
        .filter(({ name }) => !this.#isIgnored([name]))
        .map((item) => ({
          ...item,
          span,
          fields: item.fields.filter(([label]) => !this.#isIgnored(namesOf(item, label))),
        })),
    );
  }

  /** One line for each item of each side. */
  describe({ expected, actual }: { expected: Item[]; actual: Item[] }): { expected: string; actual: string } {
    const all = [...expected, ...actual];
    const groups = groupBy(all, ({ group }) => group);
    const isShown = (item: Item): boolean => !item.isGone || !groups.get(item.group)?.some(({ isGone }) => !isGone);
    const describeSide = (own: Item[], others: Item[]): string => {
      const shown = own.filter(isShown);
      const lines = shown.slice(0, SHOWN.items).map((item) => this.#describeItem(item, others));
      const lacked = others.filter((other) => isShown(other) && !shown.some(({ name }) => name === other.name));
      const more = shown.length > SHOWN.items ? [`and ${plural(shown.length - SHOWN.items, 'more line')}`] : [];
      const blanks = [...new Set(lacked.map(({ name }) => `${name}: no such change`))].slice(0, SHOWN.items);
      return [...lines, ...more, ...blanks].join('\n');
    };
    return { expected: describeSide(expected, actual), actual: describeSide(actual, expected) };
  }

  /** Of a wide row, the first field and those that differ. */
  #describeItem({ group, name, fields, isGone }: Item, others: Item[]): string {
    learnFromItems(this.#secrets, [{ name, fields }]);
    const theirs = new Set(others.flatMap((other) => (other.group === group ? other.fields.map(String) : [])));
    const own = fields.filter(([label, text]) => !(label === 'key' && text === name));
    const shown = own.length > SHOWN.fields ? own.filter((field, at) => at === 0 || !theirs.has(String(field))) : own;
    const words = shown.map(([label, text]) => (label ? `${label.replace(/^(value|body)\./, '')}=${text}` : text));
    return shorten(this.#secrets.hide(`${name}: ${isGone ? 'deleted ' : ''}${words.join(' ')}`), SHOWN.characters);
  }

  #isIgnored(names: string[]): boolean {
    const found = this.#ignores.filter(({ matches }) => names.some(matches));
    for (const ignore of found) ignore.hasMatched = true;
    return found.length > 0;
  }
}

/** Whether these changes have only moved times, as when a session is touched. */
export function areOnlyTimes(changes: Item[]): boolean {
  const timeless = changes.map((item): Item => {
    const { fields, span } = wordsOf(item);
    return { ...item, fields: [['', String(fields.flat().filter((word) => timeOf(word, span) === undefined))]] };
  });
  return netOf(timeless).length === 0;
}

function netOf(changes: Item[]): Item[] {
  const sides = groupBy(changes, ({ isGone = false }) => isGone);
  return changesBetween(sides.get(true) ?? [], sides.get(false) ?? []);
}

/** What a user may call a field: `note`, `entries.note`, or the object that it is in. */
function namesOf({ name }: Item, label: string): string[] {
  const steps = label.replaceAll(/\[(id)?]/g, '').split('.');
  const paths = steps.flatMap((_, from) =>
    steps.slice(from).map((__, more) => steps.slice(from, from + more + 1).join('.')),
  );
  return [...paths, ...paths.map((path) => `${name}.${path}`)];
}
