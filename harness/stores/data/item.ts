// Rows, keys and replies in one form, so that two outcomes can be compared piece by piece.
import { InputError } from '../../../basics/input/input-error.ts';
import { isRecord } from '../../../basics/input/validate.ts';
import { subtract } from '../../../basics/subtract.ts';
import type { Span } from './times.ts';

/** Every order reads the whole of what has changed. */
export const MOST_ITEMS = 100_000;
const DEEPEST = 32;

export type Field = [label: string, text: string];

/** A row, a key, a member of one, or a reply. */
export interface Item {
  /** Those of one group stand for each other in two runs: a table, a type of key, one request's reply. */
  group: string;
  /** Its table or key, or whose reply it is. */
  name: string;
  fields: Field[];
  /** It was there before, and is no longer. */
  isGone?: boolean;
  /** Its key had the present time in it, as a rate limiter's has. */
  isWindow?: boolean;
  /** That of the run which left it. */
  span?: Span;
}

export function isStored({ group }: Pick<Item, 'group'>): boolean {
  return /^(table|redis) /.test(group);
}

/** Where a value stands, with a star for what has an id in it. That of a stored value is what `ignore` takes for it. */
export function placeOf(item: Item, label: string): string {
  const path = label.replaceAll(/\[(id)?]/g, '');
  if (!isStored(item)) return `${path.replace(/^body\./, '')} in the reply to ${item.name}`;
  if (item.group.startsWith('table')) return `${item.name}.${path}`;
  const steps = [item.name, hashFieldOf(item), path.replace(/^(value|field|key)(\.|$)/, '')];
  return withoutIds(path === 'ttl' ? `${item.name}.ttl` : steps.filter(Boolean).join('.'));
}

/** A table's name without its schema. */
export function bareNameOf({ group, name }: Item): string {
  return group.startsWith('table ') ? name.slice(name.lastIndexOf('.') + 1) : name;
}

export function hashFieldOf({ group, fields }: Item): string | undefined {
  return group === 'redis hash' ? fields.find(([label]) => label === 'field')?.[1] : undefined;
}

/** The same for two keys that differ only in an id or a time. */
export function withoutIds(key: string): string {
  return key.replaceAll(/[\w+/=-]+/g, (word) => (word.length > 20 || /\d.*\d.*\d|^\d+$/.test(word) ? '*' : word));
}

export function checkItemCount(count: number, noun: string): void {
  if (count > MOST_ITEMS)
    throw new InputError(`the store has over ${MOST_ITEMS} ${noun}, the limit; seed it with fewer`);
}

/** Text that is no JSON object or list stays text. Long numbers do too, since they would be rounded. */
export function parseJson(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return text;
  const exact = text.replaceAll(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token.length > 15 && !token.startsWith('"') ? `"${token}"` : token,
  );
  try {
    return JSON.parse(exact);
  } catch {
    return text;
  }
}

/**
 * The members of a list, or of a map by id, become items of their own, since their ids need not repeat. Each keeps
 * the first field of its parent, which tells whose it is. A reply may list rows in any order, so only a stored list has positions.
 */
export function itemsOf(place: Pick<Item, 'group' | 'name'>, value: unknown): Item[] {
  const items: Item[] = [];
  const add = (label: string, member: unknown, inherited: Field[], depth: number): void => {
    const fields = [...inherited];
    const members: [label: string, member: unknown, id: Field[]][] = [];
    const visit = (path: string, given: unknown, level: number): void => {
      const inner = typeof given === 'string' ? parseJson(decoded(given)) : given;
      if (typeof inner !== 'object' || inner === null || level > DEEPEST)
        fields.push([path, typeof inner === 'string' ? inner : JSON.stringify(inner ?? null)]);
      else if (!isRecord(inner))
        for (const [at, each] of (inner as unknown[]).entries())
          members.push([`${path}[]`, each, isStored(place) ? [[`${path}[].position`, String(at)]] : []]);
      else
        for (const [key, each] of Object.entries(inner)) {
          if (level > 0 && isId(key)) members.push([`${path}[]`, each, [[`${path}[id]`, key]]]);
          else visit(path ? `${path}.${key}` : key, each, level + 1);
        }
    };
    visit(label, member, depth);
    items.push({ ...place, fields });
    const parent = inherited.length > 0 ? inherited : fields.slice(0, 1);
    for (const [path, each, id] of members) add(path, each, [...parent, ...id], depth + 1);
  };
  add('', value, [], 0);
  return items;
}

/** Sessions are often kept as JSON in base64, which starts so. */
function decoded(text: string): string {
  const plain = /^eyJ[\w+/-]+=*$/.test(text) ? Buffer.from(text, 'base64').toString() : text;
  return plain.endsWith('}') ? plain : text;
}

function isId(key: string): boolean {
  return /^\d+$/.test(key) || (key.length >= 12 && /\d.*\d|^(?=.*[a-z])(?:.*[A-Z]){4}/.test(key.slice(0, 40)));
}

/** The same for two items that differ only in the order of their fields. */
export function keyOf({ group, fields }: Item): string {
  return JSON.stringify([group, fields.toSorted(byLabel)]);
}

export function byLabel([a]: Field, [b]: Field): number {
  return a < b ? -1 : Number(a > b);
}

export function changesBetween(before: Item[], after: Item[]): Item[] {
  const gone = without(before, after).map((item) => ({ ...item, isGone: true }));
  return [...without(after, before), ...gone];
}

/** Each of the others takes away one that is like it. */
export function without(items: Item[], others: Item[]): Item[] {
  return items.length === 0 || others.length === 0 ? items : subtract(items, others, keyOf);
}
