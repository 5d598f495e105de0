// Which column each value of a statement or a row belongs to. Both are read as they are shown, with values in place.
// A value belongs to the names in its own clause, as in `password = crypt('x', salt)`, or to the column at its place
// in a list, as in `(name, password) values ('a', 'x')`.
import type { NamedValue } from './named-value.ts';

const TOKEN =
  /(?<![\w$])e'((?:[^'\\]|''|\\[^])*)'?|'((?:[^']|'')*)'?|(\$\w*\$)([^]*?)(?:\3|$)|(?<![\w$])(\d+)(?![\w$])|"([^"]*)"|([\w$]+)|->>?|[(),;]/gi;
const ENDS_CLAUSE = /^(?:[,;]|and|or|where|set|on|when|from|select|values|returning|having|limit|join|union|order)$/i;
const DEEPEST = 20;

interface Clause {
  names: string[];
  values: NamedValue[];
  /** What is in each of its brackets. */
  groups: Clause[][];
  /** The word or mark before it. */
  opener: string;
}

export function namedValuesInSql(sql: string): NamedValue[] {
  const found: NamedValue[] = [];
  const visit = (clauses: Clause[], inherited: string[]): void => {
    nameByPlace(clauses);
    for (const { names: own, values, groups } of clauses) {
      // The argument of a call, as in `lower(token)`.
      const inner = groups.flatMap(([only, other]) => (only && !other && only.values.length === 0 ? only.names : []));
      const names = [...own, ...inner, ...inherited].slice(0, 20);
      for (const each of values) found.push({ ...each, names }, ...membersOf(each.value, names));
      for (const group of groups) visit(group, group[1]?.opener === 'select' ? [] : names);
    }
  };
  visit(clausesOf(sql), []);
  // With no list of columns, any of them may be a key.
  const isUnlisted = /\binto \S+ values/i.test(sql);
  return isUnlisted ? found.map((each) => (isUuid(each.value) ? each : { ...each, around: ['key'] })) : found;
}

/** Rows are shown as `name=value, name=value; …`, or as bare values where the driver has not asked for the names. */
export function namedValuesInRows(sql: string, rows: string): NamedValue[] {
  const cells = rows.split(/[,;] (?=[\w$? ]{1,63}=)/).map((cell) => /^([\w$? ]{1,63})=(.*?)…?$/s.exec(cell));
  if (cells[0])
    return cells.map((cell) => ({ names: [cell?.[1] ?? ''], value: cell?.[2] ?? '', lead: `${cell?.[1]}=` }));
  const clauses = clausesOf(sql);
  const from = clauses.findLastIndex(({ opener }) => opener === 'select' || opener === 'returning');
  const columns = listFrom(clauses, from).map(({ names }) => names);
  return rows
    .split('; ')
    .flatMap((row) =>
      row.split(', ').map((value, at) => ({ value, names: columns[at] ?? [], around: columns.flat() })),
    );
}

function clausesOf(sql: string): Clause[] {
  const clause = (opener: string): Clause => ({ names: [], values: [], groups: [], opener });
  const levels: Clause[][] = [[clause('')]];
  let previous = '';
  for (const match of sql.matchAll(TOKEN)) {
    const { 0: token, 1: escaped, 2: quoted, 4: dollars, 5: number, 6: quotedName, 7: word, index } = match;
    const level = levels.at(-1) as Clause[];
    const current = level.at(-1) as Clause;
    const written = escaped ?? quoted ?? dollars ?? number;
    // A field of JSON is named by a string.
    if (written !== undefined && previous.startsWith('->')) current.names.push(written);
    else if (written !== undefined) {
      const start = index + (match[3]?.length ?? token.indexOf("'") + 1);
      const value = written.replaceAll("''", "'").replace(/…$/, '');
      current.values.push({ value, names: [], lead: sql.slice(Math.max(0, start - 20), start) });
    } else if (token === '(' && levels.length < DEEPEST) {
      levels.push([clause('(')]);
      current.groups.push(levels.at(-1) as Clause[]);
    } else if (token === ')' && levels.length > 1) levels.pop();
    else if (ENDS_CLAUSE.test(token)) level.push(clause(token.toLowerCase()));
    else if (quotedName ?? word) current.names.push(quotedName ?? word ?? '');
    previous = token;
  }
  return levels[0] ?? [];
}

/** After a list of bare names, each list of as many items gets those names. */
function nameByPlace(clauses: Clause[]): void {
  let columns: string[][] = [];
  const name = (items: Clause[]): void => {
    if (items.length === columns.length)
      for (const [at, item] of items.entries()) item.names.push(...(columns[at] ?? []));
  };
  for (const [at, { opener, groups }] of clauses.entries()) {
    if (opener === 'select') name(listFrom(clauses, at));
    else if (opener !== 'values' && opener !== ',') columns = [];
    for (const group of groups) {
      const isBare = group.every((item) => item.names.length === 1 && item.values.length + item.groups.length === 0);
      if (isBare && columns.length === 0) columns = group.map(({ names }) => [...names]);
      else for (const items of [group, ...group.flatMap((item) => item.groups)]) name(items);
    }
  }
}

/** This clause, and those that commas join to it. */
function listFrom(clauses: Clause[], from: number): Clause[] {
  const end = clauses.findIndex(({ opener }, at) => at > from && opener !== ',');
  return from === -1 ? [] : clauses.slice(from, end === -1 ? undefined : end);
}

/** Those of an array, such as `{a,"b"}`. */
function membersOf(value: string, names: string[]): NamedValue[] {
  const members = /^\{[^:]*\}$/.test(value) ? (value.match(/[^{},"]+/g) ?? []) : [];
  return members.map((member) => ({ value: member, names }));
}

function isUuid(value: string): boolean {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value);
}
