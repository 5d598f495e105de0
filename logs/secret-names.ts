// Which names hold a credential. They are read word by word, so that `max_tokens` and `TOKEN_URL` do not.
import { isNoWord } from './secret-values.ts';

/** For the names of headers, where a false match costs little. */
export const SECRET_NAME = /authorization|cookie|api[-_]?key|token|secret|passw(?:or)?d/i;

const KEY_KINDS = 'api|access|account|secret|private|signing|encryption|license|master|subscription|auth|app|client';
const TOKEN_KINDS = 'api|access|refresh|id|auth|bearer|session|security|private|csrf|xsrf|bot';
const CREDENTIAL =
  String.raw`(?:passw(?:or)?ds?|passphrase|secrets?|\w (?:pass|pwd)|\b(?:credentials?|authorization|cookie|requirepass)` +
  String.raw`|\b(?:${KEY_KINDS}) ?keys?|\b(?:${TOKEN_KINDS}) ?tokens?)`;
const CERTAIN = new RegExp(String.raw`${CREDENTIAL}\b`);
const ENDS_CERTAIN = new RegExp(String.raw`(?:${CREDENTIAL}|^(?:pass|pwd|pin|otp))$`);
/** A name that says something about a credential, or that counts a model's tokens. */
const ABOUT_ONE = new RegExp(
  String.raw`\b(?:file|path|dir|url|uri|endpoint|host|port|name|id|type|mode|method|header|prefix|ttl|ms|seconds|expiry` +
    String.raw`|timeout|length|size|count|limit|budget|enabled|required|policy|store|provider|helper|stdin|rate)$` +
    String.raw`|^(?:no|use|has|is|with|require|ask|skip|allow)\b|\b(?:eos|bos|pad|stop|max|min|first|last|per|second) (?:token|pass)$`,
);

/** `token` and `key` are not certain: they also name a word of a model's answer, or an entry of a cache. */
export function secrecyOf(name: string): 'certain' | 'token' | 'key' | undefined {
  const words = wordsOf(name);
  if (ABOUT_ONE.test(words)) return undefined;
  if (CERTAIN.test(words)) return 'certain';
  if (/\b(?:token|jwt)\b/.test(words)) return 'token';
  return /\b(?:key|auth|sig|signature)$/.test(words) ? 'key' : undefined;
}

/** Whether a variable, a flag or a query's parameter holds a credential. People choose these names with care. */
export function isSecretSetting(name: string, value: string): boolean {
  const secrecy = secrecyOf(name);
  if (!secrecy || /^(?:true|false|null|undefined|none|)$/i.test(value)) return false;
  if (secrecy === 'key') return value.length >= 16 ? !/^[./~]/.test(value) : value.length >= 8 && isNoWord(value);
  return secrecy === 'certain' || !/^\d{1,7}$/.test(value);
}

/** Whether it names the credential itself, as `db_password` does and `api_key_uses` does not. */
export function isCredentialItself(name: string): boolean {
  const words = wordsOf(name);
  return ENDS_CERTAIN.test(words) && !ABOUT_ONE.test(words);
}

/** In lower case, with one space between its words, however they were joined. */
export function wordsOf(name: string): string {
  return name
    .replaceAll(/(?<=[a-z])(?=[A-Z])|(?:[^\w*]|_)+/g, ' ')
    .trim()
    .toLowerCase();
}
