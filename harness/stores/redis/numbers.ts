// Reads the number that a key holds, in whichever of the server's databases the subject keeps it.
import { InputError } from '../../../basics/input/input-error.ts';
import type { RedisClient } from './client.ts';
import { forEachDatabase } from './keys.ts';
import { textOf } from './members.ts';

const READ = forEachDatabase(`
  local kind = redis.call('TYPE', ARGV[1]).ok
  local how = ({ list = 'LLEN', set = 'SCARD', hash = 'HLEN', zset = 'ZCARD', stream = 'XLEN' })[kind] or 'GET'
  if kind ~= 'none' then found[#found + 1] = {db, redis.call(how, ARGV[1])} end`);

/** The name of the harness's connections, which tells them from the subject's. */
export const OWN_NAME = 'soak-harness';

/** Its value, or its collection's size. */
export async function readNumber(client: RedisClient, key: string): Promise<number> {
  const { items: found = [] } = await client.send(['EVAL', READ, 0, key]);
  const all = found.map(({ items: [db, value] = [] }) => ({ db: textOf(db), value: Number(textOf(value)) }));
  if (all.length <= 1) return all[0]?.value ?? 0;
  const connections = textOf(await client.send(['CLIENT', 'LIST']))
    .split('\n')
    .filter((line) => !line.includes(` name=${OWN_NAME} `));
  const [selected, ...others] = all.filter(({ db }) => connections.some((line) => line.includes(` db=${db} `)));
  if (selected && others.length === 0) return selected.value;
  throw new InputError(
    `the databases ${all.map(({ db }) => db).join(' and ')} each have the key ${key}, and the subject has not selected just one of them`,
  );
}
