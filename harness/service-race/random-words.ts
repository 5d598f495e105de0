// Which random words a request may have taken from what it read. A stale read would then leave no trace that is compared.
import { FEW, wordsByPlace, type Write } from '../stores/data/writes.ts';
import type { Run } from './one-run.ts';
import type { Runner } from './runner.ts';

/** As `INV0042A9F3C2` has. Nothing marks where its random part begins, and a count of rows reads no column. */
export const MAY_HAVE_COUNT = /^[a-z\d]{8,19}$/i;

/** `byRun` has the writes of each of `runs`, in which the actors went one at a time. */
export function testOfRandomWords(runner: Runner, runs: Run[], byRun: Write[][]): (write: Write) => boolean {
  const ofSetup = runs.flatMap(({ turns }) => wordsByPlace(turns[0]?.changes ?? []));
  const wasThere = (id: string): boolean => runner.isSeeded(id) || ofSetup.some(({ words }) => words.has(id));
  // It was there before, and yet differs from run to run. Two picks among many seldom meet by chance.
  const isPick = (id: string): boolean =>
    !byRun.every((own) => own.some(({ ids }) => ids.includes(id))) &&
    (runner.isSeeded(id) || ofSetup.some(({ words, values }) => values > FEW && words.has(id)));
  // It may have been worked out from an old one, as the next hash of a chain is.
  const isNew = (write: Write): boolean => write.ids.length === 0 || !(isRowId(write) || write.ids.every(wasThere));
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
