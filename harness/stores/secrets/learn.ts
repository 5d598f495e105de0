// Learns the secrets that pass to and from a store, or lie in it, by the column, field or key that holds them.
// It only listens: commands, replies and data stay as they are, and are compared as they are.
import { HINT } from '../../../logs/secret-forms.ts';
import { isCredentialItself, secrecyOf, wordsOf } from '../../../logs/secret-names.ts';
import { isHarmless, isNoWord, looksLikeKey } from '../../../logs/secret-values.ts';
import type { Secrets, Source } from '../../../logs/secrets.ts';
import { namedValuesInRedis, namedValuesInReply } from './redis.ts';
import type { NamedValue } from './named-value.ts';
import { namedValuesInRows, namedValuesInSql } from './sql.ts';

const ALSO_TELLING = /sess|sid|otp|pin|\binto \S+ values/i;
const SESSION = /\b(?:sess|sessions?|sid|otp|tokens)(?: id)?$/;

/** `text` is the command as it is shown, with its values. */
export function learnFromCommand(secrets: Secrets, kind: 'redis' | 'postgres', text: string): void {
  if (!mayTell(secrets, text)) return;
  learn(secrets, kind === 'redis' ? namedValuesInRedis(text) : namedValuesInSql(text), 'seen');
}

export function learnFromReply(secrets: Secrets, kind: 'redis' | 'postgres', command: string, reply: string): void {
  if (!mayTell(secrets, `${command} ${reply}`)) return;
  learn(secrets, (kind === 'redis' ? namedValuesInReply : namedValuesInRows)(command, reply), 'seen');
}

/** Call it with the rows and keys that are about to be shown. */
export function learnFromItems(
  secrets: Secrets,
  items: readonly { name: string; fields: [label: string, text: string][] }[],
): void {
  for (const { name, fields } of items) {
    const { key, field } = Object.fromEntries(fields);
    const isKey = key === name;
    if (isKey) learnFromCommand(secrets, 'redis', `GET ${name}`);
    for (const [label, value] of fields) {
      if (isKey && (label === 'key' || label === 'field')) continue;
      const names = isKey && label === 'value' ? [field ?? name] : [label];
      const lead = `${label.replace(/^(value|body)\./, '')}=`;
      if (mayTell(secrets, `${name} ${names[0]}`))
        learn(secrets, [{ names, around: isKey ? [name] : [], value, lead }], 'stored');
    }
  }
}

export function isSecretColumn(secrets: Secrets, name: string): boolean {
  return secrets.isDeclared(name) || secrecyIn(name) !== undefined || isCredentialItself(name);
}

/** Most commands have no telling name, and are not read. */
function mayTell(secrets: Secrets, text: string): boolean {
  return secrets.hasDeclared || HINT.test(text) || ALSO_TELLING.test(text);
}

function learn(secrets: Secrets, values: NamedValue[], source: Source): void {
  for (const each of values) {
    if (isSecret(secrets, each)) secrets.learnValue(each.value, source, each.lead);
    else if (/^[[{]/.test(each.value)) secrets.learnText(each.value, source);
  }
}

/** A balance that is kept under a key's name is what a finding is about, so a number is hidden only as a password. */
function isSecret(secrets: Secrets, { names, around = [], value }: NamedValue): boolean {
  if (/^(?:null|nil|true|false|t|f|ok|""|)$/i.test(value)) return false;
  if (names.some((name) => secrets.isDeclared(name))) return true;
  if (/^-?[\d.]{1,10}$/.test(value))
    return names.some((name) => isCredentialItself(name) && !/(?:key|token)s?$/i.test(name));
  // Its fields have names of their own.
  if (/^(?:\{"|\[[{"])/.test(value)) return false;
  if (names.some(isCredentialItself)) return true;
  if (isHarmless(value)) return false;
  if (names.some((name) => /certain|token/.test(secrecyIn(name) ?? ''))) return true;
  if (around.some((name) => secrets.isDeclared(name))) return isNoWord(value);
  return looksLikeKey(value) && [...names, ...around].some(secrecyIn);
}

function secrecyIn(name: string): ReturnType<typeof secrecyOf> {
  return secrecyOf(name) ?? (SESSION.test(wordsOf(name)) ? 'key' : undefined);
}
