// The cases of a sweep, simplest first, and which of them the default set has. A catalogue spreads their stretches out.
import { everyCase } from '../../cases/choices.ts';
import type { CaseSpace, SweepCase } from './case.ts';
import { clientCase } from './client-cases.ts';
import { faultCase } from './fault-cases.ts';
import { calmCase, shapeCase } from './healthy-cases.ts';
import { storeCase, type StoreSpace } from './store-cases.ts';

/** By the first part of their ids. */
const FAMILIES = { client: clientCase, upstream: faultCase, answer: shapeCase, healthy: calmCase };

/** A subject with no upstream has no `space`. */
export function casesOf(space: CaseSpace | undefined, storeSpace: StoreSpace): SweepCase[] {
  const names = Object.keys(FAMILIES) as (keyof typeof FAMILIES)[];
  const cases: SweepCase[] = [
    ...everyCase((choose) => space && FAMILIES[choose(names)](choose, space)),
    ...everyCase((choose) => storeCase(choose, storeSpace)),
  ];
  const ids = new Set(cases.map(({ id }) => id));
  for (const each of cases.filter(({ isRepeated }) => !isRepeated)) {
    const id = `${each.id.replace(/\/(once|always|abrupt|compressed)$/, '').replace(/\/streams-on$/, '/silent')}/repeated`;
    if (ids.has(id)) each.repeatedId = id;
  }
  return cases.sort((a, b) => rankOf(a) - rankOf(b));
}

/** The repeated ones take longest, so they are not left for the end. */
function rankOf(each: SweepCase): number {
  if (each.isRepeated) return each.kind === 'healthy' ? 1 : 2;
  const isPlain =
    each.kind === 'fault' ? each.mode === 'once' : each.kind === 'leave' ? !each.overlaps : each.kind === 'store';
  return isPlain ? 0 : 3;
}
