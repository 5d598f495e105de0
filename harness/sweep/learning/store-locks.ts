// The transactions and locks that a subject's connections keep open, and that would make another connection wait.
import { shorten } from '../../../basics/text.ts';
import { realTime } from '../../../basics/time/real-time.ts';
import { MOMENT_MS, pause } from '../eventually.ts';
import type { Testbed } from '../testbed.ts';

/** A lock that is given back within this time was in use, as by a poll. */
const IN_USE_MS = 200;

export interface Unreleased {
  /** Each by the shape of its last command. */
  transactions: string[];
  locks: string[];
}

/** Call after a healthy request. A leader's lock, for one, is kept on purpose. */
export async function unreleasedAtRest(testbed: Testbed): Promise<Unreleased> {
  return { locks: await keptLocks(testbed), transactions: openTransactions(testbed) };
}

/** On the connections that the latest request has used. */
export function openTransactions({ stores }: Testbed): string[] {
  const lastHeard = new Map(stores.heard.map((heard) => [heard.command.link, heard]));
  return [...lastHeard]
    .filter(([link, { store }]) => store.relay.links.has(link) && link.conversation.isInTransaction)
    .map(([, { meaning }]) => shorten(meaning.shape, 120));
}

/** The locks, the `usual` aside, that are kept for all of `ms`. It ends early once no more than `most` are left. */
export async function keptLocks(
  testbed: Testbed,
  { usual = [] as string[], ms = IN_USE_MS, most = 0 } = {},
): Promise<string[]> {
  if (!testbed.stores.members.some(({ backend }) => 'locks' in backend)) return [];
  const read = async (): Promise<string[]> => {
    const reading = Promise.all(testbed.stores.members.map(async ({ backend }) => (await backend.locks?.()) ?? []));
    await testbed.waiter.until('the stores to list their locks', () => reading);
    return (await reading).flat();
  };
  const [giveUpAt, usualOnes] = [realTime.now() + ms, new Set(usual)];
  let kept = (await read()).filter((lock) => !usualOnes.has(lock));
  while (kept.length > most && realTime.now() < giveUpAt && !testbed.death()) {
    await pause(testbed, MOMENT_MS / 3);
    const now = new Set(await read());
    kept = kept.filter((lock) => now.has(lock));
  }
  return kept;
}
