// What a result says of the network guard, and the notes that go with that.
import type { RunRecord } from '../result/result.ts';
import { latestGuard, reachedNotes } from '../subject/enclosure.ts';
import { MachineServers } from '../subject/machine-servers.ts';
import { explainRefusal, refusedInRun } from '../subject/refusals.ts';
import { withheldIn, withheldNote } from '../subject/withheld.ts';
import { isInside, stoppedBecause } from './enclosed.ts';
import { secrets, warn } from './secrets.ts';

const told = new Set<string>();

/** Brings the record up to date, and prints each note once. */
export function recordGuard(record: RunRecord): void {
  const kind = isInside ? MachineServers.around()?.survey.guard : latestGuard;
  if (!kind) return;
  const [withheld, refused] = [withheldIn(process.env), [...refusedInRun].map((target) => secrets.hide(target))];
  record.guard = { kind, withheld, refused, stopped: stoppedBecause };
  const notes = [...(withheld.length > 0 ? [withheldNote(withheld)] : []), ...refused.map(explainRefusal)];
  for (const note of [...notes, ...reachedNotes()].filter((each) => !told.has(each))) {
    told.add(note);
    warn(`note: ${note}`);
  }
}
