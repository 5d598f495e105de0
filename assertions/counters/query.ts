// Reads one selector out of a snapshot, refusing any name that the subject does not have.
import { InputError } from '../../input/input-error.ts';
import { spelledAs, unknownName } from '../../input/nearest.ts';
import { vacuous } from '../verdict.ts';
import type { CounterSource, Series, Snapshot, SourceState } from './counters.ts';
import { parseSelector, type Selector } from './selector.ts';

/** The name may yet appear: some subjects create a counter when they first need it. */
export class UnknownSeries extends InputError {}

export class Query {
  readonly text: string;
  readonly #selector: Selector;

  constructor(text: string) {
    this.text = text;
    this.#selector = parseSelector(text);
  }

  /** How far the counter rose from one snapshot to a later one. */
  riseBetween(before: Snapshot, after: Snapshot): number {
    const [source, state] = this.#resolve(after, 'gauge');
    const old = before.get(source);
    if (!old) throw new InputError(`the source of ${this.text} was added after the count began; add it first`);
    if (this.#falls(state) !== this.#falls(old)) {
      throw vacuous(`${this.text} was reset or fell while it was being counted, so its count proves nothing`);
    }
    return this.#sum(state, 'total') - this.#sum(old, 'total');
  }

  gaugeIn(snapshot: Snapshot): number {
    return this.#sum(this.#resolve(snapshot, 'counter')[1], 'value');
  }

  /** Zero where the name is not known. */
  lenientIn(snapshot: Snapshot, field: 'value' | 'total'): number {
    return [...snapshot.values()].reduce((sum, state) => sum + this.#sum(state, field), 0);
  }

  /** `_total` may be left off, and a group of nested numbers stands for its members. */
  #familiesIn({ families }: SourceState): string[] {
    const { name } = this.#selector;
    const members = [...families.keys()].filter((family) => family === name || family.startsWith(`${name}.`));
    if (members.length > 0) return members;
    if (families.has(`${name}_total`)) return [`${name}_total`];
    return [...families.values()].some((group) => group.isOpenGroup && name.startsWith(`${group.name}.`)) ? [name] : [];
  }

  #seriesIn(state: SourceState): Series[] {
    const families = this.#familiesIn(state);
    const wanted = Object.entries(this.#selector.labels);
    return [...state.series.values()].filter(
      ({ family, labels }) =>
        families.includes(family) && wanted.every(([name, value]) => (labels[name] ?? '') === value),
    );
  }

  #sum(state: SourceState, field: 'value' | 'total'): number {
    return this.#seriesIn(state).reduce((sum, series) => sum + series[field], 0);
  }

  #falls(state: SourceState): number {
    const resets = this.#familiesIn(state).reduce((sum, name) => sum + (state.families.get(name)?.resets ?? 0), 0);
    return this.#seriesIn(state).reduce((sum, { falls }) => sum + falls, resets);
  }

  #resolve(snapshot: Snapshot, wrongKind: 'counter' | 'gauge'): [CounterSource, SourceState] {
    const { name, labels } = this.#selector;
    const [holder, rival] = [...snapshot].filter(([, state]) => this.#familiesIn(state).length > 0);
    if (!holder) {
      const known = [...snapshot.values()].flatMap(({ families }) => [...families.keys()]);
      if (known.length === 0) throw new UnknownSeries(`there is no counter "${name}": give run.counters() a source`);
      throw new UnknownSeries(
        unknownName(
          'counter',
          name,
          known.map((family) => family.replace(/_total$/, '')),
        ),
      );
    }
    if (rival) throw new InputError(`two sources have "${name}"; give one a name: run.counters(source, { name })`);

    const [, state] = holder;
    for (const family of this.#familiesIn(state).map((member) => state.families.get(member))) {
      if (family?.kind === wrongKind) {
        const fitting = wrongKind === 'gauge' ? 'gauge() or peaked()' : 'counted() or without()';
        throw new InputError(`"${name}" is a ${wrongKind}; check it with ${fitting}`);
      }
      const seen = [...state.series.values()].filter((series) => series.family === family?.name);
      // A /metrics page shows no label names until the family has a series.
      if (!family?.labelNames && seen.length === 0) continue;
      const known = [...(family?.labelNames ?? []), ...seen.flatMap((series) => Object.keys(series.labels))];
      const stranger = Object.keys(labels).find((label) => !known.includes(label));
      if (stranger !== undefined) throw new UnknownSeries(`${name}: ${unknownName('label', stranger, known)}`);
      for (const [label, value] of Object.entries(labels)) {
        const values = seen.map((series) => series.labels[label] ?? '');
        // Any other value may simply not have come up yet.
        const meant = values.includes(value) ? undefined : spelledAs(value, values);
        if (meant !== undefined)
          throw new UnknownSeries(`${name}: no series has ${label}="${value}"; did you mean "${meant}"?`);
      }
    }
    return holder;
  }
}

/** Exact for whole numbers. Sums of fractions, such as prices, differ in their last bits. */
export function sameAmount(actual: number, expected: number): boolean {
  const isWhole = Number.isInteger(actual) && Number.isInteger(expected);
  return actual === expected || (!isWhole && Math.abs(actual - expected) <= Math.abs(expected) * 1e-9);
}
