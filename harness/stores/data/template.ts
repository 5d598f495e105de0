// One item of a pattern, and one of an outcome, each as the words of its fields.
import { takes, type Blank, type Parts } from './blanks.ts';
import { byLabel, type Item } from './item.ts';
import type { Span } from './times.ts';
import { endsOf, wordsIn } from './words.ts';

export class Split {
  readonly item: Item;
  readonly span: Span;
  readonly labels: string[];
  /** By field, in the order of their labels. */
  readonly texts: string[];
  /** Only items of one form can stand for each other. */
  readonly form: string;
  #words: string[][] | undefined;

  constructor(item: Item) {
    const fields = item.fields.toSorted(byLabel);
    this.item = item;
    this.span = item.span ?? [0, 0];
    this.labels = fields.map(([label]) => label);
    this.texts = fields.map(([, text]) => text);
    this.form = `${item.group}\0${item.isGone}\0${this.labels.join('\0')}`;
  }

  /** Most items equal another as a whole, and are never split. */
  get words(): string[][] {
    return (this.#words ??= this.texts.map(wordsIn));
  }

  wordAt({ field, at }: Gap): string {
    return (at === undefined ? this.texts[field] : this.words[field]?.[at]) ?? '';
  }
}

/** Where a blank stands. With no `at`, it is the whole field. */
export interface Gap {
  field: number;
  at?: number;
  blank: Blank;
}

export class Template extends Split {
  gaps: Gap[] = [];
  /** The same for two templates whose blanks are of the same kinds in the same places. */
  mask = '';
  #parts: Parts[] | undefined;

  get parts(): Parts[] {
    return this.#parts ?? this.words;
  }

  set parts(parts: Parts[]) {
    this.#parts = parts;
    this.gaps = parts.flatMap((own, field): Gap[] =>
      Array.isArray(own)
        ? own.flatMap((blank, at) => (typeof blank === 'string' ? [] : { field, at, blank }))
        : [{ field, blank: own }],
    );
    const kindOf = (blank: Blank): string =>
      `${blank.kind} ${Boolean(blank.name)} ${'ends' in blank ? `${blank.ends.start.length} ${blank.ends.end.length}` : ''}`;
    this.mask = this.gaps.map(({ field, at, blank }) => `${field} ${at} ${kindOf(blank)}`).join();
  }

  /** All that an item of this form has outside the blanks. */
  restOf(other: Split): string {
    const texts: (string | string[])[] = [...other.texts];
    for (const gap of this.gaps) {
      const { field, at, blank } = gap;
      const kept = 'ends' in blank ? endsOf(other.wordAt(gap), blank.ends) : '';
      const words = typeof texts[field] === 'string' ? [...(other.words[field] ?? [])] : (texts[field] ?? []);
      texts[field] = at === undefined ? [] : Object.assign(words, { [at]: kept });
    }
    return JSON.stringify(texts);
  }

  /** Whether its blanks take the words that the item has there. */
  takes(other: Split): boolean {
    return this.gaps.every((gap) => takes(gap.blank, { word: other.wordAt(gap), span: other.span }));
  }
}
