// Saves, compares and restores the data of all the databases of a store. Only the tables that have changed are touched.
import { checkItemCount, itemsOf, parseJson, type Item } from '../data/item.ts';
import type { Saved } from '../servers/backend.ts';
import { changedItems } from '../servers/changes.ts';
import type { Client } from './client.ts';
import type { Database, Databases } from './databases.ts';
import { placesOf, rewindSequences, type Places } from './sequences.ts';
import { copyOf, refill, rowsOf, tablesOf, type Copy, type MarkedTable, type Table } from './table.ts';

/** Each restore leaves this many dead rows or more, which every later read would have to pass. */
const ROWS_WORTH_A_VACUUM = 500;

interface SavedTable {
  /** What its rows are compared as. */
  place: Pick<Item, 'group' | 'name'>;
  /** As it was when it last had the saved rows. */
  mark: string;
  rows: string[];
  copy: Copy;
}

interface SavedDatabase {
  tables: Map<string, SavedTable>;
  sequences: Places;
}

/** A table or a database that is made later is emptied by a restore. One that is dropped stays so. */
export async function saveTables(databases: Databases): Promise<Saved> {
  let rowCount = 0;
  const save = async (client: Client, database: Database): Promise<[string, SavedDatabase]> => {
    const tables = new Map<string, SavedTable>();
    for (const table of await tablesOf(client.query)) {
      checkItemCount((rowCount += table.rowCount), 'rows');
      const { mark, columns, isPopulated } = table;
      const [rows, copy] =
        table.rowCount > 0
          ? [await rowsOf(client.query, table), await copyOf(client.query, table)]
          : [[], { columns, isPopulated, values: [] }];
      tables.set(table.quoted, { place: placeOf(table, database), mark, rows, copy });
    }
    return [database.name, { tables, sequences: await placesOf(client) }];
  };
  let saved = new Map(await databases.each(save));
  const savedOf = ({ name }: Database): SavedDatabase => saved.get(name) ?? { tables: new Map(), sequences: new Map() };

  return {
    async changes() {
      const unseen = new Set([...saved.values()].flatMap(({ tables }) => [...tables.values()]));
      // The partitions of one table are compared together, since which of them holds a row is no data.
      const changed = new Map<string, { place: SavedTable['place']; before: string[][]; after: string[][] }>();
      const add = (place: SavedTable['place'], before: string[], after: string[]): void => {
        const entry = changed.get(place.group) ?? { place, before: [], after: [] };
        changed.set(place.group, entry);
        entry.before.push(before);
        entry.after.push(after);
      };
      await databases.each(async ({ query }, database) => {
        for (const table of await tablesOf(query)) {
          const was = savedOf(database).tables.get(table.quoted);
          if (was) unseen.delete(was);
          if (hasChanged(table, was)) add(placeOf(table, database), was?.rows ?? [], await rowsOf(query, table));
        }
      });
      for (const { place, rows } of unseen) add(place, rows, []);
      const changes: Item[][] = [];
      for (const { place, before, after } of changed.values())
        changes.push(await changedItems(before.flat(), after.flat(), (json) => itemsOf(place, parseJson(json))));
      return changes.flat();
    },
    has: (text) =>
      [...saved.values()].some(({ tables }) =>
        [...tables.values()].some(({ rows }) => rows.some((row) => row.includes(text))),
      ),
    async restore() {
      const restoring = async (client: Client, database: Database): Promise<[string, SavedDatabase]> => [
        database.name,
        await restore(client, savedOf(database)),
      ];
      saved = new Map(await databases.each(restoring));
    },
  };
}

/** Gives what is saved of the tables that are still there, with their new marks. */
async function restore(client: Client, { tables: saved, sequences }: SavedDatabase): Promise<SavedDatabase> {
  const present = await tablesOf(client.query);
  const changed = present.filter((table) => hasChanged(table, saved.get(table.quoted)));
  const marks = new Map<string, string>();
  if (changed.length > 0)
    await client.transaction(async (query) => {
      // As a replica, it fires no trigger and checks no foreign key.
      await query('set local session_replication_role = replica');
      for (const table of changed) marks.set(table.quoted, await refill(query, table, saved.get(table.quoted)?.copy));
    });
  await rewindSequences(client, sequences);
  for (const { quoted, rowCount } of changed)
    if (rowCount >= ROWS_WORTH_A_VACUUM) await client.query(`vacuum (skip_locked, truncate false) ${quoted}`);
  const tables = new Map<string, SavedTable>();
  for (const { quoted } of present) {
    const was = saved.get(quoted);
    if (was) tables.set(quoted, { ...was, mark: marks.get(quoted) ?? was.mark });
  }
  return { tables, sequences };
}

function hasChanged({ mark, rowCount }: MarkedTable, was: SavedTable | undefined): boolean {
  return was ? mark !== was.mark : rowCount > 0;
}

function placeOf({ name }: Table, database: Database): SavedTable['place'] {
  return database.isOwn
    ? { group: `table ${name}`, name }
    : { group: `table ${name} in ${database.name}`, name: `${database.name}.${name}` };
}
