// An outcome with blanks where it differs from one run to the next: ids, times, durations. The blanks are learnt by
// running the same thing again.
//
// A blank for an id keeps its identity. If one run answers two requests with the token 9f3a…, and the other answers both
// with c41b…, the pattern has the same blank twice, and an outcome with two different tokens does not fit it.
import { leewayOf, merged, takes, type Blank, type BlankFor } from './blanks.ts';
import { isStored, placeOf, type Item } from './item.ts';
import { haveSameIds, pairFitting, pairLikeliest, type Pair, type Pairing } from './pairing.ts';
import { Split, Template } from './template.ts';
import { timeOf } from './times.ts';

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

export interface Differences {
  expected: Item[];
  actual: Item[];
}

/** The blanks of one kind at one place. */
export interface Blanked {
  place: string;
  isStored: boolean;
  kind: Blank['kind'];
  /** A change of the value by up to this much may go unnoticed. */
  leeway: number;
}

/** A value of an outcome that is not as the pattern has it. */
export interface Stray {
  place: string;
  isStored: boolean;
  /** It is a blank's, which further runs may widen. */
  hasVaried: boolean;
  isTime: boolean;
  /** Both it and the pattern's have a digit. */
  isFigure: boolean;
}

export class Pattern {
  readonly items: Item[];
  readonly #templates: Template[];
  /** One outcome is asked about in several ways in a row. */
  #latest: { outcome: Item[]; pairing: Pairing } | undefined;

  constructor(items: Item[]) {
    this.items = items;
    this.#templates = items.map((item) => new Template(item));
  }

  get blanks(): Blanked[] {
    const gaps = this.#templates.flatMap((template) => template.gaps.map((gap) => ({ template, gap })));
    const found = new Map<string, Blanked>();
    for (const { template, gap } of gaps) {
      const { item, labels, span } = template;
      const { kind, name = '' } = gap.blank;
      // Any other random word may be an amount in a cipher.
      const isSurelyId = kind === 'sequence' || (kind === 'id' && UUID.test(name));
      const own = isSurelyId ? 0 : leewayOf(gap.blank, { word: template.wordAt(gap), span });
      const place = placeOf(item, labels[gap.field] ?? '');
      const leeway = Math.max(own, found.get(kind + place)?.leeway ?? 0);
      found.set(kind + place, { place, isStored: isStored(item), kind, leeway });
    }
    return [...found.values()];
  }

  /** Adds blanks where `other` differs. If that has other rows or keys, their words cannot be lined up, so it adds none. */
  learn(other: Item[], blankFor: BlankFor): void {
    for (const { template, item } of this.#twinsIn(other)?.all ?? []) {
      if (template.texts.every((text, field) => text === item.texts[field]) && template.gaps.length === 0) continue;
      template.parts = template.parts.map((own, field) => {
        const wordsOf = ({ words, span }: Split): Parameters<typeof merged>[1] => ({ words: words[field] ?? [], span });
        return isStatus(template, field) ? own : merged(own, wordsOf(template), wordsOf(item), blankFor);
      });
    }
    this.#latest = undefined;
  }

  fits(outcome: Item[]): boolean {
    if (outcome.length !== this.items.length) return false;
    const { pairs, templates } = this.#pairingWith(outcome);
    return templates.length === 0 && haveSameIds(pairs);
  }

  /** The items of each side for which the other has none, identity aside. */
  differences(outcome: Item[]): Differences {
    const { templates, items } = this.#pairingWith(outcome);
    return { expected: templates.map(({ item }) => item), actual: items.map(({ item }) => item) };
  }

  /** The items of each side that have an id. */
  withIds(outcome: Item[]): Differences {
    const pairs = this.#pairingWith(outcome).pairs.filter(({ template }) =>
      template.gaps.some(({ blank }) => blank.name),
    );
    return { expected: pairs.map(({ template }) => template.item), actual: pairs.map(({ item }) => item.item) };
  }

  /** Nothing if it has other rows or keys, or another status. */
  straysIn(outcome: Item[]): Stray[] | undefined {
    const twins = this.#twinsIn(outcome)?.unfit;
    const strays: Stray[] = [];
    for (const { template, item } of twins ?? [])
      for (const [field, own] of template.parts.entries()) {
        if (!Array.isArray(own)) continue;
        const words = item.words[field] ?? [];
        for (let at = 0; at < Math.max(own.length, words.length); at++) {
          const [part = '', word = '', first = ''] = [own[at], words[at], template.words[field]?.[at]];
          if (takes(part, { word, span: item.span })) continue;
          if (isStatus(template, field)) return undefined;
          strays.push({
            place: placeOf(item.item, item.labels[field] ?? ''),
            isStored: isStored(item.item),
            hasVaried: typeof part !== 'string',
            isTime: timeOf(word, item.span) !== undefined,
            isFigure: /\d/.test(first) && /\d/.test(word),
          });
        }
      }
    return twins && strays;
  }

  /** Nothing unless each template has one. */
  #twinsIn(outcome: Item[]): { all: Pair[]; unfit: Pair[] } | undefined {
    if (outcome.length !== this.items.length) return undefined;
    const { pairs, templates, items } = this.#pairingWith(outcome);
    const rest = pairLikeliest(templates, items);
    return rest.templates.length > 0 ? undefined : { all: pairs.concat(rest.pairs), unfit: rest.pairs };
  }

  #pairingWith(outcome: Item[]): Pairing {
    if (this.#latest?.outcome === outcome) return this.#latest.pairing;
    const items = outcome.map((item) => new Split(item));
    this.#latest = { outcome, pairing: pairFitting(this.#templates, items) };
    return this.#latest.pairing;
  }
}

/** A request that succeeds only sometimes gives nothing to judge by, so a reply's status is never a blank. */
function isStatus({ item, labels }: Template, field: number): boolean {
  return labels[field] === 'status' && !isStored(item);
}
