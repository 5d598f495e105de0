// Small services on real stores. Each is correct, and has its bug if BUG is set.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { project, ROOT, soak } from './cli.ts';

const KIT = `
import { createServer } from 'node:http';
const { PORT, BUG, UPSTREAM, REDIS_URL, DATABASE_URL } = process.env;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const redis = REDIS_URL && new (await import('ioredis')).default(REDIS_URL).on('error', () => {});
const pool = DATABASE_URL && new (await import('pg')).default.Pool({ connectionString: DATABASE_URL }).on('error', () => {});
pool?.on('connect', (client) => client.on('error', () => {}));
await pool?.query(\`create table if not exists wallets as select unnest(array['ann', 'bob']) as name, 100 as cents;
  create table if not exists entries (id serial primary key, ref uuid default gen_random_uuid(), at timestamptz default now())\`);
async function transaction(work, begin = 'begin') {
  const db = await pool.connect();
  try {
    await db.query(begin);
    const result = await work(db);
    await db.query('commit');
    db.release();
    return result;
  } catch (error) {
    db.release(true);
    throw error;
  }
}
const centsOf = async (db, lock = '') => (await db.query("select cents from wallets where name = 'ann' " + lock)).rows[0].cents;
const add = (db, name, cents) => db.query('update wallets set cents = cents + $2 where name = $1', [name, cents]);
const setCents = (db, cents) => db.query("update wallets set cents = $1 where name = 'ann'", [cents]);
/** The handler gives a status, or a body. */
const serve = (handle) => createServer(async (request, response) => {
  const result = await handle(request.url.slice(1), request, response).catch(() => 500);
  response.writeHead(typeof result === 'number' ? result : 200).end(JSON.stringify(result));
}).listen(PORT, '127.0.0.1');
`;

const twice = (store: string) => ['--store', store, '--request', 'POST /use', '--request', 'POST /use'];

export const RACES: Record<string, { flags: string[]; code: string }> = {
  quota: {
    flags: twice('redis'),
    code: `serve(async () => {
      const used = BUG ? Number(await redis.get('used')) + 1 : await redis.incr('used');
      await (BUG ? redis.set('used', used, 'EX', 600) : redis.expire('used', 600));
      return used > 1 ? 429 : 200;
    });`,
  },
  balance: {
    flags: twice('postgres'),
    code: `serve(() => transaction(async (db) => {
      await setCents(db, (await centsOf(db, BUG ? '' : 'for update')) - 30);
      return (await db.query('insert into entries default values returning *')).rows[0];
    }));`,
  },
  deadlock: {
    flags: ['--store', 'postgres', '--request', 'POST /ann/bob', '--request', 'POST /bob/ann'],
    code: `serve((path) => transaction(async (db) => {
      const moves = path.split('/').map((name, at) => [name, at ? 10 : -10]);
      for (const move of BUG ? moves : moves.sort()) await add(db, ...move);
    }));`,
  },
  'a session that is written back': {
    flags: [
      '--store',
      'redis',
      '--setup',
      'POST /in',
      '--request',
      'POST /out',
      '--request',
      'GET /me',
      '--then',
      'GET /me',
    ],
    code: `serve(async (path, { headers }, response) => {
      const key = headers.cookie ?? 'id=' + crypto.randomUUID();
      if (path === 'in') return response.setHeader('set-cookie', key), redis.set(key, 'ann');
      if (path === 'out') return redis.del(key).then(() => 200);
      const user = await redis.get(key);
      if (user) await (BUG ? redis.set(key, user, 'EX', 600) : redis.expire(key, 600));
      return user ?? 401;
    });`,
  },
  'a lease that runs out': {
    flags: [...twice('redis'), '--jump', '61s', '--instances', '2', '--orders', '600'],
    code: `const FENCED = "if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end redis.call('set', KEYS[2], ARGV[2]) return redis.call('del', KEYS[1])";
    serve(async () => {
      const token = crypto.randomUUID();
      if (!(await redis.set('lease', token, 'EX', 60, 'NX'))) return 409;
      const turns = Number(await redis.get('turns')) + 1;
      if (BUG) return redis.multi().set('turns', turns).del('lease').exec().then(() => 200);
      return (await redis.eval(FENCED, 2, 'lease', 'turns', token, turns)) ? 200 : 409;
    });`,
  },
  'a 409 that has changed something': {
    flags: twice('postgres'),
    code: `serve(async () => {
      const cents = await centsOf(pool);
      if (BUG) await add(pool, 'bob', 30);
      const { rowCount } = await pool.query("update wallets set cents = $1 where name = 'ann' and cents = $2", [cents - 30, cents]);
      if (rowCount && !BUG) await add(pool, 'bob', 30);
      return rowCount ? 200 : 409;
    });`,
  },
  'write skew': {
    flags: ['--store', 'postgres', '--request', 'POST /ann', '--request', 'POST /bob'],
    code: `const spend = (name) => transaction(async (db) => {
      if ((await db.query('select sum(cents) from wallets')).rows[0].sum < 150) return 402;
      await add(db, name, -150);
    }, 'begin isolation level ' + (BUG ? 'repeatable read' : 'serializable'));
    serve((name) => spend(name).catch(() => 409));`,
  },
  "a lock in one instance's memory": {
    flags: twice('redis'),
    code: `let turn = Promise.resolve();
    const use = async () => (BUG ? redis.set('used', Number(await redis.get('used')) + 1) : redis.incr('used'));
    serve(() => (turn = turn.then(use)).then(() => 200));`,
  },
  'a bill after the reply, beside a poll': {
    flags: twice('redis'),
    code: `setInterval(() => redis.incr('beats'), 40);
    const bill = async () => (BUG ? redis.set('bill', Number(await redis.get('bill')) + 5) : redis.incrby('bill', 5));
    serve(async () => void redis.exists('banned').then(() => sleep(20)).then(bill));`,
  },
  'a job that is queued twice': {
    flags: twice('redis'),
    code: `(async () => { for (;; await sleep(100)) if (await redis.lpop('jobs')) await redis.incr('credited'); })();
    serve(async () => {
      if (BUG ? !(await redis.exists('seen')) : await redis.setnx('seen', 1)) await redis.multi().set('seen', 1).rpush('jobs', 'x').exec();
      return 202;
    });`,
  },
  'an hour that is lost': {
    flags: twice('redis'),
    code: `serve(async () => {
      await redis.setnx('until', Date.now());
      await (BUG ? redis.set('until', Number(await redis.get('until')) + 3_600_000) : redis.incrby('until', 3_600_000));
    });`,
  },
  'a timer that uses the same statements': {
    flags: twice('postgres'),
    code: `const read = async (name) => (await pool.query('select cents from wallets where name = $1', [name])).rows[0].cents;
    const write = (name, cents) => pool.query('update wallets set cents = $2 where name = $1', [name, cents]);
    const change = async (name, by) => (BUG ? write(name, (await read(name)) + by) : add(pool, name, by));
    setInterval(() => change('bob', 0).catch(() => {}), 100);
    serve(() => pool.query('select from entries').then(() => change('ann', -30)).then(() => 200));`,
  },
  'a token bucket': {
    flags: twice('redis'),
    code: `serve(async () => {
      const refill = Math.random() / 100;
      await (BUG ? redis.set('tokens', Number(await redis.get('tokens')) - 1 + refill) : redis.incrbyfloat('tokens', refill - 1));
    });`,
  },
  'a lock that the first requests make': {
    flags: [...twice('redis'), '--instances', '1'],
    code: `let user;
    const load = () => redis.get('plan').then(() => ({ turn: Promise.resolve() }));
    serve(async () => {
      const own = await (user ??= BUG ? await load() : load());
      await (own.turn = own.turn.then(async () => redis.set('used', Number(await redis.get('used')) + 1)));
    });`,
  },
  'a count in memory': {
    flags: twice('redis'),
    code: `let served = 0;
    serve(async () => {
      const before = served;
      await redis.incr('calls');
      served = (BUG ? before : served) + 1;
      return { served };
    });`,
  },
  'a charge at an upstream': {
    flags: [...twice('redis'), '--instances', '1', '--upstream', 'http1', '--compare-calls'],
    code: `serve(async () => {
      if (BUG ? await redis.get('paid') : !(await redis.set('paid', 1, 'NX'))) return 200;
      await (await fetch(UPSTREAM, { method: 'POST' })).text();
      return redis.set('paid', 1).then(() => 200);
    });`,
  },
};

/** A project that can import the stores' clients. */
export function storeProject(t, files: Record<string, string>) {
  const folder = project(t, files);
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  return folder;
}

export const appOf = (t, code: string, files = {}) => storeProject(t, { 'app.mjs': KIT + code, ...files });

/** `broke` is what any result broke. */
export async function runOn(folder: string, args: string[], hasBug = false) {
  const outcome = await soak(
    folder,
    [...args, '--grace', '400ms', '--', process.execPath, 'app.mjs'],
    hasBug ? { BUG: 1 } : {},
  );
  const results = outcome.record?.results ?? [];
  return { ...outcome, result: results[0], broke: [...new Set(results.flatMap(({ broke }) => broke))] };
}
