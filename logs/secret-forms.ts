// Finds credentials in text by how they are written: under a telling name, after `Bearer`, inside a URL, or as a key.
import { PLACEHOLDER, type Span } from './hidden.ts';
import { keysIn } from './key-forms.ts';
import { isSecretSetting, secrecyOf } from './secret-names.ts';
import { isNoWord } from './secret-values.ts';

/** Most text has none of these, and is spared the searches below. */
export const HINT = /auth|cookie|key|token|secret|pass|pwd|credential|bearer|sig|jwt|@/i;

const HEADERS = String.raw`(?:proxy-)?authorization|(?:set-)?cookie|api-key|x-(?:\w{1,20}-){0,3}(?:token|secret)`;
const HEADER_VALUE = new RegExp(
  // The name, as in a header line, JSON, escaped JSON, a Map, a list of raw headers, or a pair of name and value.
  String.raw`((?:${HEADERS})(?:\\*["']\s*(?:,\s*\\*["']?value\\*["']?\s*:|=>|[:=,](?!\s*\\*["']?value\b))|[ \t]*[:=])\s*)(?!\s|${PLACEHOLDER.source}(?![^\s"',;\\}\]]))` +
    // The value: quoted, a list, a flat object, or else the rest of the line.
    String.raw`(?:(\\*["'\x60])(?:(?!\2)(?:\\\2|[^\n]))*|\[[^\]]*\]?|\{[^{}\n]*\}(?=[,}])|(?:(?!'(?:\s|$))[^\n])+)`,
  'gi',
);
/** Of a header's value in a replay command. */
const HIDDEN_PART = new RegExp(
  String.raw`(?:(?:Bearer|Basic|Token) |[\w.-]{1,80}=)?${PLACEHOLDER.source}(?:; )?`,
  'gi',
);
const BEARER = /\b(Bearer\s+)(?=[a-z]*[^a-z\s])[\w.~+/=-]{8,}/gi;
/** A password after the user's name, or a long name alone, which is a token. */
const IN_URL =
  /(:\/\/[^\s/:@"'\\]{0,200}:)(?!\d+[,;?#])([^\s/"\\]{1,500}|(?!\d+\/)[^\s"\\@]{1,500})(?=@)|(:\/\/)([\w.~%-]{16,500})(?=@)/g;
/** A name, and what joins it to a value: in a query, a form, JSON, a logged object, or a shell command. */
const NAME = /(?<![\w.-])([\w.-]{2,80})(\\{0,8}["']?[ \t]?(?:=>|[:=](?![=:/]))[ \t]*|(?<=--[\w-]{3,80}) +(?!-))/g;
const QUOTED = /(\\{0,8}["'`])((?:(?!\1)(?:\\\1|[^\n]))*)/y;
/** It ends before the next pair, and leaves out the punctuation that follows it. */
const BARE = /(?![,;{}[\]()<>])(?:(?![,;][\w ]{2,40}=)[^\s&"'`\\])*[^\s&"'`\\,;)}\]]/y;
const ELEMENT = /<(?:[\w.-]{1,40}:)?([\w.-]{3,80})(?: [^<>]{0,200})?>([^<>]{1,4096})<\//g;

/** `isWhole` is false for a header's value, which may hold several secrets, or the rest of a line. */
export type Found = Span & { isWhole?: false };

/** `isDeclared` tells the names that the user has listed as secret, if there are any. */
export function findByForm(text: string, isDeclared?: (name: string) => boolean): Found[] {
  const found: Found[] = keysIn(text);
  if (!isDeclared && !HINT.test(text)) return found;
  const add = (start: number, { length }: string, more?: Partial<Found>): void => {
    const value = text.slice(start, start + length);
    if (value.replaceAll(PLACEHOLDER, '') !== '') found.push({ start, end: start + length, value, ...more });
  };
  for (const { 1: user, 2: password, 3: slashes = '', 4: token = '', index } of text.matchAll(IN_URL))
    add(index + (user ?? slashes).length, password ?? token);
  for (const { 0: whole, 1: lead = '', index } of text.matchAll(BEARER))
    add(index + lead.length, whole.slice(lead.length));
  for (const { 0: whole, 1: name = '', 2: quote = '', index } of text.matchAll(HEADER_VALUE)) {
    const value = whole.slice(name.length + quote.length);
    if (value.replaceAll(HIDDEN_PART, '') === '') continue;
    add(index + whole.length - value.length, value, { value: withoutScheme(value), isWhole: false });
  }
  for (const { 0: whole, 1: name = '', 2: value = '', index } of text.matchAll(ELEMENT))
    if (isDeclared?.(name) || (secrecyOf(name) !== 'key' && isCredential(name, value, IN_ELEMENT)))
      add(index + whole.length - value.length - '</'.length, value);
  let readTo = 0;
  for (const { 0: lead, 1: name = '', 2: joint = '', index } of text.matchAll(NAME)) {
    if (index < readTo) continue;
    const isSetting = joint === '=' && (/[?&]/.test(text[index - 1] ?? '') || /^--|^[A-Z\d_]+$/.test(name));
    const secrecy = isDeclared?.(name) ? 'declared' : HINT.test(name) && secrecyOf(name);
    if (!secrecy || (secrecy === 'key' && !isSetting)) continue;
    const start = (QUOTED.lastIndex = BARE.lastIndex = index + lead.length);
    const [whole = '', quote = '', value = whole] = QUOTED.exec(text) ?? BARE.exec(text) ?? [];
    const end = start + whole.length;
    if (!quote && text.slice(start, start + 100).search(HIDDEN_PART) === 0) continue;
    const place = { isSetting, joint, isQuoted: quote !== '', endsLine: (text[end] ?? '\n') === '\n' };
    if (secrecy !== 'declared' && !isCredential(name, value, place)) continue;
    add(start + quote.length, value);
    readTo = end;
  }
  return found;
}

/** `Bearer abc` and `abc` are one secret, and get one tag. */
export function withoutScheme(value: string): string {
  return value.replace(/^[A-Za-z][\w-]{1,19} +(?=\S+$)/, '');
}

interface Place {
  /** It is a query's parameter, a flag or a variable. */
  isSetting: boolean;
  joint: string;
  isQuoted: boolean;
  endsLine: boolean;
}

const IN_ELEMENT: Place = { isSetting: false, joint: '>', isQuoted: true, endsLine: false };

function isCredential(name: string, value: string, { isSetting, joint, isQuoted, endsLine }: Place): boolean {
  if (!isSecretSetting(name, value)) return false;
  if (isSetting) return true;
  if (secrecyOf(name) === 'token' && !name.startsWith('--')) return value.length >= 12 && isNoWord(value);
  // Otherwise it may be prose or code: "wrong password: try again".
  return isQuoted || joint === '=' || isNoWord(value) || /^\d{4,}$/.test(value) || (endsLine && !/[.(]/.test(value));
}
