import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { MachineServers } from '../../../harness/subject/machine-servers.ts';
import { planStores } from '../../../harness/sweep/service/store-plans.ts';
import { project } from '../../support/cli.ts';

// Nothing listens: the survey only says so.
const folder = realpathSync(project(t, { '.s.PGSQL.5432': '', 'cache.sock': '' }));
const [postgres, cache] = [join(folder, '.s.PGSQL.5432'), join(folder, 'cache.sock')];
const listeners = [5432, 5544, 6379, 6400, 9000].map((port) => ({ port }) as never);
new MachineServers(folder).save({ guard: 'namespace', listeners, paths: [cache], namedPaths: [postgres] });
process.env.SOAK_ENCLOSURE = folder;

type Given = { schema?: string; command?: string; env?: object; files?: object };

/** The server for which the service is refused, if it is. */
function refusedFor(kind: string, { schema, command = 'app', ...rest }: Given, allow = '') {
  process.env.SOAK_ALLOW = allow;
  try {
    planStores(
      { store: [{ kind, schema: schema?.split(' ') }], command: command.split(' '), ...rest } as never,
      folder,
    );
    return undefined;
  } catch (error) {
    return / names (\S+), which is not the throwaway/.exec(String(error))?.[1] ?? error;
  }
}

t.test("a schema's command may name no server of the user's", async (t) => {
  for (const [schema, server] of Object.entries({
    'psql postgres://me:word@localhost/dev -f a.sql': 'localhost:5432',
    'psql -p 5544': 'localhost:5544',
    'psql postgres://127.0.0.1:5999/unseen': 'localhost:5999',
    'psql postgres://db.example.test/app': 'db.example.test:5432',
    [`psql -h ${folder}`]: postgres,
    [`redis-cli -s ${cache} flushall`]: cache,
    'psql {postgres.url}': undefined,
    'psql postgres://{postgres.user}@localhost:{postgres.port}/app': undefined,
    'sh -c psql postgres://me@127.0.0.1:$PGPORT/app $DATABASE_URL': undefined,
  }))
    t.equal(refusedFor('postgres', { schema }), server, schema);
});

t.test('unless SOAK_ALLOW lists that very server', async (t) => {
  const schema = 'psql postgres://localhost/dev';
  t.equal(refusedFor('postgres', { schema }, '5432'), undefined);
  t.equal(refusedFor('postgres', { schema: `psql -h ${folder}` }, postgres), undefined);
  t.equal(refusedFor('postgres', { schema }, 'localhost,6379'), 'localhost:5432');
});

t.test("a service may name a server only by a URL of another kind than its store's", async (t) => {
  for (const [kind, service, server] of [
    ['postgres', { command: 'app --db postgres://me:word@localhost:5544/dev' }, 'localhost:5544'],
    ['postgres', { command: 'app --db localhost:5432' }, 'localhost:5432'],
    ['postgres', { env: { DATABASE_URL: 'postgres://db.example.test/dev' } }, 'db.example.test:5432'],
    ['postgres', { env: { PGPORT: '5544' } }, 'localhost:5544'],
    ['postgres', { env: { MAIN: 'port=5544 user=me dbname=dev' } }, 'localhost:5544'],
    ['postgres', { env: { PGHOST: folder } }, postgres],
    ['redis', { env: { REDIS_URL: `unix://${cache}` } }, cache],
    ['redis', { files: { 'a.json': '{"redis":"localhost:6400"}' } }, 'localhost:6400'],
    ['redis', { files: { 'a.json': '{"redis":"{redis.url}","auth":"http://localhost:9000"}' } }, undefined],
    ['redis', { files: { 'a.json': '{"redis": {"host": "localhost", "port": 6400}}' } }, 'localhost:6400'],
    ['redis', { command: 'app --peers http://localhost:9000,tcp://localhost:6400' }, 'localhost:6400'],
    ['redis', { command: 'env API_HOST=http://127.0.0.1:9000 REDIS_PORT=6400 app' }, 'localhost:6400'],
    ['postgres', { env: { DB_HOST: 'localhost:5544' } }, 'localhost:5544'],
    ['postgres', { env: { DB: 'postgresql+psycopg://localhost:5544/dev' } }, 'localhost:5544'],
    ['postgres', { schema: 'migrate', env: { REDIS_URL: 'redis://localhost' } }, undefined],
  ] as const)
    t.equal(refusedFor(kind, service), server, JSON.stringify(service));
});
