// Makes outcomes comparable, and puts their differences into words.
import { groupBy } from '../../../basics/group-by.ts';
import { plural, shorten } from '../../../basics/text.ts';
import type { Secrets } from '../../../logs/secrets.ts';
import { globMatcher } from '../../../basics/glob.ts';
import { learnFromItems } from '../secrets/learn.ts';
import { bareNameOf, changesBetween, hashFieldOf, withoutIds, type Field, type Item } from './item.ts';
import { timeOf, type Span } from './times.ts';
import { foldWindows } from './windows.ts';
import { wordsIn } from './words.ts';

const SHOWN = { items: 8, fields: 6, characters: 200 };

export class Comparison {
  /** The keys that have had the present time in their names. */
  readonly windows = new Set<string>();
  readonly #ignores: { name: string; matches: (name: string) => boolean; hasMatched: boolean }[] = [];
  readonly #leftOut = new Set<string>();
  readonly #secrets: Secrets;

  constructor(ignore: readonly string[], secrets: Secrets) {
    this.#secrets = secrets;
    // SQL has quotes around a name with capitals.
    const spellings = (name: string): string[] => [name, name.replaceAll('"', '')];
    for (const name of ignore) {
      const matchers = spellings(name).map(globMatcher);
      this.#ignores.push({ name, matches: (other) => matchers.some((each) => each(other)), hasMatched: false });
    }
  }

  /** The names that the user has given, and that nothing has had. */
  get unusedIgnores(): string[] {
    return this.#ignores.filter(({ hasMatched }) => !hasMatched).map(({ name }) => name);
  }

  /** Keys and tables, by their exact names, as footprints have them. */
  leaveOut(names: string[]): void {
    for (const name of names) this.#leftOut.add(name);
  }

  /** Whether the user has asked for a key, a table or an upstream to be ignored. */
  ignores(name: string): boolean {
    return this.#isIgnored([name]);
  }

  /** Leaves out what is ignored. A row that differs only in that has not changed. */
  prepare(items: Item[], span: Span, { keepsIgnored = false } = {}): Item[] {
    const answers = new Map<string, boolean>();
    const isIgnored = (item: Item, label?: string): boolean => {
      if (keepsIgnored || this.#ignores.length === 0) return false;
      const key = JSON.stringify([item.group, item.name, hashFieldOf(item), label]);
      if (!answers.has(key))
        answers.set(key, this.#isIgnored(label === undefined ? namesOf(item) : fieldNamesOf(item, label)));
      return answers.get(key) === true;
    };
    const changes = netOf(
      items
        .filter((item) => !this.#leftOut.has(bareNameOf(item)) && !isIgnored(item))
        .map((item) => ({
          ...item,
          span,
          fields: item.fields
            .filter(([label]) => !isIgnored(item, label))
            .map((field) => withExpiry(item, field, span)),
        })),
    );
    const folded = foldWindows(changes);
    for (const { name, isWindow } of folded) if (isWindow) this.windows.add(withoutIds(name));
    return folded;
  }

  /** One line for each item of each side. */
  describe({ expected, actual }: { expected: Item[]; actual: Item[] }): { expected: string; actual: string } {
    const all = [...expected, ...actual];
    const live = new Set(all.flatMap(({ group, isGone }) => (isGone ? [] : group)));
    const isShown = ({ group, isGone }: Item): boolean => !isGone || !live.has(group);
    const describeSide = (own: Item[], others: Item[]): string => {
      const shown = own.filter(isShown);
      const lines = shown.slice(0, SHOWN.items).map((item) => this.#describeItem(item, others));
      const names = new Set(shown.map(({ name }) => name));
      const lacked = others.filter((other) => isShown(other) && !names.has(other.name));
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
    const own = fields.filter((field) => {
      const [label, text] = field;
      return label.startsWith('headers.') ? !theirs.has(String(field)) : label !== 'key' || text !== name;
    });
    const shown = own.length > SHOWN.fields ? own.filter((field, at) => at === 0 || !theirs.has(String(field))) : own;
    const words = shown.map(([label, text]) =>
      label ? `${label.replace(/^(value|body|headers)\./, '')}=${text}` : text,
    );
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
    const { span = [0, 0] } = item;
    const fields = item.fields.map(([label, text]): Field => {
      return [label, isTtl(item, label) ? '' : String(wordsIn(text).filter((word) => !timeOf(word, span)))];
    });
    return { ...item, fields };
  });
  return netOf(timeless).length === 0;
}

function isTtl({ group }: Item, label: string): boolean {
  return label === 'ttl' && group.startsWith('redis ');
}

/** What is left of a TTL depends on when it is read, so it is compared as the time at which it ends. */
function withExpiry(item: Item, field: Field, [, nowMs]: Span): Field {
  const [label, leftMs] = field;
  if (!isTtl(item, label)) return field;
  return [label, item.isGone ? 'set' : `until ${new Date(nowMs + Number(leftMs)).toJSON()}`];
}

function netOf(changes: Item[]): Item[] {
  const sides = groupBy(changes, ({ isGone = false }) => isGone);
  return changesBetween(sides.get(true) ?? [], sides.get(false) ?? []);
}

/** What a user may call a table or a key. */
function ownNamesOf(item: Item): string[] {
  const bare = bareNameOf(item);
  return [item.name, bare, ...(item.group.startsWith('table ') && bare === item.name ? [`public.${bare}`] : [])];
}

/** The same, or the field of a hash. */
function namesOf(item: Item): string[] {
  const field = hashFieldOf(item);
  return [...ownNamesOf(item), ...(field === undefined ? [] : [field, `${item.name}.${field}`])];
}

/** What a user may call a field: `note`, `entries.note`, or the object that it is in. */
function fieldNamesOf(item: Item, label: string): string[] {
  const steps = label.replaceAll(/\[(id)?]/g, '').split('.');
  const paths = steps.flatMap((_, from) =>
    steps.slice(from).map((__, more) => steps.slice(from, from + more + 1).join('.')),
  );
  const owners = hashFieldOf(item) === undefined ? ownNamesOf(item) : namesOf(item);
  return [...paths, ...owners.flatMap((name) => paths.map((path) => `${name}.${path}`))];
}
