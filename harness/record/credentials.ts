// Learns the credentials that calls carry, and takes their echoes out of a script.
// A log may lose whatever looks like one. A replay may not, so only values that were seen to be one are replaced.
import type { IncomingHttpHeaders } from 'node:http';
import { isRecord } from '../../basics/input/validate.ts';
import { hasPlaceholder, type Span } from '../../logs/hidden.ts';
import { keysIn } from '../../logs/key-forms.ts';
import { KnownValues } from '../../logs/known-values.ts';
import { isCredentialItself, isSecretSetting, secrecyOf } from '../../logs/secret-names.ts';
import { base64SpellingsOf, isNoWord, isPlain, looksLikeKey, spellingsOf } from '../../logs/secret-values.ts';
import { Secrets } from '../../logs/secrets.ts';
import { namedValuesIn } from './named-values.ts';
import { parseJson } from './readable.ts';
import { asText, joinedTexts, mapTexts } from './texts.ts';

/** Several for each credential that a script of the largest size could hold. */
const KEPT_SPELLINGS = 200_000;
const WHOLE = { onlyWhole: true };
/** A token that only says where a list goes on. Without it, every page would be the first. */
const CURSOR = /(page|pagin|next|continu|cursor|resum|sync)(e|g|ation|ption)?[-_]?(token|key)/i;
/** These name a credential only if the value looks like one. */
const VAGUE_NAME = /^(code|app_?id)$|(authentication|session|ticket)$/i;
const LOGIN_COOKIE = /sess|sid|auth|login|token|key|secret|jwt|[cx]srf/i;
/** Also the like of `YOUR_API_KEY`, in an answer that explains itself. */
const NO_VALUE = /^(true|false|null|[A-Z]+(_[A-Z]+)+|)$/;
/** Browsers cannot set a handshake's headers, so they pass a key as a subprotocol. */
const IN_SUBPROTOCOL = /(?:key|token|bearer|authorization)(?:[.-]|,\s*)([^\s,]{8,})/gi;

/** Of a header, a query's parameter or a field. */
export function isCredential(name: string, value: string): boolean {
  if (/(authorization|cookie|[-_]auth)$/i.test(name)) return true;
  if (VAGUE_NAME.test(name) && looksLikeKey(value)) return true;
  return isSecretSetting(name, value) && (secrecyOf(name) === 'certain' || !CURSOR.test(name));
}

function looksRandom(value: string): boolean {
  return value.length >= (isNoWord(value) ? 12 : 20);
}

export class Credentials {
  /** Each spelling of each value, with what takes its place. */
  readonly #known = new KnownValues(KEPT_SPELLINGS);
  /** Each name and value of a field that is hidden only there, being short or made of words. */
  readonly #inPlace = new Set<string>();
  #fresh: KnownValues | undefined;
  #count = 0;

  learnHeaders(headers: IncomingHttpHeaders = {}): void {
    const inHeaders = new Secrets();
    inHeaders.onLearn = (value) => this.#keep(value);
    for (const [name, given = ''] of Object.entries(headers)) {
      for (const value of [given].flat().map(String)) {
        if (name === 'cookie') value.split(';').forEach((pair) => this.#learnCookie(pair));
        else if (name === 'set-cookie') this.#learnCookie(value.split(';')[0] ?? '');
        else if (name === 'sec-websocket-protocol') this.#learnSubprotocols(value);
        else if (/^((content-)?location|referer)$/.test(name))
          this.learnQuery(new URLSearchParams(value.replace(/^[^?#]*./, '').replace('#', '&')));
        else if (isCredential(name, value) && !/^(idempotency|sec-websocket)-/.test(name))
          inHeaders.learn({ authorization: value });
        else this.learnFields(value);
        if (name.endsWith('authorization')) this.#learnUser(value);
      }
    }
  }

  learnQuery(query: URLSearchParams): void {
    for (const [name, value] of query) if (isCredential(name, value)) this.#keep(value);
  }

  /** From keys of a known form, and from fields such as a login's `refresh_token`. Never from prose. */
  learnFields(text: string): void {
    for (const { value } of keysIn(text)) this.#keep(unescaped(value));
    for (const { name, value, written } of namedValuesIn(text)) {
      if (!isCredential(name, value) && !isCredentialItself(name)) continue;
      const secrecy = secrecyOf(name);
      const isRandom = secrecy === 'certain' ? isNoWord(value) && !/^\d{4}-\d\d-|:\/\//.test(value) : false;
      const isToken = secrecy === 'token' && isNoWord(value) && value.length >= 16 && !isPlain(value);
      // A bare `key` or `signature` in JSON is as often that of a cache or of a message.
      const isKey = looksLikeKey(value) && (secrecy === 'certain' || secrecy === 'token' || !written?.startsWith('"'));
      if ((isRandom || isToken || isKey) && this.#keep(value)) continue;
      if (isCredentialItself(name) && !NO_VALUE.test(value)) this.#keepInPlace(name, value, written);
    }
  }

  /** Those that were learnt since the last time, if any, which what is written already may hold. */
  takeFresh(): ((text: string) => boolean) | undefined {
    const fresh = this.#fresh;
    this.#fresh = undefined;
    return fresh && ((text) => fresh.spansIn(text, WHOLE).length > 0);
  }

  /** Where they stand in this text. Each span's value is what takes its place. */
  foundIn(text: string): Span[] {
    return this.#known.spansIn(text, WHOLE);
  }

  /** A copy without them. Bytes keep their length, which a binary format may state. */
  hideIn<T>(given: T): T {
    for (const text of joinedTexts(given).values()) for (const { value } of keysIn(text)) this.#keep(unescaped(value));
    const inText = (text: string): string => replaced(text, this.foundIn(text), ({ value }) => value);
    const inBytes = (text: string): string =>
      replaced(text, this.foundIn(text), ({ start, end }) => 'x'.repeat(end - start));
    const data = mapTexts(
      given,
      (value, _, name) => {
        if (Buffer.isBuffer(value)) return Buffer.from(inBytes(asText(value)), 'latin1');
        const isInPlace = this.#inPlace.has(`${name} ${value}`);
        if (typeof value === 'number') return isInPlace || this.#known.get(String(value)) ? 0 : value;
        return isInPlace ? 'x'.repeat(value.length) : inText(value);
      },
      inText,
    );
    return withoutPieces(data, inBytes);
  }

  #learnSubprotocols(offer: string): void {
    const named = Array.from(offer.matchAll(IN_SUBPROTOCOL), ([, key = '']) => key);
    for (const key of [...named, ...offer.split(/\s*,\s*/).filter(looksLikeKey)]) this.#keep(key);
  }

  /** Some APIs take the key as the user name, beside any password. */
  #learnUser(authorization: string): void {
    const [user = ''] = Buffer.from(/^Basic\s+(\S+)/i.exec(authorization)?.[1] ?? '', 'base64')
      .toString()
      .split(':');
    if (looksRandom(user)) this.#keep(user);
  }

  /** A cookie may as well hold a language or a region, which an answer is free to name. */
  #learnCookie(pair: string): void {
    const [, name = '', value = ''] = /^\s*([^=]*)="?(.*?)"?\s*$/s.exec(pair) ?? [];
    if (LOGIN_COOKIE.test(name) || (looksRandom(value) && !/^[\w+-]+\/[a-z_/]+$/i.test(value))) this.#keep(value);
  }

  /** Says whether it is long enough to be replaced wherever it stands. */
  #keep(value: string): boolean {
    if (hasPlaceholder(value) || value.length < (isNoWord(value) ? 6 : 8)) return false;
    // Tags count up, so that recording the same calls again gives the same file.
    const placeholder = this.#known.get(value) ?? placeholderOf(++this.#count, value.length);
    // A body is searched as bytes too.
    for (const spelling of [...spellingsOf(value), Buffer.from(value).toString('latin1')])
      if (spelling.length >= 6) this.#keepSpelling(spelling, placeholder);
    // As in gRPC's binary metadata, or an error's details.
    for (const spelling of value.length >= 12 ? base64SpellingsOf(value) : [])
      this.#keepSpelling(spelling, Buffer.alloc((spelling.length / 4) * 3, 'x').toString('base64'));
    return true;
  }

  #keepInPlace(name: string, value: string, written: string | undefined): void {
    if (hasPlaceholder(value) || /^x+$/.test(value)) return;
    if (this.#inPlace.size < KEPT_SPELLINGS) this.#inPlace.add(`${name} ${value}`);
    const spelling = spellingsOf(value).find((each) => written?.includes(each));
    if (!written || !spelling) return;
    const at = written.lastIndexOf(spelling);
    // A number stays a number.
    const filler = (written.startsWith('"') && !written.endsWith('"') ? '1' : 'x').repeat(spelling.length);
    let pair = [written, written.slice(0, at) + filler + written.slice(at + spelling.length)];
    for (let depth = 0; depth < 3; depth++, pair = pair.map((text) => JSON.stringify(text).slice(1, -1)))
      this.#keepSpelling(pair[0] ?? '', pair[1] ?? '');
  }

  #keepSpelling(spelling: string, placeholder: string): void {
    const known = { text: spelling, value: placeholder };
    if (this.#known.get(spelling) === undefined) (this.#fresh ??= new KnownValues(KEPT_SPELLINGS)).add(known);
    this.#known.add(known);
  }
}

/** Of a span that begins inside another, only the rest is left to replace. */
function replaced(text: string, spans: Span[], fill: (span: Span) => string): string {
  let [result, copiedTo] = ['', 0];
  for (const span of spans) {
    const rest = span.start < copiedTo ? 'x'.repeat(Math.max(0, span.end - copiedTo)) : fill(span);
    [result, copiedTo] = [result + text.slice(copiedTo, span.start) + rest, Math.max(copiedTo, span.end)];
  }
  return result + text.slice(copiedTo);
}

/** It is no longer than the value, so that a script at its size limit stays within it. */
function placeholderOf(tag: number, room: number): string {
  return room < `[hidden-${tag}]`.length ? String(tag).padStart(room, 'x') : `[hidden-${tag}]`;
}

/** A credential may come in pieces, one in each message. They keep their lengths. */
function withoutPieces<T>(data: T, blank: (text: string) => string): T {
  const rests = new Map([...joinedTexts(data)].map(([place, text]) => [place, blank(text)]));
  return mapTexts(data, (value, place) => {
    if (typeof value === 'number') return value;
    const rest = rests.get(place) ?? '';
    rests.set(place, rest.slice(value.length));
    const own = rest.slice(0, value.length);
    return typeof value === 'string' ? own : Buffer.from(own, 'latin1');
  });
}

/** A key that was found in JSON, such as a private key with its line ends. */
function unescaped(value: string): string {
  return value.includes('\\') ? ((parseJson(`"${value}"`) as string | undefined) ?? value) : value;
}

/** Every key and value in the data, to be searched. */
export function textIn(data: unknown): string {
  if (Buffer.isBuffer(data)) return data.toString('latin1');
  if (Array.isArray(data)) return data.map(textIn).join('\n');
  return isRecord(data) ? Object.entries(data).map(textIn).join('\n') : String(data);
}
