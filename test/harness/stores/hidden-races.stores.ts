// Races that show only if the comparison is exact, or if a command is split, and correct services that look like them.
import t from 'tap';
import { appOf, runOn } from '../../support/stores.ts';

t.jobs = 2;

const on = (store: string, ...requests: string[]) => [
  ...store.split(' ').flatMap((kind) => ['--store', kind]),
  ...(requests.length > 0 ? requests : ['POST /use', 'POST /use']).flatMap((request) => ['--request', request]),
];
const ONE = ['--instances', '1'];
const CLIENT = `const client = new (await import('pg')).default.Client(DATABASE_URL).on('error', () => {}); await client.connect();`;

const RACES: Record<string, { flags: string[]; code: string }> = {
  'a fee beside a charge by the millisecond': {
    flags: [...on('redis'), ...ONE],
    code: `serve(async () => {
      const from = performance.now();
      await redis.exists('banned');
      const cost = 0.03 + (performance.now() - from) / 1e7;
      await (BUG ? redis.set('owed', Number(await redis.get('owed')) + cost) : redis.incrbyfloat('owed', cost));
    });`,
  },
  'a trial that is extended': {
    flags: [...on('redis'), ...ONE],
    code: `await redis.set('trial', 1, 'EX', 600);
    const EXTEND = "return redis.call('pexpire', KEYS[1], redis.call('pttl', KEYS[1]) + 60000)";
    serve(async () => void (await (BUG ? redis.pexpire('trial', (await redis.pttl('trial')) + 60_000) : redis.eval(EXTEND, 1, 'trial'))));`,
  },
  'a ticket that only a header shows': {
    flags: [...on('redis'), ...ONE],
    code: `let served = 0;
    serve(async (_, __, response) => {
      const left = 100 - (await redis.incr('limit'));
      const [guess, ticket] = [Number(await redis.get('tickets')) + 1, await redis.incr('tickets')];
      response.setHeader('x-ticket', BUG ? guess : ticket).setHeader('x-request-id', 'req-' + ++served).setHeader('x-ratelimit-remaining', left);
      return 201;
    });`,
  },
  'a write that comes after its reply': {
    flags: [...on('redis', 'PUT /name', 'GET /name'), ...ONE],
    code: `const writer = redis.duplicate();
    serve(async (_, { method }) => {
      if (method === 'GET') return { name: await redis.get('name') };
      void writer.set('name', 'ann');
      return BUG ? 200 : 202;
    });`,
  },
  'a 429 that has used something up': {
    flags: [...on('redis'), ...ONE],
    code: `serve(async () => {
      if (!(await redis.set('busy', 1, 'NX'))) return BUG ? redis.incr('used').then(() => 429) : 429;
      await redis.multi().incr('used').del('busy').exec();
    });`,
  },
  'a check inside an insert': {
    flags: on('postgres'),
    code: `await pool.query('create table if not exists seats (n int ' + (BUG ? '' : 'unique') + ')');
    serve(() => pool.query('insert into seats select $1::int where (select count(*) from seats) = 0 on conflict do nothing', [1]).then(() => 200));`,
  },
  'a function that reads and then writes': {
    flags: on('postgres'),
    code: `await pool.query(\`create or replace function spend() returns void language plpgsql as $$ declare had int; begin
      select cents into had from wallets where name = 'ann' \${BUG ? '' : 'for update'};
      update wallets set cents = had - 30 where name = 'ann'; end $$\`);
    serve(() => pool.query('select spend()').then(() => 200));`,
  },
  'a whole transaction in one query': {
    flags: on('postgres'),
    code: `serve(() => pool.query(\`begin; \${BUG ? '' : 'lock entries;'}
      insert into entries (at) select null where not exists (select from entries); commit\`).then(() => 200));`,
  },
  'one statement on a connection that the driver queues for': {
    flags: on('postgres'),
    code: `${CLIENT} await client.query('create table if not exists seats (n int ' + (BUG ? '' : 'unique') + ')');
    serve(() => client.query('insert into seats select 1 where not exists (table seats) on conflict do nothing').then(() => 200));`,
  },
  "a tenant's setting on a shared connection": {
    flags: [...on('postgres', 'POST /ann', 'POST /bob'), ...ONE],
    code: `${CLIENT}
    serve(async (name) => {
      const set = "select set_config('app.tenant', '" + name + "', false);";
      const spend = "update wallets set cents = cents - 1 where name = current_setting('app.tenant')";
      if (BUG) await client.query(set);
      await client.query(BUG ? spend : set + spend);
    });`,
  },
  'a check before a blocking pop': {
    flags: [...on('redis'), ...ONE],
    code: `await redis.rpush('prizes', 'a', 'b');
    const blocking = redis.duplicate();
    serve(async () => {
      if (BUG ? (await redis.llen('prizes')) === 2 : await redis.setnx('drawn', 1)) await blocking.blpop('prizes', 1);
    });`,
  },
  'a check before a COPY': {
    flags: on('postgres'),
    code: `const sql = (await import('postgres')).default(DATABASE_URL, { fetch_types: false });
    const { pipeline } = await import('node:stream/promises');
    await sql.unsafe('create table if not exists loads (n int ' + (BUG ? '' : 'unique') + ')');
    serve(async () => {
      if ((await pool.query('table loads')).rowCount > 0) return;
      if (BUG) await pipeline(['1\\n'], await sql.unsafe('copy loads from stdin').writable());
      else await pool.query('insert into loads values (1) on conflict do nothing');
    });`,
  },
  'a reply that fills a cache in memory too late': {
    flags: [...on('postgres', 'GET /me', 'POST /pay'), '--setup', 'POST /pay', '--then', 'GET /me', ...ONE],
    code: `let cached, version = 0;
    serve(async (path) => {
      if (path === 'pay') return add(pool, 'ann', 10).then(() => ((cached = undefined), version++, 200));
      if (cached) return cached;
      const [seen, cents] = [version, await centsOf(pool)];
      if (BUG || seen === version) cached = { cents };
      return { cents };
    });`,
  },
  'a table that a poll cleans and a trigger fills': {
    flags: on('postgres'),
    code: `await pool.query(\`create table if not exists mails (n int \${BUG ? '' : 'unique'}, is_old bool);
      create or replace function mail() returns trigger language plpgsql as $$ begin insert into mails values (1) on conflict do nothing; return new; end $$;
      create or replace trigger mail after update on wallets for each row execute function mail()\`);
    setInterval(() => pool.query('delete from mails where is_old').catch(() => {}), 50);
    serve(async () => void ((await centsOf(pool)) > 0 && (await setCents(pool, 0))));`,
  },
};

for (const [name, { flags, code }] of Object.entries(RACES)) {
  t.test(`${name} breaks serial, and its fix passes`, async (t) => {
    const found = await runOn(appOf(t, code), ['race', ...flags], true);
    t.same([found.code, found.broke], [1, ['serial']], found.stdout.split('\n')[0]);
    const fixed = await runOn(appOf(t, code), ['race', ...flags]);
    t.same([fixed.code, fixed.result.findings, fixed.result.races.at(-1).search], [0, [], 'exhausted']);
  });
}

const CORRECT: Record<string, { flags: string[]; code: string; notes?: RegExp }> = {
  'a limiter whose key has the second in it': {
    flags: [...on('redis'), ...ONE],
    code: `serve(async () => {
      const key = 'window:' + Math.floor(Date.now() / 1000);
      await redis.multi().incr(key).expire(key, 5).exec();
      await sleep(60);
      await redis.incr('served');
    });`,
  },
  'a slow poll, and a heartbeat at an upstream': {
    flags: [...on('redis'), '--upstream', 'http1', ...ONE],
    code: `const clean = () => redis.del('stale').then(() => setTimeout(clean, 30_000));
    setTimeout(clean, 30_000);
    setInterval(() => fetch(UPSTREAM + '/beat', { method: 'POST' }).then((got) => got.text(), () => {}), 50);
    serve(() => redis.incr('a').then(() => redis.incr('b')).then(() => 200));`,
  },
  'rows with long random ids, and a note that names a seeded one': {
    flags: [...on('postgres'), ...ONE],
    code: `await pool.query("create table notes as select 'first' as id, '0b9c1a52-7f3e-4d08-9a61-5c2e8d47f6b3' as text");
    serve(async () => {
      const [{ text }] = (await pool.query("select * from notes where id = 'first'")).rows;
      await pool.query('insert into notes values ($1, $2)', [crypto.randomUUID().replaceAll('-', ''), text + ' ' + crypto.randomUUID()]);
    });`,
  },
  "a token of the setup's that each request copies": {
    flags: [...on('redis'), '--setup', 'POST /in', ...ONE],
    code: `serve(async (path) => {
      if (path === 'in') return redis.set('user', crypto.randomUUID().replaceAll('-', '')).then(() => 200);
      const [user] = await Promise.all([redis.get('user'), redis.llen('visits')]);
      await redis.rpush('visits', user);
    });`,
  },
  'a signup with a salted hash': {
    flags: [...on('redis'), ...ONE],
    code: `serve(async () => {
      if (await redis.hget('users', 'ann')) return 409;
      return (await redis.hsetnx('users', 'ann', crypto.randomUUID().replaceAll('-', ''))) ? 201 : 409;
    });`,
  },
  'a row that is read whole, with a stamp in seconds': {
    flags: on('postgres'),
    code: `await pool.query('alter table wallets add if not exists seen bigint, add if not exists made timestamptz default now()');
    serve(() => transaction(async (db) => {
      const [{ cents }] = (await db.query("select * from wallets where name = 'ann' for update")).rows;
      await db.query("update wallets set cents = $1, seen = $2 where name = 'ann'", [cents - 1, Math.floor(Date.now() / 1000)]);
    }));`,
  },
  'a heartbeat in a quoted table that the service makes, beside foreign keys': {
    flags: on('postgres'),
    code: `await pool.query(\`create schema ops; create table ops."Beats" (at timestamptz default now());
      create table notes (entry int references entries)\`);
    setInterval(() => pool.query('insert into ops."Beats" default values').catch(() => {}), 50);
    serve(() => pool.query('insert into entries default values').then(() => pool.query('insert into notes values (null)')).then(() => 200));`,
    notes: /only the subject's own polls write Beats/,
  },
  'a request that waits for what another pushes': {
    flags: [...on('redis', 'GET /take', 'POST /give'), ...ONE],
    code: `const blocking = redis.duplicate();
    serve(async (path) => (path === 'give' ? redis.rpush('box', 1).then(() => 200) : blocking.blpop('box', 0.2).then((got) => (got ? 200 : 404))));`,
  },
  "a worker's blocking pop": {
    flags: [...on('redis'), ...ONE],
    code: `const worker = redis.duplicate();
    (async () => { for (;;) if (await worker.blpop('jobs', 1)) await worker.incr('done'); })();
    serve(() => redis.rpush('jobs', 'x').then(() => 202));`,
  },
  'a setting that a pool sends to each new connection': {
    flags: on('postgres'),
    code: `const own = new (await import('pg')).default.Pool({ connectionString: DATABASE_URL, maxUses: 5, onConnect: (db) => db.query('set search_path = public') });
    serve(() => centsOf(own).then(() => add(own, 'ann', 1)).then(() => 200));`,
  },
  'a lock in memory, in a service that only runs as one instance': {
    flags: [...on('postgres'), ...ONE],
    code: `let turn = Promise.resolve();
    serve(() => (turn = turn.then(async () => setCents(pool, (await centsOf(pool)) - 1))).then(() => 200));`,
  },
};

for (const [name, { flags, code, notes = /^/ }] of Object.entries(CORRECT)) {
  t.test(`${name} passes`, async (t) => {
    const { code: exit, result } = await runOn(appOf(t, code), ['race', ...flags]);
    t.same([exit, result.findings], [0, []]);
    t.match(result.notes.join('\n'), notes);
    t.notMatch(result.notes.join('\n'), /state of its own/);
  });
}
