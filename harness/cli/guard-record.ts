// What a result says of the network guard, and the notes that go with that.
import type { RunRecord } from '../result/result.ts';
import { latestGuard, reachedNotes } from '../subject/enclosure.ts';
import { MachineServers } from '../subject/machine-servers.ts';
import { explainRefusal, explainUnexpected, IN_COMMAND } from '../subject/refusal-words.ts';
import { runRefusals } from '../subject/refusals.ts';
import { withheldIn, withheldNote } from '../subject/withheld.ts';
import { isInside, stoppedBecause } from './enclosed.ts';
import { secrets, warn } from './secrets.ts';

const told = new Set<string>();

/** Brings the record up to date, and prints each note once. */
export function recordGuard(record: RunRecord): void {
  const kind = isInside ? MachineServers.around()?.survey.guard : latestGuard;
  if (!kind) return;
  const withheld = withheldIn(process.env);
  const { refused, unexpected } = runRefusals.soFar();
  const [first, ...others] = unexpected;
  const more = others.length > 0 ? `; the same goes for ${others.slice(0, 5).join(' and ')}` : '';
  record.guard = {
    kind,
    withheld,
    refused: refused.map((target) => secrets.hide(target)),
    unexpected: first && secrets.hide(`a call could not be tried: ${explainUnexpected(first, IN_COMMAND)}${more}`),
    stopped: stoppedBecause,
  };
  const notes = [...(withheld.length > 0 ? [withheldNote(withheld)] : []), ...refused.map(noteOn)];
  for (const note of [...notes, ...reachedNotes()].filter((each) => !told.has(each))) {
    told.add(note);
    warn(`note: ${note}`);
  }
}

function noteOn(target: string): string {
  return secrets.hide(
    runRefusals.isAllowed(target) ? `the network guard refused ${target}, as expected` : explainRefusal(target),
  );
}
