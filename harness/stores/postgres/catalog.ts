// Which tables a statement can affect, from what the database says of its schema.
import type { Footprint } from '../relay/conversation.ts';
import { OF_THE_CLOCK, OUTSIDE, statementsIn, type Statement } from './statement.ts';

export const USERS_SCHEMAS = `(select oid from pg_namespace where nspname !~ '^pg_|^information_schema$')`;

/** A write to a `linked` table may reach others, by a trigger, or by a function in a default or a check. An `opaque` name may do anything. */
export const CATALOG_QUERY = `
select relname::text as name, case
    when relkind <> 'r' or relhasrules or relrowsecurity or relhassubclass
      or exists (select from pg_inherits where inhrelid = pg_class.oid) then 'opaque'
    when exists (select from pg_trigger where tgrelid = pg_class.oid and not tgisinternal)
      or exists (select from pg_depend own join pg_depend used using (classid, objid)
      where own.refobjid = pg_class.oid and own.refclassid = 'pg_class'::regclass
        and used.refclassid = 'pg_proc'::regclass) then 'linked' else 'plain' end as kind,
  case when relkind = 'v' then pg_get_viewdef(oid)
    else (select string_agg(pg_get_expr(adbin, adrelid), ' ') from pg_attrdef where adrelid = pg_class.oid) end as source,
  array(select parent.relname::text from pg_constraint join pg_class parent on parent.oid = confrelid
    where conrelid = pg_class.oid) as parents
  from pg_class where relkind in ('r', 'p', 'v', 'm', 'f', 'S') and relnamespace in ${USERS_SCHEMAS}
union all select proname::text, case prokind when 'p' then 'procedure' else 'function' end, prosrc, null
  from pg_proc where pronamespace in ${USERS_SCHEMAS}
union all select '', 'isolation', null, null from pg_db_role_setting where setconfig::text ~ 'isolation'
union all select '', 'isolation', null, null from pg_file_settings where name ~ 'isolation'`;

const ENDINGS = ['commit', 'rollback'];

export interface CatalogRow {
  name: string;
  kind: 'plain' | 'linked' | 'opaque' | 'function' | 'procedure' | 'isolation';
  source: string | null;
  /** The tables that its foreign keys refer to. */
  parents?: string[] | null;
}

export class Catalog {
  /** Set by a statement that may have changed the schema. */
  isStale = true;
  /** Above READ COMMITTED, a statement's result depends on commits to any table since its transaction began. */
  hasStrictIsolation = false;
  clockReader: string | undefined;
  /** The shapes of the settings that requests have been seen to make, as against a pool on a new connection. */
  readonly requestsSettings = new Set<string>();
  readonly #kinds = new Map<string, CatalogRow['kind']>();
  #functions = new Set<string>();
  #keys: { child: string; parent: string }[] = [];
  /** The procedures that end a transaction, or call one that does. */
  #committing = new Set<string>();

  learn(rows: CatalogRow[]): void {
    this.isStale = false;
    this.#kinds.clear();
    this.#functions = new Set(rows.filter(({ kind }) => kind === 'function').map(({ name }) => name));
    this.#keys = rows.flatMap(({ name: child, parents }) => (parents ?? []).map((parent) => ({ child, parent })));
    const procedures = rows.filter(({ kind }) => kind === 'procedure');
    const bodies = procedures.map(({ name, source }) => ({ name, words: wordsOfCode(source ?? '') }));
    this.#committing = new Set(ENDINGS);
    for (const word of this.#committing)
      for (const { name, words } of bodies) if (words.includes(word)) this.#committing.add(name);
    // Two schemas may have one name.
    for (const { name, kind } of rows)
      this.#kinds.set(name, (this.#kinds.get(name) ?? kind) === kind ? kind : 'opaque');
    this.hasStrictIsolation ||= this.#kinds.has('');
    this.clockReader = rows.find(({ source }) => OF_THE_CLOCK.test(source ?? ''))?.name;
  }

  notice(sql: string, statements: Statement[]): void {
    this.hasStrictIsolation ||= /serializable|repeatable.read/i.test(sql);
    this.isStale ||= statements.some(({ verb }) => /^(create|alter|drop|do)$/.test(verb));
  }

  callsFunction({ words }: Statement): boolean {
    return words.some((word) => this.#functions.has(word));
  }

  /** A function of the user's may write, though it is called by a `SELECT`. */
  isRead(statement: Statement): boolean {
    return statement.isRead && !this.callsFunction(statement);
  }

  /** Only a procedure or a `DO` block can end a transaction from within. */
  mayCommit({ verb, words }: Statement, sql: string): boolean {
    const code = verb === 'do' ? wordsOfCode(sql.replaceAll(/\$\w*\$/g, ' ')) : verb === 'call' ? words : [];
    return code.some((word) => this.#committing.has(word));
  }

  mayShow(statement: Statement, column: string): boolean {
    const { verb, words, hasStar, isFree, isEnding } = statement;
    if (isFree || isEnding) return false;
    if (!statement.isOnRows || this.callsFunction(statement)) return true;
    // A plain write shows only what it returns.
    const from = /^(insert|update|delete)$/.test(verb) && !words.includes('select') ? words.indexOf('returning') : 0;
    return from !== -1 && (hasStar || words.includes(column, from));
  }

  footprintOf(statements: Statement[]): Footprint | undefined {
    if (this.isStale) return undefined;
    const [reads, writes] = [new Set<string>(), new Set<string>()];
    let dependsOnAll = this.hasStrictIsolation;
    for (const statement of statements) {
      const { verb, words, tables: named, isRead, isOnRows } = statement;
      // It asks for the time, or takes an advisory lock.
      if (
        verb === 'select' &&
        named.length === 0 &&
        !this.callsFunction(statement) &&
        !words.some((word) => OUTSIDE.test(word))
      ) {
        dependsOnAll = true;
        continue;
      }
      // One that is named and not known was made since, perhaps by a function.
      const tables = new Set([...named, ...words.filter((word) => this.#kinds.has(word))]);
      // A change to a row may cascade to those that refer to it.
      if (!isRead && words.some((word) => /^(update|delete|merge)$/.test(word)))
        for (const table of tables) for (const { child, parent } of this.#keys) if (parent === table) tables.add(child);
      const isWithin = (table: string): boolean =>
        this.#kinds.get(table) === 'plain' || (isRead && this.#kinds.get(table) === 'linked');
      if (!isOnRows || tables.size === 0 || ![...tables].every(isWithin)) return undefined;
      for (const table of tables) (isRead ? reads : writes).add(table);
    }
    for (const { child, parent } of this.#keys) if (writes.has(child)) reads.add(parent);
    return { reads: [...reads], writes: [...writes], ...(dependsOnAll && { dependsOnAll }) };
  }
}

function wordsOfCode(code: string): string[] {
  return statementsIn(code).flatMap(({ words }) => words);
}
