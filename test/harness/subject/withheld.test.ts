import t from 'tap';
import { joinGuards } from '../../../harness/report/guard-words.ts';
import { allowedTexts, portsNamedIn } from '../../../harness/subject/named.ts';
import { withheldIn } from '../../../harness/subject/withheld.ts';

t.test('a variable is withheld by its name', async (t) => {
  const names =
    `DATABASE_URL PGSERVICE PGHOST PGPASSFILE PGPORT REDIS_URL REDISHOST UPSTASH_REDIS_REST_URL MYSQL_PWD MONGODB_URI
    APP_DSN DB_HOST DB_READ_HOST TEST_DATABASE_URL SPRING_DATASOURCE_URL CELERY_BROKER_URL KAFKA_BROKERS db_host
    ConnectionStrings__Main`.split(/\s+/);
  t.same(withheldIn(Object.fromEntries(names.map((name) => [name, 'x']))), names.toSorted());
});

t.test('or by its value', async (t) => {
  for (const CACHE of [
    'redis://cache:6379',
    'postgresql+psycopg://me@db/app',
    'mongodb+srv://cluster.example.test',
    'amqps://broker',
    'jdbc:oracle:thin:@db:1521:app',
    'host=db user=me',
    'dbname=app',
    'localhost:6379',
    '10.99.0.1:6379',
    '[::1]:5432/app',
    'one:9092,two:9092',
    'Server=db;Database=app',
    'me:word@tcp(db:3306)/app',
    '{"url":"rediss://cache"}',
  ])
    t.same(withheldIn({ CACHE }), ['CACHE'], CACHE);
});

t.test('others are inherited, as are those in SOAK_ALLOW', async (t) => {
  const env = {
    PATH: '/usr/lib/postgresql/15/bin:/opt/redis/bin',
    PWD: '/home/me/redis',
    PGP_KEY: 'x',
    DBUS_SESSION_BUS_ADDRESS: 'unix:path=/run/bus',
    DB_POOL_SIZE: '5',
    BILLING_URL: 'https://billing.example.test',
    LISTEN: 'localhost:8080',
    PEER: 'localhost:63790',
    PGHOST: '',
    REDIS_URL: 'redis://localhost',
    SOAK_ALLOW: 'REDIS_URL, 5433',
  };
  t.same(withheldIn(env), []);
  t.same(portsNamedIn(allowedTexts(env)), [6379, 5433]);
});

t.test('the ways to name a loopback server', async (t) => {
  for (const [text, ports] of Object.entries({
    'URL=postgres://me:word@127.0.0.1:5433/app': [5433],
    'URL=http://[::1]:81/x': [81],
    'app --cache :6380': [6380],
    'DB_PORT=5434': [5434],
    '{ "redisPort": 6381 }': [6381],
    'psql -p 5435': [5435],
    'URL=redis://localhost/0': [6379],
    'PGHOST=localhost': [],
    'TIMEOUT=6379': [],
    'URL=redis://cache.example.test:6379': [],
    'URL=redis://localhost.example.test': [],
    'URL=redis://127.0.0.1:{redis.port}': [],
  }))
    t.same(portsNamedIn([text]), ports, text);
});

t.test('merged shards have the weakest of their guards', async (t) => {
  const shard = (kind: string, refused: string[]) => ({ guard: { kind, refused, withheld: [] } }) as never;
  t.hasStrict(joinGuards([shard('namespace', ['a:1']), shard('proxy', ['b:1'])]), {
    kind: 'proxy',
    refused: ['a:1', 'b:1'],
  });
});
