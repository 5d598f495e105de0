// Finds for each template of a pattern its item in an outcome, in a time that grows with their number and no faster.
import { groupBy } from '../../../basics/group-by.ts';
import { identityOf } from './blanks.ts';
import type { Split, Template } from './template.ts';
import { timeOf } from './times.ts';
import { amountOf } from './words.ts';

/** A partner is looked for among this many neighbours on each side. */
const NEIGHBOURS = 24;
const MOST_DISPLACED = 4;
/** An id is told from another by the items that have it, then by the ids of those, and so on this many times. */
const ROUNDS = 4;

export interface Pair {
  template: Template;
  item: Split;
  /** The pairs of one class differ only in their blanks, so their items may as well be swapped. */
  classNumber?: number;
}

export interface Pairing {
  pairs: Pair[];
  /** Those for which the other side has none. */
  templates: Template[];
  items: Split[];
}

/** Pairs each template with an item that fits it, whatever their ids are. */
export function pairFitting(templates: Template[], items: Split[]): Pairing {
  const pairs: Pair[] = [];
  const byForm = groupBy(items, ({ form }) => form);
  const taken = new Set<Split>();
  let classNumber = 0;
  // A template with fewer blanks has less choice, so it chooses first.
  const byBlanks = templates.toSorted((a, b) => a.gaps.length - b.gaps.length);
  for (const alike of groupBy(byBlanks, ({ form, mask }) => form + mask).values()) {
    const model = alike[0] as Template;
    const free = (byForm.get(model.form) ?? []).filter((item) => !taken.has(item));
    const byRest = groupBy(free, (item) => model.restOf(item));
    for (const [rest, own] of groupBy(alike, (template) => model.restOf(template))) {
      classNumber++;
      for (const { template, item } of pairByBlanks(own, byRest.get(rest) ?? [])) {
        pairs.push({ template, item, classNumber });
        taken.add(item);
      }
    }
  }
  return withLeftOvers(pairs, templates, items);
}

/** Pairs each template with the item of its form that is most like it. */
export function pairLikeliest(templates: Template[], items: Split[]): Pairing {
  const byForm = groupBy(items, ({ form }) => form);
  const pairs = [...groupBy(templates, ({ form }) => form)].flatMap(([form, own]) => {
    const rivals = byForm.get(form) ?? [];
    // A field that has the same values on both sides, such as a primary key, says which is which.
    const valuesOf = (side: Split[], field: number): string =>
      String(side.map(({ texts }) => texts[field] ?? '').sort());
    const steady = [...(own[0] as Template).labels.keys()].filter((at) => valuesOf(own, at) === valuesOf(rivals, at));
    const keyOf = ({ texts }: Split): string => JSON.stringify(steady.map((field) => texts[field]));
    const byKey = groupBy(rivals, keyOf);
    const sure = [...groupBy(own, keyOf)].flatMap(([key, each]) => pairByLikeness(each, byKey.get(key) ?? []));
    const left = withLeftOvers(sure, own, rivals);
    return sure.concat(pairByLikeness(left.templates, left.items));
  });
  return withLeftOvers(pairs, templates, items);
}

/** Whether the items have equal ids just where their templates have. */
export function haveSameIds(all: Pair[]): boolean {
  const pairs = all.filter(({ template }) => template.gaps.some(({ blank }) => blank.name));
  const numbers = new Map<string, number>();
  const numberOf = (text: string): number => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;
  const summaryOf = (side: 'template' | 'item'): string => {
    let rows = pairs.map(({ template, item, classNumber }) => ({
      label: numberOf(`class ${classNumber}`),
      ids: template.gaps.flatMap((gap) => {
        const { blank } = gap;
        const family = blank.kind === 'sequence' ? blank.sequence : blank.kind;
        return blank.name ? `${family} ${side === 'item' ? identityOf(blank, item.wordAt(gap)) : blank.name}` : [];
      }),
    }));
    for (let round = 0; round < ROUNDS; round++) {
      const uses = groupBy(
        rows.flatMap(({ label, ids }) => ids.map((id, at) => ({ id, use: `${label} ${at}` }))),
        ({ id }) => id,
      );
      const labels = new Map([...uses].map(([id, own]) => [id, numberOf(String(own.map(({ use }) => use).sort()))]));
      rows = rows.map(({ label, ids }) => ({
        label: numberOf(`${label}: ${ids.map((id) => labels.get(id)).join()}`),
        ids,
      }));
    }
    return String(rows.map(({ label }) => label).sort((a, b) => a - b));
  };
  return summaryOf('template') === summaryOf('item');
}

/** They are all alike outside their blanks. In the order of their amounts and times, partners lie near each other. */
function pairByBlanks(givenTemplates: Template[], givenItems: Split[]): Pair[] {
  const gaps = (givenTemplates[0] as Template).gaps.filter(({ blank }) => /amount|time/.test(blank.kind));
  const inOrder = <Member extends Split>(members: Member[]): Member[] =>
    members.length < 2 || gaps.length === 0
      ? members
      : members
          .map((member) => {
            const words = gaps.map((gap) => member.wordAt(gap));
            return { member, values: words.map((word) => timeOf(word, member.span)?.ms ?? amountOf(word)?.value ?? 0) };
          })
          .sort((a, b) => a.values.map((value, at) => value - (b.values[at] ?? 0)).find(Boolean) ?? 0)
          .map(({ member }) => member);
  const [templates, items] = [inOrder(givenTemplates), inOrder(givenItems)];
  const owners = new Map<Split, number>();
  const place = (index: number, tried: Set<Split>, depth: number): boolean => {
    const template = templates[index] as Template;
    const isFree = (item: Split | undefined): item is Split =>
      item !== undefined && !owners.has(item) && template.takes(item);
    const givesWay = (item: Split): boolean =>
      owners.has(item) &&
      !tried.has(item) &&
      template.takes(item) &&
      place(owners.get(item) as number, tried.add(item), depth + 1);
    const near = isFree(items[index])
      ? [items[index]]
      : items.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS);
    const partner = near.find(isFree) ?? (depth < MOST_DISPLACED ? near.find(givesWay) : undefined);
    if (partner) owners.set(partner, index);
    return partner !== undefined;
  };
  for (const index of templates.keys()) if (owners.size < items.length) place(index, new Set(), 0);
  return [...owners].map(([item, index]) => ({ template: templates[index] as Template, item }));
}

/** Where several are as like it, it takes the earliest, since two identical runs write their rows in one order. */
function pairByLikeness(templates: Template[], items: Split[]): Pair[] {
  const [near, later] = [[] as Split[], items.toReversed()];
  return templates.flatMap((template) => {
    while (near.length < NEIGHBOURS && later.length > 0) near.push(later.pop() as Split);
    const scores = near.map((item) => (near.length > 1 ? likeness(template, item) : 0));
    const [item] = near.splice(scores.indexOf(Math.max(...scores)), 1);
    return item ? { template, item } : [];
  });
}

/** How many of its fields, and of its words, are as the template has them. */
function likeness(template: Template, item: Split): number {
  let score = 0;
  for (const [field, words] of template.words.entries()) {
    score += Number(template.texts[field] === item.texts[field]);
    for (let at = 1; at < words.length; at += 2) score += Number(words[at] === item.words[field]?.[at]);
  }
  return score;
}

function withLeftOvers(pairs: Pair[], templates: Template[], items: Split[]): Pairing {
  const paired = new Set(pairs.flatMap(({ template, item }) => [template, item]));
  const isLeft = (each: Split): boolean => !paired.has(each);
  return { pairs, templates: templates.filter(isLeft), items: items.filter(isLeft) };
}
