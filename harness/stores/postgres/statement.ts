// Reads as much of SQL as the relay needs. Where it is unsure, a statement is a moment and may affect any other.
import { shorten } from '../../../basics/text.ts';
import { LONGEST_TEXT, shapeOf } from '../relay/conversation.ts';

/** A line's comment, a parameter, what opens a comment, string or name, a word or number, and any other character. */
const TOKEN =
  /--[^\n\r]*|\$\d+|\/\*|\$(?:[a-z_\x80-\uffff][\w\x80-\uffff]*)?\$|e'|[\w\x80-\uffff][\w$\x80-\uffff]*|\S/gi;
const WORD = /^[a-z_\x80-\uffff][^']*$/i;
const LONGEST_NAME_BYTES = 63;
const FREE =
  /^(begin|start|set(?! constraints)|show|reset|discard|deallocate|listen|unlisten|notify|savepoint|release|prepare(?! transaction$)) /;
/** These settings decide whose rows the next statement reaches. A name with a dot is the service's own. */
const TELLING = /^(re)?set (session |local )?(search_path|schema|role|(session )?authorization|time|timezone|\S+ \.) /;
const ENDING = /^(commit|end|rollback|abort)$/;
/** What may stand before a bracket in a driver's own query: keywords, types, and functions that touch no data. */
const HARMLESS_CALL = new RegExp(
  `^(${[
    'select|as|from|join|on|where|and|or|not|in|any|all|exists|case|when|then|else|by|union|using|array|values|distinct',
    'cast|varchar|char|numeric|coalesce|nullif|count|min|max|lower|upper|unnest|(array|string|jsonb?)_agg|format_type',
    'version|current_(schemas?|database|setting)|set_config|to_reg(type|class)|(obj|col)_description',
    'pg_(backend_pid|is_in_recovery|notify|get_[a-z_]+|[a-z]+_is_visible)',
  ].join('|')})$`,
);
const CATALOG =
  /^(pg_(type|namespace|class|attribute|attrdef|range|enum|settings|extension|proc|index|constraint|collation|description|database)$|(pg_catalog|information_schema)\.(?!pg_(locks|stat|largeobject|sequences)))/;
const WRITING = /^(insert|update|delete|merge|share|into|nextval|setval|lo_\w+|lowrite|pg_\w*advisory\w*)$/;
/** The server's own ways to what lies outside the tables that are named. */
export const OUTSIDE = /^(lo_\w+|loread|lowrite|\w+_to_xml\w*|ts_stat)$/;
/** These reach no rows, but something else that statements share, such as a lock or a sequence. */
const SHARED = /^(pg_(?!catalog$)\w+|setval)$/;
const AFTER_TABLES =
  /^(where|group|having|window|order|limit|offset|for|union|intersect|except|returning|set|select|values)$/;
const DATA_VERB = /^(select|insert|update|delete|merge|with|values|table)$/;
export const OF_THE_CLOCK =
  /\b(now|current_(timestamp|date|time)|localtime(stamp)?|(clock|statement|transaction)_timestamp)\b/i;

export interface Statement {
  verb: string;
  /** Its keywords and names: in lower case, unless they were quoted. */
  words: string[];
  /** The first table that it names. */
  table: string | undefined;
  /** All that it takes rows from or puts them in, but for its own subqueries and functions. */
  tables: string[];
  /** It sets the connection up, or asks about the server, as drivers do. */
  isFree: boolean;
  /** It changes a setting that decides what later statements on its connection do. */
  isSetting: boolean;
  /** It may return columns that it does not name. */
  hasStar: boolean;
  isRead: boolean;
  /** It reads or writes rows, and the tables that it names say which. */
  isOnRows: boolean;
  /** It begins a transaction, or ends one. */
  isBeginning: boolean;
  isEnding: boolean;
}

/** Each token, and where it starts. A comment, a string or a quoted name is one. */
function* tokensIn(sql: string): Generator<[string, number]> {
  const pattern = new RegExp(TOKEN);
  for (let match; (match = pattern.exec(sql));) {
    pattern.lastIndex = endOf(match[0], sql, pattern.lastIndex);
    yield [sql.slice(match.index, pattern.lastIndex), match.index];
  }
}

/** One pattern for these could not count nested comments, and would run out of stack on a long string. */
function endOf(opening: string, sql: string, from: number): number {
  if (/^\$.*\$$/.test(opening)) {
    const at = sql.indexOf(opening, from);
    return at === -1 ? sql.length : at + opening.length;
  }
  if (!/^(\/\*|e?'|")$/i.test(opening)) return from;
  const marks = opening === '/*' ? /\/\*|\*\//g : opening === '"' ? /""?/g : opening === "'" ? /''?/g : /\\[^]|''?/g;
  marks.lastIndex = from;
  for (let depth = 1, mark; (mark = marks.exec(sql)?.[0]);) {
    if (mark === '/*') depth++;
    else if ((mark === '*/' || mark.length === 1) && --depth === 0) return marks.lastIndex;
  }
  return sql.length;
}

/** A quoted name may be spelt like a keyword. */
interface Token {
  text: string;
  kind: 'word' | 'quoted' | 'mark';
}

export function statementsIn(sql: string): Statement[] {
  const all: Token[][] = [[]];
  const add = (kind: Token['kind'], text: string): unknown =>
    all.at(-1)?.push({ kind, text: text.length < 16 ? text : asStored(text) });
  for (const [token] of tokensIn(sql)) {
    if (token === ';') all.push([]);
    else if (token.startsWith('"')) add('quoted', token.slice(1, -1).replaceAll('""', '"'));
    // The server folds only these letters.
    else if (WORD.test(token))
      add(
        'word',
        token.replaceAll(/[A-Z]+/g, (letters) => letters.toLowerCase()),
      );
    else if (!/^(--|\/\*)/.test(token)) add('mark', token.length === 1 ? token : '?');
  }
  return all.filter(({ length }) => length > 0).map(statementOf);
}

export function withoutLastStatement(sql: string): string {
  let [end, latest] = [0, 0];
  for (const [token, at] of tokensIn(sql)) {
    if (token === ';') latest = at;
    else if (!/^(--|\/\*)/.test(token)) end = latest;
  }
  return sql.slice(0, end);
}

function asStored(name: string): string {
  return Buffer.from(name)
    .toString('utf8', 0, LONGEST_NAME_BYTES)
    .replace(/\uFFFD$/, '');
}

function statementOf(tokens: Token[]): Statement {
  const words = tokens.filter(({ kind }) => kind !== 'mark').map(({ text }) => text);
  const [verb = '', second] = words;
  const { sources, tables } = sourcesIn(tokens);
  const isRead = /^(select|with|values|table|fetch)$/.test(verb) && !words.some((word) => WRITING.test(word));
  const isHarmless = ({ kind, text }: Token, at: number): boolean =>
    kind === 'mark' ||
    tokens[at + 1]?.text !== '(' ||
    (HARMLESS_CALL.test(text) && (tokens[at - 1]?.text !== '.' || tokens[at - 2]?.text === 'pg_catalog'));
  const isAboutServer =
    isRead &&
    verb !== 'fetch' &&
    tables.every((name) => CATALOG.test(name)) &&
    tokens.every(isHarmless) &&
    !OF_THE_CLOCK.test(words.join());
  return {
    verb,
    words,
    table: sources[0],
    tables,
    isFree: FREE.test(`${verb} ${tokens[1]?.text ?? ''}`) || isAboutServer,
    isSetting:
      (isAboutServer && words.includes('set_config')) ||
      TELLING.test(
        `${tokens
          .slice(0, 5)
          .map(({ text }) => text)
          .join(' ')} `,
      ),
    hasStar: tokens.some(
      ({ text }, at) =>
        (text === '*' && /^(select|returning|distinct|[,.)])$/.test(tokens[at - 1]?.text ?? '')) ||
        /^(table|(row_)?to_jsonb?|jsonb?_agg)$/.test(text),
    ),
    isRead,
    isOnRows: DATA_VERB.test(verb) && !words.some((word) => OUTSIDE.test(word) || SHARED.test(word)),
    isBeginning: verb === 'begin' || verb === 'start',
    isEnding: ENDING.test(verb) && !words.includes('to') && second !== 'prepared',
  };
}

/** `sources` has functions and named subqueries too. Only the server's own schemas stay in a name. */
function sourcesIn(tokens: Token[]): { sources: string[]; tables: string[] } {
  const textAt = (at: number): string => tokens[at]?.text ?? '';
  const [sources, tables, subqueries] = [[] as string[], [] as string[], new Set<string>()];
  /** For each open bracket. Outside a query, `from` is part of a call, as in `extract(day from at)`. */
  const levels: { isQuery: boolean; isInList: boolean; defining?: string }[] = [{ isQuery: true, isInList: false }];
  let opener: string | undefined;
  for (const [at, { kind, text }] of tokens.entries()) {
    const level = levels.at(-1) ?? { isQuery: true, isInList: false };
    const keyword = kind === 'quoted' || textAt(at - 1) === '.' ? '' : text;
    if (keyword === '(') {
      levels.push({ isQuery: opener !== undefined, isInList: opener !== undefined });
      if (textAt(at - 1) === 'as') level.defining = textAt(at - 2);
    } else if (keyword === ')') {
      levels.pop();
      // Inside itself, a subquery's name is still that of a table.
      const { defining } = levels.at(-1) ?? {};
      if (defining) subqueries.add(defining);
    } else if (/^(only|lateral)$/.test(keyword)) continue;
    else if (
      /^(into|join|table)$/.test(keyword) ||
      (keyword === 'copy' && at === 0) ||
      (keyword === 'from' && level.isQuery && textAt(at - 1) !== 'distinct' && textAt(at + 1) !== 'stdin') ||
      (keyword === 'update' && /^[()]?$/.test(textAt(at - 1))) ||
      (keyword === ',' && level.isInList)
    ) {
      opener = keyword;
      level.isQuery = true;
      level.isInList ||= keyword === 'from';
    } else if (AFTER_TABLES.test(keyword) || /^(with|delete)$/.test(keyword)) {
      opener = undefined;
      level.isInList = false;
      level.isQuery ||= /^(select|delete)$/.test(keyword);
    } else if (opener && kind !== 'mark' && textAt(at + 1) !== '.') {
      const schema = textAt(at - 1) === '.' ? textAt(at - 2) : '';
      const name = /^(pg_catalog|information_schema)$/.test(schema) ? `${schema}.${text}` : text;
      const isCall = textAt(at + 1) === '(' && opener !== 'into' && opener !== 'copy';
      sources.push(name);
      if (!isCall && (schema || !subqueries.has(name))) tables.push(name);
      opener = undefined;
    }
  }
  return { sources, tables };
}

/** On one line, with each value in the place of its parameter. */
export function describeSql(sql: string, values: string[]): { text: string; shape: string } {
  const start = sql.slice(0, 4 * LONGEST_TEXT);
  const tokens = [...tokensIn(start)];
  const written = (write: (token: string) => string): string => {
    let [text, end] = ['', 0];
    for (const [token, at] of tokens) {
      text += start.slice(end, at) + (/^(--|\/\*)/.test(token) ? '' : write(token));
      end = at + token.length;
    }
    return shorten(text.replaceAll(/\s+/g, ' ').trim(), LONGEST_TEXT);
  };
  return {
    text: written((token) => (/^\$\d+$/.test(token) && values[Number(token.slice(1)) - 1]) || token),
    shape: shapeOf(written((token) => (/^(e?'|\$\d)/i.test(token) ? '?' : token))),
  };
}
