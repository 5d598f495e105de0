// The one-at-a-time orders that may explain a run.
import type { Run } from './one-run.ts';
import type { Actor, RaceSettings } from './settings.ts';

export function keyOf(order: Actor[]): string {
  return order.map(({ name }) => name).join();
}

/**
 * All the actors in each order, and then the same without those that were refused. An actor that began after another had
 * ended comes after it.
 */
export function* ordersFor({ replies, endedBefore }: Run, { actors, refusals }: RaceSettings): Generator<Actor[]> {
  const isPossible = (order: Actor[]): boolean =>
    order.every(({ name }, at) => order.slice(at).every((later) => !endedBefore.get(name)?.includes(later.name)));
  const ended = [...replies.keys()];
  const likeliest = actors.toSorted((a, b) => ended.indexOf(a.name) - ended.indexOf(b.name));
  const refused = actors.filter(({ name }) => refusals.includes(replies.get(name)?.status ?? 0));
  // It has been run already.
  if (isPossible(actors)) yield actors;
  for (let left = 0; left < 2 ** refused.length; left++) {
    const present = likeliest.filter((actor) => !refused.some((each, bit) => each === actor && left & (1 << bit)));
    for (const order of permutations(present)) if (keyOf(order) !== keyOf(actors) && isPossible(order)) yield order;
  }
}

function* permutations<Member>(members: Member[]): Generator<Member[]> {
  if (members.length === 0) yield [];
  for (const [index, first] of members.entries())
    for (const rest of permutations(members.toSpliced(index, 1))) yield [first, ...rest];
}
