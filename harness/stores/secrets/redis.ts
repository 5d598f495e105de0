// Which key or field each value of a Redis command or reply belongs to. Both are read as they are shown.
import type { NamedValue } from './named-value.ts';

/** The place of the value, in a command that sets a whole key. */
const VALUE_AT: Record<string, number> = { SET: 2, SETNX: 2, GETSET: 2, APPEND: 2, SETEX: 3, PSETEX: 3 };

interface Word {
  value: string;
  lead: string;
}

export function namedValuesInRedis(text: string): NamedValue[] {
  return commandsIn(text).flatMap((words) => {
    const [name = '', key = ''] = words.map(({ value }) => value);
    return words.flatMap((word, at): NamedValue[] => {
      const isWhole = VALUE_AT[name] === at || (name.startsWith('MSET') && at === 2);
      const names = isWhole ? [key] : at > 2 ? [words[at - 1]?.value ?? ''] : [];
      return [...partsOf(word.value), ...(at > 1 && word.value !== key ? [{ ...word, names, around: [key] }] : [])];
    });
  });
}

export function namedValuesInReply(command: string, reply: string): NamedValue[] {
  const commands = commandsIn(command).map((words) => words.map(({ value }) => value));
  const [[name = '', ...asked] = []] = commands;
  const isList = reply.startsWith('[') && !/^\[[{"]/.test(reply);
  const values = isList ? reply.split(/^\[+|\]*, \[*|\]+$/).filter(Boolean) : [reply];
  const isAskedFor = commands.length === 1 && /^(H?M?GET(DEL|EX|SET)?)$/.test(name);
  const fields = name.startsWith('H') ? asked.slice(1) : asked;
  return values.map((value, at) => ({
    value,
    // Any other list may be one of fields and values.
    names: isAskedFor ? fields.slice(at, at + 1) : values.slice(Math.max(0, at - 1), at),
    around: commands.flatMap((words) => words.slice(1, 10)),
    lead: at > 0 ? `${values[at - 1]}, ` : undefined,
  }));
}

/** A key such as `session:8f3a…` has a value in its name. */
function partsOf(key: string): NamedValue[] {
  const parts = key.split(/[:/{}]+/);
  return parts.slice(1).map((value, at) => ({ value, names: [], around: [parts[at] ?? ''] }));
}

/** A transaction has several. A word with a space is in quotes. */
function commandsIn(text: string): Word[][] {
  const commands: Word[][] = [[]];
  const isTransaction = text.startsWith('MULTI; ');
  for (const { 0: whole, 1: quoted, index } of text.matchAll(/'(.*?)';?(?= |$)|\S+/gs)) {
    const isLast = isTransaction && whole.endsWith(';');
    const start = quoted === undefined ? index : index + 1;
    const value = quoted ?? (isLast ? whole.slice(0, -1) : whole);
    commands.at(-1)?.push({ value: value.replace(/…$/, ''), lead: text.slice(Math.max(0, start - 20), start) });
    if (isLast) commands.push([]);
  }
  return commands;
}
