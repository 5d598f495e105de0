// Finds, reads and refills what holds rows in a database: tables, materialized views, and the pages of large objects.
import pg from 'pg';
import { checkItemCount, MOST_ITEMS } from '../data/item.ts';
import { USERS_SCHEMAS } from './catalog.ts';
import type { Query } from './client.ts';

const ROWS_AT_ONCE = 5000;
const PAGES = 'pg_catalog.pg_largeobject';
const OBJECTS = 'pg_catalog.pg_largeobject_metadata';
/** How the rows of these two are compared. Their bytes would be shown in hex, and an owner is no data. */
const AS_COMPARED: Record<string, string> = {
  [PAGES]: `json_build_object('loid', loid, 'pageno', pageno, 'data', encode(data, 'escape'))`,
  [OBJECTS]: `json_build_object('loid', oid)`,
};

const TABLES = `
select format('%I.%I', space.nspname, own.relname) as quoted, format('%I.%I', root_space.nspname, root.relname) as root,
  case when root_space.nspname = 'pg_catalog' then 'pg_largeobject'
    else concat(nullif(root_space.nspname, 'public') || '.', root.relname) end as name,
  own.relkind = 'm' as "isView", own.relispopulated as "isPopulated",
  (select coalesce(json_agg(json_build_array(quote_ident(attname), format_type(atttypid, atttypmod)) order by attnum), '[]')
    from pg_attribute where attrelid = own.oid and attnum > 0 and not attisdropped and attgenerated = '') as columns,
  (select sum(xmin::text::bigint) from pg_attribute where attrelid = own.oid) as version
from pg_class own join pg_namespace space on space.oid = own.relnamespace
  join pg_class root on root.oid = coalesce(pg_partition_root(own.oid), own.oid)
  join pg_namespace root_space on root_space.oid = root.relnamespace
where own.relkind in ('r', 'm')
  and (own.relnamespace in ${USERS_SCHEMAS} or own.oid in ('${PAGES}'::regclass, '${OBJECTS}'::regclass))
order by 1`;

/**
 * A row that is written has the id of a transaction that no older row has. The ids are hashed, since a plain sum stays
 * the same if one rises and another falls.
 */
const MARK = `concat(count(*), ' ', sum(hashint8extended(xmin::text::bigint, 0)))`;

export interface Table {
  /** By the server, with its schema. */
  quoted: string;
  /** The table that it is a partition of, or else itself. */
  root: string;
  /** The root's, unquoted, and with its schema unless that is `public`. */
  name: string;
  isView: boolean;
  isPopulated: boolean;
  /** Those that can be written. */
  columns: [quoted: string, type: string][];
  /** It moves with a change of the columns, which need not write any row. */
  version: string;
}

export interface MarkedTable extends Table {
  rowCount: number;
  /** Any change of its rows moves it. */
  mark: string;
}

/** All that it takes to put a table's rows back. */
export interface Copy extends Pick<Table, 'columns' | 'isPopulated'> {
  /** Each is a JSON list of the columns' texts. JSON alone would not tell a NULL from a JSON null. */
  values: string[];
}

export async function tablesOf(query: Query): Promise<MarkedTable[]> {
  const tables = (await query<Table>({ name: 'tables', text: TABLES })).rows;
  const marks = tables.map((table) => `(select ${MARK} from ${sourceOf(table)})`);
  const { rows } = await query<{ marks: string[] }>(`select array[${marks.join(', ')}]::text[] as marks`);
  return tables.map((table, at) => marked(table, rows[0]?.marks[at] ?? ''));
}

/** Each as JSON. A partition may have its columns in another order than its root. */
export function rowsOf(query: Query, table: Table): Promise<string[]> {
  return textsOf(query, table, AS_COMPARED[table.quoted] ?? `to_json((r.*)::${table.root})`);
}

export async function copyOf(query: Query, table: Table): Promise<Copy> {
  const { columns, isPopulated } = table;
  const texts = columns.map(([column]) => `r.${column}::text`);
  return { columns, isPopulated, values: await textsOf(query, table, `to_json(array[${texts.join(', ')}]::text[])`) };
}

/** Call in a transaction. With no copy, the table is emptied. It gives the table's new mark. */
export async function refill(query: Query, table: Table, copy: Copy | undefined): Promise<string> {
  const { quoted, isView } = table;
  const { columns = [], values = [], isPopulated = table.isPopulated } = copy ?? {};
  const declare = (facts: string): Promise<unknown> =>
    query(`update pg_class set ${facts} where oid = ${pg.escapeLiteral(quoted)}::regclass`);
  // A materialized view takes no writes, and REFRESH would not bring back rows that were stale. So it is a table meanwhile.
  if (isView) await declare(`relkind = 'r', relhasrules = false, relispopulated = true`);
  await query(`delete from only ${quoted}`);
  const names = columns.length > 0 ? `(${columns.map(([column]) => column).join(', ')})` : '';
  const casts = columns.map(([, type], at) => `(r ->> ${at})::${type}`);
  const text = `insert into ${quoted} ${names} overriding system value select ${casts.join(', ')} from jsonb_array_elements($1) r`;
  for (let at = 0; at < values.length; at += ROWS_AT_ONCE)
    await query({ text, values: [`[${values.slice(at, at + ROWS_AT_ONCE).join()}]`] });
  // A row that the subject has written meanwhile must still count as a change.
  const { rows } = await query<{ mark: string }>(
    `select ${MARK} as mark from only ${quoted} where xmin::text = txid_current()::text`,
  );
  if (isView) await declare(`relkind = 'm', relhasrules = true, relispopulated = ${isPopulated}`);
  return marked({ ...table, isPopulated }, rows[0]?.mark ?? '').mark;
}

function marked(table: Table, ofRows: string): MarkedTable {
  return { ...table, rowCount: Number.parseInt(ofRows), mark: `${ofRows} ${table.version} ${table.isPopulated}` };
}

async function textsOf(query: Query, table: Table, json: string): Promise<string[]> {
  if (!table.isPopulated) return [];
  const { rows } = await query<{ text: string }>(
    `select ${json}::text as text from only ${table.quoted} r limit ${MOST_ITEMS + 1}`,
  );
  checkItemCount(rows.length, 'rows');
  return rows.map(({ text }) => text);
}

/** A materialized view that has yet to be filled cannot be read. */
function sourceOf({ quoted, isPopulated }: Table): string {
  return isPopulated ? `only ${quoted}` : 'pg_class where false';
}
