// Which random words a request may have taken from what it read. A stale read would then leave no trace that is compared.
import { groupBy } from '../../basics/group-by.ts';
import { keyOf, withoutIds, type Item } from '../stores/data/item.ts';
import { wordsIn } from '../stores/data/words.ts';
import type { Write } from '../stores/data/writes.ts';
import type { Run } from './one-run.ts';
import type { Runner } from './runner.ts';

/** As `INV0042A9F3C2` has. Nothing marks where its random part begins, and a count of rows reads no column. */
export const MAY_HAVE_COUNT = /^[a-z\d]{8,19}$/i;

/** `byRun` has the writes of each of `runs`, in which the actors went one at a time. */
export function testOfRandomWords(runner: Runner, runs: Run[], byRun: Write[][]): (write: Write) => boolean {
  const bySetup = runs.map(({ turns }) => turns[0]?.changes ?? []);
  const [ofSetup, ofTwins] = [wordsOf(bySetup.flat()), wordsOf(bySetup.flatMap(twinsIn))];
  // It was there before, and yet differs from run to run. Two picks seldom meet by chance.
  const isPick = (id: string): boolean =>
    !byRun.every((own) => own.some(({ ids }) => ids.includes(id))) && (runner.isSeeded(id) || ofTwins.has(id));
  const isOld = (id: string): boolean => runner.isSeeded(id) || ofSetup.has(id);
  // It may have been worked out from another request's, as the next hash of a chain is.
  const isNew = (write: Write): boolean =>
    write.writers > 1 && (write.ids.length === 0 || !(isRowId(write) || write.ids.every(isOld)));
  return (write) =>
    runner.blanks.all.some(
      ({ place, kind, leeway }) =>
        place === write.place && ((kind === 'id' && write.ids.some(isPick)) || (leeway === Infinity && isNew(write))),
    );
}

/** As a cuid or a ULID is, in a column such as `id` or `userId`. */
function isRowId({ field, ids }: Write): boolean {
  return /(^|_)id$|Id$/.test(field) && ids.every(({ length }) => length >= 20);
}

/** Those that differ from another only in their ids, so that no comparison shows which was picked. */
function twinsIn(items: Item[]): Item[] {
  return [...groupBy(items, (item) => withoutIds(keyOf(item))).values()].filter(({ length }) => length > 1).flat();
}

function wordsOf(items: Item[]): Set<string> {
  return new Set(items.flatMap(({ fields }) => fields.flatMap(([, text]) => wordsIn(text))));
}
