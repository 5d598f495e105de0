// What a key holds, as the members that are compared.
import { isUtf8 } from 'node:buffer';
import { digestOfRegisters } from './hyperloglog.ts';
import type { Value } from './resp.ts';

/**
 * Lua that sets `kind`, `content` and `more` for a `key`. A PFCOUNT of two keys leaves their cached counts alone.
 * Of a stream's groups it leaves out the consumers, since any of them may get an entry.
 */
export const READ_CONTENT = `
  local kind, more = redis.call('TYPE', key).ok, {}
  local how = ({ string = {'GET', key}, list = {'LRANGE', key, 0, -1}, set = {'SMEMBERS', key}, hash = {'HGETALL', key},
    zset = {'ZRANGE', key, 0, -1, 'WITHSCORES'}, stream = {'XRANGE', key, '-', '+'} })[kind] or {'DUMP', key}
  local content = redis.call(unpack(how))
  if kind == 'string' and string.sub(content, 1, 4) == 'HYLL' then
    local count = redis.pcall('PFCOUNT', key, key)
    if type(count) == 'number' then kind, more = 'hyperloglog', count end
  end
  for _, list in ipairs(kind == 'stream' and redis.call('XINFO', 'GROUPS', key) or {}) do
    local group = {}
    for at = 1, #list, 2 do group[list[at]] = list[at + 1] end
    local pending = redis.call('XPENDING', key, group.name, '-', '+', group.pending + 1)
    for at, entry in ipairs(pending) do pending[at] = entry[1] end
    more[#more + 1] = {group.name, #redis.call('XRANGE', key, '-', group['last-delivered-id']), pending}
  end`;

export type Member = Record<string, unknown>;

export function* membersOf(kind: string, content: Value | undefined, more: Value | undefined): Generator<Member> {
  const items = content?.items;
  if (kind === 'hyperloglog')
    yield { count: textOf(more), members: digestOfRegisters(content?.text ?? Buffer.alloc(0)) };
  else if (!items) yield { value: textOf(content) };
  else if (kind === 'hash') for (const [field, value] of pairsIn(items)) yield { field, value };
  else if (kind === 'zset') for (const [member, score] of pairsIn(items)) yield { member, score };
  else if (kind === 'set') for (const member of items) yield { member: textOf(member) };
  else if (kind === 'stream') yield* membersOfStream(items, more?.items ?? []);
  else for (const [at, value] of items.entries()) yield { at, value: textOf(value) };
}

/** An entry's id is a time, so its place in the stream stands for it. */
function* membersOfStream(entries: Value[], groups: Value[]): Generator<Member> {
  // A stream may be empty, and still be there.
  if (entries.length === 0) yield {};
  const places = new Map<string, number>();
  for (const [at, { items: [id, fields] = [] }] of entries.entries()) {
    places.set(textOf(id), at);
    yield { at, value: Object.fromEntries(pairsIn(fields?.items ?? [])) };
  }
  for (const { items: [name, delivered, { items: pending = [] } = {}] = [] } of groups) {
    const group = textOf(name);
    yield { group, delivered: textOf(delivered), pending: pending.length };
    for (const id of pending) yield { group, unacknowledged: places.get(textOf(id)) ?? 'deleted' };
  }
}

function* pairsIn(items: Value[]): Generator<[string, string]> {
  for (let at = 0; at < items.length; at += 2) yield [textOf(items[at]), textOf(items[at + 1])];
}

/** The parts of a binary value that are not text stand apart, so that one which varies does not take all with it. */
export function textOf({ text = Buffer.alloc(0) }: Partial<Value> = {}): string {
  if (isUtf8(text)) return text.toString();
  return text.toString('latin1').replaceAll(/[^ -~]+/g, (run) => `<${Buffer.from(run, 'latin1').toString('hex')}>`);
}
