// A case is a list of choices. Its id is their names, so an id both says what was done and replays it.
import { InputError } from '../../basics/input/input-error.ts';
import { unknownName } from '../../basics/input/nearest.ts';

export interface Choice {
  /** The first is the plain one. To take another is a departure. */
  options: string[];
  taken: number;
}

export type Choose = <Option extends string | { name: string }>(options: readonly Option[]) => Option;

interface Fork {
  options: string[];
  /** By option: the fork that it leads to, or the end of a case. It is empty where no case has been yet. */
  next: (Fork | 'end' | undefined)[];
  /** The options that have been taken, or are worth taking. */
  open: Set<number>;
  isExhausted: boolean;
}

/** The cases that have run, and with them the turnings that none has taken. */
export class ChoiceTree {
  readonly #top: Fork = { options: [''], next: [], open: new Set([0]), isExhausted: false };
  /** By the number of departures that it takes to get there. */
  readonly #turnings: { fork: Fork; option: number; path: () => Choice[] }[][] = [];

  get isExhausted(): boolean {
    return this.#top.isExhausted;
  }

  /** A turning that `isWorthTaking` refuses is left out, unless it accepts it for a later case. */
  add(choices: readonly Choice[], isWorthTaking = (_index: number, _option: number): boolean => true): void {
    const forks = [this.#top];
    let [fork, option, departures] = [this.#top, 0, 0];
    for (const [index, { options, taken }] of choices.entries()) {
      const known = fork.next[option];
      const next: Fork = typeof known === 'object' ? known : { options, next: [], open: new Set(), isExhausted: false };
      next.open.add(taken);
      for (const other of next.options.keys()) {
        const path = (): Choice[] => [...choices.slice(0, index), { options, taken: other }];
        if (next.open.has(other) || !isWorthTaking(index, other)) continue;
        next.open.add(other);
        (this.#turnings[departures + Math.sign(other)] ??= []).push({ fork: next, option: other, path });
      }
      forks.push((fork.next[option] = next));
      [fork, option, departures] = [next, taken, departures + Math.sign(taken)];
    }
    fork.next[option] ??= 'end';
    for (const each of forks.reverse()) each.isExhausted = openAt(each).length === 0;
  }

  /** The way to a turning that no case has taken. `pick` gives an index below its argument. */
  walk(pick: (count: number) => number): Choice[] {
    const path: Choice[] = [];
    for (let fork = this.#top.next[0]; typeof fork === 'object';) {
      const open = openAt(fork);
      const taken: number = open[pick(open.length)] ?? 0;
      path.push({ options: fork.options, taken });
      fork = fork.next[taken];
    }
    return path;
  }

  /** The way to one of the untaken turnings with the fewest departures, if that is fewer than `limit`. */
  nearest(pick: (count: number) => number, limit = Infinity): Choice[] | undefined {
    for (const turnings of this.#turnings.slice(0, limit)) {
      while (turnings?.length) {
        const [turning] = turnings.splice(pick(turnings.length), 1);
        if (turning && !turning.fork.next[turning.option]) return turning.path();
      }
    }
    return undefined;
  }
}

function openAt({ options, next, open }: Fork): number[] {
  return [...options.keys()].filter((option) => {
    const after = next[option];
    return open.has(option) && after !== 'end' && !after?.isExhausted;
  });
}

export function idOf(choices: readonly Choice[]): string {
  return choices.flatMap(({ options, taken }) => options[taken] || []).join('/');
}

export function departuresOf(choices: readonly Choice[]): number {
  return choices.filter(({ taken }) => taken > 0).length;
}

class DeadEnd extends Error {}

/** Calls `build` once for each way to answer its choices. A path for which it returns nothing is no case. */
export function everyCase<Case extends object>(build: (choose: Choose) => Case | undefined): (Case & { id: string })[] {
  const cases: (Case & { id: string })[] = [];
  // It counts through the lists of choices as an odometer does: the last choice that has a further option takes that.
  let way: number[] = [];
  do {
    const made: { name: string; taken: number; isLast: boolean }[] = [];
    const choose: Choose = (options) => {
      const taken = way[made.length] ?? 0;
      const option = options[taken];
      if (option === undefined) throw new DeadEnd();
      made.push({
        name: typeof option === 'string' ? option : option.name,
        taken,
        isLast: taken === options.length - 1,
      });
      return option;
    };
    try {
      const built = build(choose);
      if (built) cases.push({ ...built, id: made.flatMap(({ name }) => name || []).join('/') });
    } catch (error) {
      if (!(error instanceof DeadEnd)) throw error;
    }
    const turning = made.findLastIndex(({ isLast }) => !isLast);
    way = made.slice(0, turning + 1).map(({ taken }, index) => (index === turning ? taken + 1 : taken));
  } while (way.length > 0);
  return cases;
}

export function caseNamed<Case extends { id: string }>(id: string, cases: readonly Case[]): Case {
  const found = cases.find((each) => each.id.toLowerCase() === id.toLowerCase());
  if (!found)
    throw new InputError(
      unknownName(
        'case',
        id,
        cases.map((each) => each.id),
      ),
    );
  return found;
}
