// All the blanks that the patterns of one run have had, so that its result can list them.
import { groupBy } from '../../../basics/group-by.ts';
import { formatDuration } from '../../../basics/time/milliseconds.ts';
import type { Blanked } from './pattern.ts';

export class BlankList {
  readonly #all = new Map<string, Blanked>();

  get all(): Blanked[] {
    return [...this.#all.values()];
  }

  add(blanks: Blanked[]): void {
    for (const blank of blanks) {
      const key = blank.kind + blank.place;
      this.#all.set(key, { ...blank, leeway: Math.max(blank.leeway, this.#all.get(key)?.leeway ?? 0) });
    }
  }

  get notes(): string[] {
    return [...groupBy(this.all, ({ kind }) => (kind === 'sequence' ? 'id' : kind))].map(([kind, blanks]) => {
      const listed = (withLeeway?: (leeway: number) => string): string =>
        blanks.map(({ place, leeway }) => (withLeeway ? `${place} (${withLeeway(leeway)})` : place)).join('; ');
      if (kind === 'id') return `these ids differ from run to run, so only which are equal is compared: ${listed()}`;
      if (kind === 'anything') return `these differ from run to run, and are not compared: ${listed()}`;
      const words = (leeway: number): string =>
        kind === 'time' ? formatDuration(Math.ceil(leeway / 1000) * 1000) : String(Number(leeway.toPrecision(2)));
      return `these ${kind}s differ from run to run, and are compared only to within this much: ${listed(words)}`;
    });
  }
}
