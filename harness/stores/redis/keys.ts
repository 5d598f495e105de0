// Saves, compares, restores and ages all the keys of a Redis server.
import { checkItemCount, itemsOf, MOST_ITEMS, type Item } from '../data/item.ts';
import type { Saved } from '../servers/backend.ts';
import { changedItems, flatMapInSlices } from '../servers/changes.ts';
import type { RedisClient, Words } from './client.ts';
import { membersOf, READ_CONTENT, textOf, type Member } from './members.ts';
import type { Value } from './resp.ts';

/** Runs `body` in each database `db` that has keys, and returns `found`. */
export const forEachDatabase = (body: string): string => `
local found = {}
for db in string.gmatch(redis.call('INFO', 'keyspace'), 'db(%d+):') do
  redis.call('SELECT', db)
  ${body}
end
return found`;
const forEachKey = (body: string): string =>
  forEachDatabase(`for _, key in ipairs(redis.call('KEYS', '*')) do ${body} end`);

const READ = forEachKey(`
  if #found > ${MOST_ITEMS} then return found end
  ${READ_CONTENT}
  found[#found + 1] = {db, key, redis.call('PTTL', key), kind, content, more}`);
const DUMP = forEachKey(`found[#found + 1] = {db, key, redis.call('PTTL', key), redis.call('DUMP', key)}`);
const SHORTEST_TTL = forEachKey(`
  local left = redis.call('PTTL', key)
  if left >= 0 then found[1] = math.min(left, found[1] or left) end`);
const AGE = forEachKey(`
  local left = redis.call('PTTL', key)
  if left >= 0 then redis.call('PEXPIRE', key, left - ARGV[1]) end`);

export class Keys {
  readonly #client: RedisClient;

  constructor(client: RedisClient) {
    this.#client = client;
  }

  async save(): Promise<Saved> {
    const [keys, dumps] = await Promise.all([this.#run(READ), this.#run(DUMP)]);
    const before = await textsOf(keys);
    return {
      restore: () => this.#restore(dumps),
      changes: async () => changedItems(before, await textsOf(await this.#run(READ)), itemsIn),
    };
  }

  async shortestMs(): Promise<number | undefined> {
    const [shortest] = (await this.#client.send(['EVAL', SHORTEST_TTL, 0])).items ?? [];
    return shortest && Number(textOf(shortest));
  }

  async age(ms: number): Promise<void> {
    await this.#client.send(['EVAL', AGE, 0, Math.round(ms)]);
  }

  async #restore(dumps: Value[][]): Promise<void> {
    const restores = await flatMapInSlices(dumps.entries(), ([at, [db, key, ttl, dump]]): Words[] => [
      ...(textOf(db) === textOf(dumps[at - 1]?.[0]) ? [] : [['SELECT', textOf(db)]]),
      ['RESTORE', key?.text ?? '', textOf(ttl) === '-1' ? 0 : Math.max(1, Number(textOf(ttl))), dump?.text ?? ''],
    ]);
    await this.#client.sendAll([['MULTI'], ['FLUSHALL'], ...restores, ['SELECT', 0], ['EXEC']]);
  }

  /** Gives a list for each key. */
  async #run(script: string): Promise<Value[][]> {
    const { items: keys = [] } = await this.#client.send(['EVAL', script, 0]);
    checkItemCount(keys.length, 'keys');
    return keys.map(({ items = [] }) => items);
  }
}

/** One for each member of each key. */
function textsOf(keys: Value[][]): Promise<string[]> {
  return flatMapInSlices(keys, function* ([db, key, ttl, kind, content, more]) {
    const own = {
      key: textOf(key),
      ...(textOf(db) !== '0' && { db: textOf(db) }),
      ...(textOf(ttl) !== '-1' && { ttl: 'set' }),
    };
    for (const member of membersOf(textOf(kind), content, more))
      yield JSON.stringify([textOf(kind), { ...own, ...member }]);
  });
}

function itemsIn(text: string): Item[] {
  const [kind, member] = JSON.parse(text) as [string, Member];
  return itemsOf({ group: `redis ${kind}`, name: String(member.key) }, member);
}
