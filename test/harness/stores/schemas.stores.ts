import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { StoreServers } from '../../../harness/stores/store-servers.ts';
import { planStores } from '../../../harness/sweep/service/store-plans.ts';
import { patience, project, scenarioFile } from '../../support/cli.ts';
import { FAR, soakOn, standIn, WITH_NAMESPACE } from '../../support/own-network.ts';
import { storeProject } from '../../support/stores.ts';

const servers = new StoreServers(patience);
t.teardown(() => servers.close());
const events = { onEvent() {}, onRefusal() {} };

async function open(t, folder: string, schemas: Record<string, string | undefined>) {
  const store = Object.entries(schemas).map(([kind, line]) => ({ kind, schema: line && ['sh', '-ec', line] }));
  const stores = await servers.openAll(planStores({ store } as never, folder), events);
  t.teardown(() => Promise.all(stores.map((each) => each.close())));
  return stores.map(({ backend }) => backend);
}

t.test('each schema command gets every store, and each instance gets all that they made', async (t) => {
  const folder = project(t);
  const schemas = {
    redis: 'redis-cli -u {redis.url} incr made; psql {postgres.url} -c "insert into made values (2)"',
    postgres: 'psql -c "create table made as select 1 as n"; redis-cli -u $REDIS_URL incrby made 10',
  };
  const instances = await Promise.all([open(t, folder, schemas), open(t, folder, schemas)]);
  for (const [redis, postgres] of [...instances, await open(t, folder, schemas)])
    t.same([await redis.readNumber('made'), await postgres.readNumber('select sum(n) from made')], [11, 3]);
});

t.test('a schema that leaves Redis alone runs once', async (t) => {
  const folder = project(t);
  const schemas = { postgres: 'echo ran >> runs; psql -c "create table made as select 1 as n"', redis: undefined };
  for (const _ of [1, 2]) t.equal(await (await open(t, folder, schemas))[0].readNumber('select n from made'), 1);
  t.equal(readFileSync(join(folder, 'runs'), 'utf8'), 'ran\n');
});

t.test("Go's lib/pq finds the store by our variables, whatever the shell's say", async (t) => {
  const folder = project(t, {
    'main.go': `package main
      import ("database/sql"; _ "github.com/lib/pq")
      func main() {
        db, _ := sql.Open("postgres", "")
        if _, err := db.Exec("create table made as select 7 as n"); err != nil { panic(err) }
      }`,
  });
  const env = { ...process.env, GO111MODULE: 'off', GOPATH: '/usr/share/gocode' };
  execFileSync('go', ['build', 'main.go'], { cwd: folder, env });
  process.env.PGSERVICE = 'dev';
  t.teardown(() => void delete process.env.PGSERVICE);
  t.equal(await (await open(t, folder, { postgres: './main' }))[0].readNumber('select n from made'), 7);
});

t.test("a schema command that finds the user's own server by itself is refused, and told why", async (t) => {
  const [own, far] = [await standIn(t, { host: '127.0.0.1' }), await standIn(t, { host: FAR })];
  const folder = project(t, { 'migrate.sh': `curl -s ${far.url}; curl -s ${own.url}` });
  const args = ['sweep', '--store', 'redis', '--schema', 'sh migrate.sh', '--', 'true'];
  const { code, stderr } = await soakOn(WITH_NAMESPACE, folder, args);
  t.same([code, own.calls, far.calls], [2, [], []]);
  t.match(stderr, `SOAK_ALLOW=127.0.0.1:${own.port}`);
});

t.test("a scenario's store that got no command makes it vacuous", async (t) => {
  const file = (id: string, use: string, options = '{}') =>
    scenarioFile(
      id,
      `const store = await run.store('redis', ${options}); ${use}; run.equal(await store.query('GET', 'a'), null);`,
      '{}',
      "import Redis from 'ioredis';",
    );
  const use = "const redis = new Redis(store.url); await redis.get('a'); redis.disconnect()";
  const folder = storeProject(t, {
    'unused.soak.mjs': file('UNUSED', ''),
    'used.soak.mjs': file('USED', use),
    'polled.soak.mjs': file('POLLED', use, '{ background: /./ }'),
  });
  t.match((await soakOn(WITH_NAMESPACE, folder, [])).byId, {
    UNUSED: { verdict: 'vacuous', findings: [{ message: 'redis got no command' }] },
    USED: { verdict: 'pass' },
    POLLED: { verdict: 'pass' },
  });
});
