// Finds what has changed in a store of any size, in slices, so that a signal or a socket never waits for long.
import { realTime } from '../../../basics/time/real-time.ts';
import { keyOf, type Item } from '../data/item.ts';

const SLICE_MS = 50;

/** As `flatMap`, but it lets others have a turn now and then. */
export async function flatMapInSlices<Given, Made>(
  all: Iterable<Given>,
  make: (each: Given) => Iterable<Made>,
): Promise<Made[]> {
  const made: Made[] = [];
  let since = realTime.now();
  const isDue = (): boolean => realTime.now() - since > SLICE_MS;
  const giveTurn = async (): Promise<number> => (since = await realTime.nextTurn().then(realTime.now));
  for (const each of all) {
    // One key may have a great many members.
    for (const one of make(each)) if (made.push(one) % 1000 === 0 && isDue()) await giveTurn();
    if (isDue()) await giveTurn();
  }
  return made;
}

/** Each text stands for a row or a member. Only those that differ are taken apart into items. */
export async function changedItems(
  before: string[],
  after: string[],
  itemsIn: (text: string) => Item[],
): Promise<Item[]> {
  const [old, fresh] = await unlike(before, after, String);
  const [gone, added] = await unlike(await flatMapInSlices(old, itemsIn), await flatMapInSlices(fresh, itemsIn), keyOf);
  return added.concat(gone.map((item) => ({ ...item, isGone: true })));
}

/** What is left of each list, once each member has taken away one of the other's that has its key. */
async function unlike<Member>(
  first: Member[],
  second: Member[],
  keyFor: (member: Member) => string,
): Promise<[Member[], Member[]]> {
  const unmatched = new Map<string, Member[]>();
  await flatMapInSlices(first, (member) => {
    const key = keyFor(member);
    if (!unmatched.get(key)?.push(member)) unmatched.set(key, [member]);
    return [];
  });
  const added = await flatMapInSlices(second, (member) =>
    unmatched.get(keyFor(member))?.pop() === undefined ? [member] : [],
  );
  return [[...unmatched.values()].flat(), added];
}
