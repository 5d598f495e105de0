// Saves, compares, restores and ages all the keys of a Redis server.
import { checkItemCount, itemsOf, MOST_ITEMS, type Item } from '../data/item.ts';
import type { Saved } from '../servers/backend.ts';
import { changedItems, flatMapInSlices } from '../servers/changes.ts';
import type { RedisClient, Words } from './client.ts';
import { membersOf, READ_CONTENT, textOf, type Member } from './members.ts';
import type { Value } from './resp.ts';

/** Before version 7, an expiry is worked out from two readings of the clock, and may be off by this. */
const ROUNDING_MS = 2;

/** Runs `body` in each database `db` that has keys, and returns `found`. */
export const forEachDatabase = (body: string): string => `
local found = {}
for db in string.gmatch(redis.call('INFO', 'keyspace'), 'db(%d+):') do
  redis.call('SELECT', db)
  ${body}
end
return found`;
/** A key has `left` milliseconds to live, up to the time `expiry`. Both are -1 if it never expires. */
const forEachKey = (body: string): string =>
  forEachDatabase(`
  for _, key in ipairs(redis.call('KEYS', '*')) do
    local left = redis.call('PTTL', key)
    local expiry = left < 0 and -1 or redis.pcall('PEXPIRETIME', key)
    if type(expiry) ~= 'number' then
      local now = redis.call('TIME')
      expiry = now[1] * 1000 + math.floor(now[2] / 1000) + redis.call('PTTL', key)
    end
    ${body}
  end`);

const READ = forEachKey(`
  if #found > ${MOST_ITEMS} then return found end
  ${READ_CONTENT}
  found[#found + 1] = {db, key, expiry, left, kind, content, more}`);
const DUMP = forEachKey(`found[#found + 1] = {db, key, expiry, redis.call('DUMP', key)}`);
const SHORTEST_TTL = forEachKey(`if left >= 0 then found[1] = math.min(left, found[1] or left) end`);
const AGE = forEachKey(`if left >= 0 then redis.call('PEXPIREAT', key, expiry - ARGV[1]) end`);

interface Key {
  /** Its database and name. */
  id: string;
  /** In milliseconds since 1970. Absent if it never expires. */
  expiry: number | undefined;
  ttlMs: number;
  /** One text for each member. */
  members: string[];
}

export class Keys {
  readonly #client: RedisClient;
  /** The sum of all ageing so far. */
  #agedMs = 0;

  constructor(client: RedisClient) {
    this.#client = client;
  }

  async save(): Promise<Saved> {
    const agedAtSave = this.#agedMs;
    const [savedAt, keys, dumps] = await Promise.all([this.#now(), this.#read(), this.#run(DUMP)]);
    // A restore moves every expiry later, and ageing moves it earlier. Neither is the subject's doing.
    let restored = { laterByMs: 0, agedMs: agedAtSave };
    return {
      restore: async () => {
        const laterByMs = (await this.#now()) - savedAt;
        await this.#restore(dumps, laterByMs);
        restored = { laterByMs, agedMs: this.#agedMs };
      },
      has: (text) => keys.some(({ members }) => members.some((member) => member.includes(text))),
      changes: async () => {
        const shiftMs = restored.laterByMs - (this.#agedMs - restored.agedMs);
        const [after, now] = await Promise.all([this.#read(), this.#now()]);
        const untouched = keys.map((key) =>
          key.expiry === undefined ? key : { ...key, expiry: key.expiry + shiftMs, ttlMs: key.expiry + shiftMs - now },
        );
        return changesOf(untouched, after);
      },
    };
  }

  async shortestMs(): Promise<number | undefined> {
    const [shortest] = (await this.#client.send(['EVAL', SHORTEST_TTL, 0])).items ?? [];
    return shortest && Number(textOf(shortest));
  }

  async age(ms: number): Promise<void> {
    this.#agedMs += Math.round(ms);
    await this.#client.send(['EVAL', AGE, 0, Math.round(ms)]);
  }

  async #restore(dumps: Value[][], laterByMs: number): Promise<void> {
    const restores = await flatMapInSlices(dumps.entries(), ([at, [db, key, given, dump]]): Words[] => {
      const expiry = expiryIn(given);
      return [
        ...(textOf(db) === textOf(dumps[at - 1]?.[0]) ? [] : [['SELECT', textOf(db)]]),
        ['RESTORE', key?.text ?? '', expiry === undefined ? 0 : expiry + laterByMs, dump?.text ?? '', 'ABSTTL'],
      ];
    });
    await this.#client.sendAll([['MULTI'], ['FLUSHALL'], ...restores, ['SELECT', 0], ['EXEC']]);
  }

  async #read(): Promise<Key[]> {
    const keys: Key[] = [];
    await flatMapInSlices(await this.#run(READ), function* ([db, name, expiry, left, kind, content, more]) {
      const own = { key: textOf(name), ...(textOf(db) !== '0' && { db: textOf(db) }) };
      const members: string[] = [];
      keys.push({ id: JSON.stringify(own), expiry: expiryIn(expiry), ttlMs: Number(textOf(left)), members });
      for (const member of membersOf(textOf(kind), content, more))
        yield members.push(JSON.stringify([textOf(kind), own, member]));
    });
    return keys;
  }

  /** Gives a list for each key. */
  async #run(script: string): Promise<Value[][]> {
    const { items: keys = [] } = await this.#client.send(['EVAL', script, 0]);
    checkItemCount(keys.length, 'keys');
    return keys.map(({ items = [] }) => items);
  }

  async #now(): Promise<number> {
    const { items: [seconds, microseconds] = [] } = await this.#client.send(['TIME']);
    return Number(textOf(seconds)) * 1000 + Math.floor(Number(textOf(microseconds)) / 1000);
  }
}

function expiryIn(value: Value | undefined): number | undefined {
  return textOf(value) === '-1' ? undefined : Number(textOf(value));
}

/** `untouched` are the saved keys as they would be by now, had the subject left them alone. */
async function changesOf(untouched: Key[], after: Key[]): Promise<Item[]> {
  const present = new Map(after.map((key) => [key.id, key]));
  const before = await flatMapInSlices(untouched, (key): Key[] => {
    const now = present.get(key.id);
    if (key.expiry === undefined) return [key];
    if (now?.expiry !== undefined && Math.abs(now.expiry - key.expiry) <= ROUNDING_MS)
      return [{ ...key, ttlMs: now.ttlMs }];
    // One whose time has run out would be gone anyway.
    if (key.ttlMs <= 0) return [];
    // Measured at the same instant as the new TTL, so that the two cannot be equal.
    return [now?.expiry === undefined ? key : { ...key, ttlMs: now.ttlMs + key.expiry - now.expiry }];
  });
  return changedItems(await flatMapInSlices(before, textsOf), await flatMapInSlices(after, textsOf), itemsIn);
}

function* textsOf({ expiry, ttlMs, members }: Key): Generator<string> {
  for (const member of members) yield `[${expiry === undefined ? null : ttlMs},${member}]`;
}

function itemsIn(text: string): Item[] {
  const [ttl, [kind, own, member]] = JSON.parse(text) as [number | null, [string, { key: string }, Member]];
  return itemsOf({ group: `redis ${kind}`, name: own.key }, { ...own, ...(ttl !== null && { ttl }), ...member });
}
