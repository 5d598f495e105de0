// The stores that a description names, and the placeholders that stand for them.
import { InputError, inside } from '../../../basics/input/input-error.ts';
import { checkSchemaCommand, checkSettings, checkVariables } from '../../stores/real-servers.ts';
import type { StoreAddress, StorePlan } from '../../stores/store-servers.ts';
import { addressValues, fill, type Values } from './placeholders.ts';
import type { Description } from './schema.ts';

export function planStores(description: Description, folder: string): StorePlan[] {
  const { store: stores = [], command = [], env = {}, files = {}, url } = description;
  if (url !== undefined && stores.length > 0)
    throw new InputError('a running service cannot be given a store, and one that we did not start is never reset', [
      'store',
    ]);
  return stores.map(({ kind, schema }, index) => {
    if (stores.findIndex((other) => other.kind === kind) < index)
      throw new InputError(`${kind} is named twice`, ['store', index]);
    checkSchemaCommand(kind, schema ?? []);
    checkSettings(kind, "the service's command", [command.join(' ')]);
    inside(['env'], () => checkVariables(kind, env));
    for (const [name, text] of Object.entries(files)) inside(['files'], () => checkSettings(kind, name, [text]));
    if (!schema) return { kind };
    const launchFor = (addresses: readonly StoreAddress[]): { command: string[]; env: Record<string, string> } => {
      const values = storeValues(addresses);
      const own = Object.entries(env).map(([name, text]) => [name, fill(text, values)]);
      return { command: schema.map((word) => fill(word, values)), env: Object.fromEntries(own) };
    };
    return { kind, schema: { cwd: folder, launchFor } };
  });
}

export function storeValues(stores: readonly StoreAddress[]): Values {
  return new Map(
    stores.flatMap(({ kind, environment }) => {
      const {
        REDIS_URL,
        DATABASE_URL: url = REDIS_URL ?? '',
        PGUSER = '',
        PGPASSWORD = '',
        PGDATABASE = '',
      } = environment;
      const login = kind === 'postgres' ? { user: PGUSER, password: PGPASSWORD, database: PGDATABASE } : {};
      const members = Object.entries(login).map(([member, value]): [string, string] => [`${kind}.${member}`, value]);
      return [...addressValues(kind, Number(URL.parse(url)?.port), url), ...members];
    }),
  );
}
