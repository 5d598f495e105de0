// Finds the values that have a name in a body: in JSON, in JSON inside its strings, in XML, and in forms and URLs.
// It reads text and parses nothing, since a body may be a stream of events, or be cut short.
import { parseJson } from './readable.ts';

const DEEPEST = 4;
/** A string, with the colon that makes it a name, or a bracket or a long number. */
const JSON_TOKEN = /"([^"\\\n]*(?:\\.[^"\\\n]*)*)(?:"(\s{0,20}:)?|\\?$)|[[\]{}]|\d{4,}/gm;
const ELEMENT =
  /<(?:[\w.-]{1,40}:)?([\w.-]{3,80})(?: [^<>]{0,200})?>\s*(?:<!\[CDATA\[([^\]]{1,8192})\]\]>|([^<>]{1,8192})(?=<\/))/g;
const ATTRIBUTE = /\s([\w.-]{3,80})=(?:"([^"<>]{1,4096})"|'([^'<>]{1,4096})')/g;
/** In a form or a URL, which may stand in JSON or HTML. */
const PAIR = /(?:^|[?&#;]|\\u0026)([\w.-]{3,40})=((?:[^\s&"'<>\\#;,]|\\\/){1,4096})/gm;
const LOGIN = /:\\?\/\\?\/[^\s/:@"'\\]{0,200}:([^\s/"\\]{1,500})@/g;

export interface NamedValue {
  name: string;
  value: string;
  /** The name and the value as they are written, for a value that cannot be replaced wherever it stands. */
  written?: string;
}

export function namedValuesIn(text: string, depth = 0): NamedValue[] {
  const found: NamedValue[] = [];
  const add = (name: string, value: string, written?: string): void => void found.push({ name, value, written });
  for (const [written, name = '', value = ''] of text.matchAll(PAIR)) add(name, value, written);
  for (const [written, password = ''] of text.matchAll(LOGIN)) add('password', password, written);
  if (text.includes('<')) {
    for (const [written, name = '', data, plain = ''] of text.matchAll(ELEMENT))
      add(name, data ?? plain.trim(), written);
    for (const [written, name = '', double, single = ''] of text.matchAll(ATTRIBUTE))
      add(name, double ?? single, written);
  }
  /** For each open bracket, the name of what it holds. */
  const around: { name: string; isList: boolean }[] = [];
  let [name, namedAt] = ['', 0];
  for (const { 0: token, 1: string, 2: colon, index } of text.matchAll(JSON_TOKEN)) {
    const outer = around.at(-1);
    // As in `"api_keys": [ … ]` and `"client_secret": { "value": … }`.
    const own = outer && (outer.isList || name === 'value') ? outer.name : name;
    if (token === '[' || token === '{') around.push({ name: own, isList: token === '[' });
    else if (token === ']' || token === '}') around.pop();
    else if (colon) [name, namedAt] = [string ?? '', index];
    else {
      const value = string?.includes('\\') ? ((parseJson(`"${string}"`) as string | undefined) ?? string) : string;
      const inner = value && depth < DEEPEST && /^\s*[[{<]/.test(value) ? namedValuesIn(value, depth + 1) : [];
      for (const each of inner) found.push(each);
      const end = index + token.length;
      if (inner.length === 0) add(own, value ?? token, end - namedAt < 200 ? text.slice(namedAt, end) : undefined);
      if (!outer?.isList) name = '';
    }
  }
  return found;
}
