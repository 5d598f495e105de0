// Tells a run's secrets what passes to and from a store, and what its tables start with.
import { MOST_STORED, type Secrets } from '../../logs/secrets.ts';
import { isSecretColumn, learnFromCommand, learnFromItems, learnFromReply } from './secrets/learn.ts';
import type { Backend, StoreKind } from './servers/backend.ts';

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

/** A driver that has prepared a statement gets its rows with no names, and a query may rename a column. */
async function learnFromTables(secrets: Secrets, backend: Backend): Promise<void> {
  for (const { name, query } of (await backend.query(COLUMNS, [])) as { name: string; query: string }[]) {
    if (!isSecretColumn(secrets, name)) continue;
    for (const { value } of (await backend.query(query, [])) as { value: string | null }[])
      if (value) learnFromItems(secrets, [{ name: '', fields: [[name, value]] }]);
  }
}
