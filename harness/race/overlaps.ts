// A command is no single moment. A statement reads, and only later commits; and a reply takes a while to arrive. So where
// two actions' commands conflict, one of them may also be left half done while the other goes on.
import type { Overlap } from '../stores/relay/conversation.ts';
import { conflict } from './reduction.ts';
import { steadyFootprintOf, type Waiting } from './store-steps.ts';

/** The other actions' commands that could go now too, and that touch the same data. */
export function rivalsOf(waiting: Waiting, ready: readonly Waiting[]): Waiting[] {
  const { store, owner, command, meaning } = waiting;
  if (command.isSent || meaning.mayBlock) return [];
  return ready.filter(
    (other) =>
      other.store === store &&
      other.owner !== owner &&
      !other.command.isSent &&
      !(meaning.isRead && other.meaning.isRead) &&
      conflict(steadyFootprintOf(meaning), steadyFootprintOf(other.meaning)),
  );
}

/** Two plain writes lock each row before they change it, and so end as they would one after the other. */
export function mayInterfere({ meaning: { overlap: a } }: Waiting, { meaning: { overlap: b } }: Waiting): boolean {
  const chooses = ({ tests }: Overlap, { sets }: Overlap): boolean => tests.some((column) => sets.includes(column));
  return a !== undefined && b !== undefined && (a.isCompound() || b.isCompound() || (chooses(a, b) && chooses(b, a)));
}
