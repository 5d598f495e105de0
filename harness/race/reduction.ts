// Leaves out orders that differ from another only in commands which cannot affect each other. It is dynamic partial-order
// reduction with source sets and sleep sets (Abdulla, Aronis, Jonsson and Sagonas, 2014). Only store commands have
// footprints, so any other step is tried in every place.
//
// After a reads x, b reads y, b writes x: the write conflicts with a's read, so some order must put it first. That takes
// b's read before a's, so that turning is opened. In it a's read is "asleep", not to be taken before a step that conflicts
// with it, since that would only repeat the order that has run.
import type { Choice } from '../cases/choices.ts';
import type { Footprint } from '../stores/relay/conversation.ts';
import { BEFORE_TIMER } from './step-names.ts';

export interface TakenStep extends Choice {
  footprint?: Footprint;
}

/** By the name of a step. */
export type Asleep = Record<string, Footprint>;

interface Fork {
  /** In the order in which they were first taken. */
  taken: Map<string, { footprint: Footprint | undefined; next: Fork }>;
  wanted: Set<string>;
}

const newFork = (): Fork => ({ taken: new Map(), wanted: new Set() });
const bare = (name = ''): string => name.replace(BEFORE_TIMER, '');
const nameOf = ({ options, taken }: Choice): string => bare(options[taken]);

export function conflict(a: Footprint | undefined, b: Footprint | undefined): boolean {
  const overwrites = ({ writes }: Footprint, other: Footprint): boolean =>
    writes.some((name) => other.reads.includes(name) || other.writes.includes(name));
  return !a || !b || overwrites(a, b) || overwrites(b, a);
}

export function stillAsleep(asleep: Asleep, after: Footprint | undefined): Asleep {
  return Object.fromEntries(Object.entries(asleep).filter(([, footprint]) => !conflict(footprint, after)));
}

export function isAsleep(asleep: Asleep, option: string | undefined): boolean {
  return Object.hasOwn(asleep, bare(option));
}

export class Reduction {
  readonly #root = newFork();

  /** Takes in an order, and gives the test of which turnings along it are worth taking. */
  add(steps: readonly TakenStep[]): (index: number, option: number) => boolean {
    let fork = this.#root;
    for (const step of steps) {
      const branch = fork.taken.get(nameOf(step)) ?? { footprint: step.footprint, next: newFork() };
      fork.taken.set(nameOf(step), branch);
      fork = branch.next;
    }
    if (!steps.some(({ footprint }) => footprint)) return () => true;
    const places = this.#placesAlong(steps);
    // From a step that was asleep on, the order only repeats another.
    const repeatsFrom = steps.findIndex((step, index) => isAsleep(places[index]?.asleep ?? {}, nameOf(step)));
    for (const [index, firsts] of reversals(steps)) {
      const { fork: at, asleep = {} } = places[index] ?? {};
      if (!firsts.some((name) => at?.wanted.has(name) || at?.taken.has(name) || isAsleep(asleep, name)))
        at?.wanted.add(firsts[0] ?? '');
    }
    return (index, option) => {
      const [name, place] = [bare(steps[index]?.options[option]), places[index]];
      if (!place || isAsleep(place.asleep, name) || (repeatsFrom !== -1 && index > repeatsFrom)) return false;
      const later = steps.find((step, at) => at > index && nameOf(step) === name);
      return place.fork.wanted.has(name) || !steps[index]?.footprint || !later?.footprint;
    };
  }

  /** What is asleep as the last step of this way is taken. */
  asleepAt(way: readonly TakenStep[]): Asleep {
    return this.#placesAlong(way).at(-1)?.withEarlier ?? {};
  }

  #placesAlong(steps: readonly Choice[]): { fork: Fork; asleep: Asleep; withEarlier: Asleep }[] {
    let [fork, asleep] = [this.#root, {} as Asleep];
    return steps.map((step) => {
      const place = { fork, asleep, withEarlier: { ...asleep } };
      for (const [name, { footprint }] of fork.taken) {
        if (name === nameOf(step)) break;
        if (footprint) place.withEarlier[name] = footprint;
      }
      const branch = fork.taken.get(nameOf(step));
      [fork, asleep] = [branch?.next ?? newFork(), stillAsleep(place.withEarlier, branch?.footprint)];
      return place;
    });
  }
}

/** For each two steps that conflict with nothing between them: the first one's place, and what could go there to swap them. */
function reversals(steps: readonly TakenStep[]): [index: number, firsts: string[]][] {
  const bit = (index: number): bigint => 1n << BigInt(index);
  /** For each step, a bit for each that must come before it. */
  const pasts: bigint[] = [];
  const found: [number, string[]][] = [];
  for (const [index, step] of steps.entries()) {
    const name = nameOf(step);
    const cause = steps.findLastIndex(
      (earlier, at) => at < index && (nameOf(earlier) === name || !earlier.options.some((each) => bare(each) === name)),
    );
    let past = cause === -1 ? 0n : (pasts[cause] ?? 0n) | bit(cause);
    const rivals: number[] = [];
    for (let at = index - 1; at >= 0; at--) {
      if (past & bit(at) || !conflict(steps[at]?.footprint, step.footprint)) continue;
      rivals.push(at);
      past |= (pasts[at] ?? 0n) | bit(at);
    }
    pasts.push(past);
    for (const rival of rivals) {
      const free = [...pasts.keys()].filter((at) => at > rival && (at === index || !((pasts[at] ?? 0n) & bit(rival))));
      const all = free.reduce((bits, at) => bits | bit(at), 0n);
      found.push([rival, free.filter((at) => !((pasts[at] ?? 0n) & all)).map((at) => nameOf(steps[at] as Choice))]);
    }
  }
  return found;
}
