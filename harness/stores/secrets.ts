// Learns the secrets that pass to and from a store, or lie in it, by the column, field or key that holds them.
// It only listens: commands, replies and data stay as they are, and are compared as they are.
import { HINT } from '../../logs/secret-forms.ts';
import { isCredentialItself, secrecyOf, wordsOf } from '../../logs/secret-names.ts';
import { isHarmless, isNoWord, looksLikeKey } from '../../logs/secret-values.ts';
import { MOST_STORED, type Secrets, type Source } from '../../logs/secrets.ts';
import type { Item } from './data/item.ts';
import { namedValuesInRedis, namedValuesInReply } from './redis/named-values.ts';
import type { NamedValue } from './relay/named-value.ts';
import { namedValuesInRows, namedValuesInSql } from './postgres/named-values.ts';
import type { Backend, StoreKind } from './servers/backend.ts';

const ALSO_TELLING = /sess|sid|otp|pin|\binto \S+ values/i;
const SESSION = /\b(?:sess|sessions?|sid|otp|tokens)(?: id)?$/;
const COLUMNS = `select attname as name,
  format('select distinct %I::text as value from %s limit ${MOST_STORED}', attname, attrelid::regclass) as query
from pg_attribute join pg_class on pg_class.oid = attrelid
where relkind = 'r' and relpersistence <> 't' and attnum > 0 and not attisdropped
  and relnamespace not in ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)`;

/** Call it before the subject connects. It hears each command and reply as the relay reads them, and each saving. */
export async function learnFromStore(
  { kind, backend }: { kind: StoreKind; backend: Backend },
  secrets: Secrets,
): Promise<void> {
  const [converse, save] = [backend.converse.bind(backend), backend.save.bind(backend)];
  backend.converse = () => {
    const conversation = converse();
    const fromClient = conversation.fromClient.bind(conversation);
    const fromServer = conversation.fromServer.bind(conversation);
    conversation.fromClient = (chunk) => {
      const requests = fromClient(chunk);
      for (const { meaning } of requests) if (meaning) learnFromCommand(secrets, kind, meaning.text);
      return requests;
    };
    conversation.fromServer = (chunk) => {
      const pieces = fromServer(chunk);
      for (const { request, result } of pieces)
        if (request?.meaning && result && !result.isError)
          learnFromReply(secrets, kind, request.meaning.text, result.text);
      return pieces;
    };
    return conversation;
  };
  backend.save = async () => {
    if (kind === 'postgres') await learnFromTables(secrets, backend);
    return save();
  };
  if (kind === 'postgres') await learnFromTables(secrets, backend);
}

/** `text` is the command as it is shown, with its values. */
export function learnFromCommand(secrets: Secrets, kind: StoreKind, text: string): void {
  if (!mayTell(secrets, text)) return;
  learn(secrets, kind === 'redis' ? namedValuesInRedis(text) : namedValuesInSql(text), 'seen');
}

export function learnFromReply(secrets: Secrets, kind: StoreKind, command: string, reply: string): void {
  if (!mayTell(secrets, `${command} ${reply}`)) return;
  learn(secrets, (kind === 'redis' ? namedValuesInReply : namedValuesInRows)(command, reply), 'seen');
}

/** Call it with the rows and keys that are about to be shown. */
export function learnFromItems(secrets: Secrets, items: readonly Item[]): void {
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

/** A driver that has prepared a statement gets its rows with no names, and a query may rename a column. */
async function learnFromTables(secrets: Secrets, backend: Backend): Promise<void> {
  for (const { name, query } of (await backend.query(COLUMNS, [])) as { name: string; query: string }[]) {
    if (!secrets.isDeclared(name) && !secrecyIn(name) && !isCredentialItself(name)) continue;
    for (const { value } of (await backend.query(query, [])) as { value: string | null }[])
      if (value) learn(secrets, [{ names: [name], value }], 'stored');
  }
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
