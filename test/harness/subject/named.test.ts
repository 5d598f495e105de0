import { writeFileSync } from 'node:fs';
import t from 'tap';
import { validate } from '../../../basics/input/validate.ts';
import { allowedTexts, pathsNamedIn, portsNamedIn, textsOf } from '../../../harness/subject/named.ts';
import { hostGlob } from '../../../harness/subject/network.ts';
import { explainUnexpected, IN_COMMAND, isAllowed } from '../../../harness/subject/refusal-words.ts';
import { isOfSystem } from '../../../harness/subject/unix-sockets.ts';
import { withheldIn, withoutWithheld } from '../../../harness/subject/withheld.ts';

t.test("a usual port comes only from a URL's scheme", async (t) => {
  for (const [text, ports] of Object.entries({
    'node app.js --host 127.0.0.1 --redis {redis.url}': [],
    'psql -h 127.0.0.1 -p {postgres.port}': [],
    'uvicorn feedback:app --host 127.0.0.1': [],
    '{"listen":"127.0.0.1","redis":"{redis.url}","db":"{postgres.url}"}': [],
    'postgres://localhost/app?port={postgres.port}': [],
    'app --db {postgres.url} --origin http://localhost': [80],
    'postgresql+psycopg://me:word@localhost/app': [5432],
    'jdbc:mysql://127.0.0.1/app': [3306],
  }))
    t.same(portsNamedIn([text]), ports, text);
  t.same(portsNamedIn(textsOf([], { REDIS_HOST: '127.0.0.1', REDIS_PORT: '{redis.port}' })), []);
  t.same(portsNamedIn(textsOf([], { DB_HOST: 'localhost', DB_PORT: 5433 })), [5433]);
});

t.test('a port alone names nothing beside a host that is elsewhere', async (t) => {
  t.same(portsNamedIn(textsOf([], { CACHE_HOST: 'cache.example.test', CACHE_PORT: 6379, OWN: 'localhost:81' })), [81]);
  for (const text of ['{"host": "db", "port": 5432}', 'psql -h 192.0.2.1 -p 5432', 'hostname: db\nport: 5432'])
    t.same(portsNamedIn([text]), [], text);
  t.same(portsNamedIn(['env PGHOST=localhost PGPORT=5432 AUTH=http://localhost:81 app']), [81, 5432]);
  for (const host of ['127.0.0.1', '::1', '/tmp', '{redis.host}', 'http://localhost'])
    t.same(portsNamedIn([`host: "${host}"\nport: 5432`]).at(0), 5432, host);
});

t.test('a comment names nothing, nor does a number in JSON', async (t) => {
  for (const text of [
    '# was localhost:6379',
    'url: x # port: 6379',
    '// redis://localhost',
    '; port=6379',
    '/*\n localhost:6379\n */',
    '<!-- localhost:6379 -->',
    '{"timeout":6379}',
  ])
    t.same(portsNamedIn([`${text}\nlocalhost:81`]), [81], text);
  t.same(portsNamedIn(['{"cache":":6380"}']), [6380]);
});

t.test("a folder names PostgreSQL's socket only where it is given as a host", async (t) => {
  t.same(pathsNamedIn(['app --uploads /tmp', 'TMPDIR=/tmp', '# host=/tmp']).hosts, []);
  for (const text of [
    'PGHOST=/tmp',
    'psql -h /tmp',
    'host: "/tmp"',
    'postgres:///app?host=%2Ftmp',
    'postgres://me@%2Ftmp/app',
  ])
    t.same(pathsNamedIn([text]).hosts, ['/tmp'], text);
  t.same(pathsNamedIn(allowedTexts({ SOAK_ALLOW: '/tmp' })).hosts, ['/tmp']);
});

t.test("the system's Unix sockets are told from the user's", async (t) => {
  const system = ['/run/dbus/system_bus_socket', '/var/run/nscd/socket', '/run/user/7/bus', '/tmp/.X11-unix/X0'];
  const users = ['/run/user/7/cache.sock', '/h/docker/dev.sock', '/h/run/systemd/a.sock', '/run/business.sock'];
  t.same([...system, ...users].filter(isOfSystem), system);
});

t.test('the refusal of a Unix socket says how to name it, and how to expect it', async (t) => {
  const path = '/tmp/.s.PGSQL.5432';
  t.match(
    explainUnexpected(path, IN_COMMAND),
    `SOAK_ALLOW=${path} before the command, or expect it with --allow-refusal ${path}`,
  );
  t.same(
    [path, '/tmp/*', '/run/*'].map((each) => isAllowed(path, [validate(hostGlob, each)])),
    [true, true, false],
  );
});

t.test('a variable that names an SQLite file is withheld', async (t) => {
  const names = ['DB_PATH', 'DB_FILE', 'DATABASE', 'DATABASE_PATH', 'SQLITE_PATH', 'APP_DB_FILE'];
  t.same(withheldIn(Object.fromEntries(names.map((name) => [name, 'x']))), names.toSorted());
  for (const STORE of ['file:/h/dev.db', 'file:dev.db?mode=rw', '/h/a.sqlite3', 'a.sqlite', 'sqlite:data'])
    t.same(withheldIn({ STORE }), ['STORE'], STORE);
  t.same(withheldIn({ PWD: '/h/app.db', USE_DB: '1', DB_PASSWORD_FILE: '/h/word', TABLE: '/h/a.dbf' }), []);
});

t.test('and it stays set, so that no .env file puts a real one in its place', async (t) => {
  const env = withoutWithheld({ DB_PATH: 'data', STORE: 'sqlite:///a.db', REDIS_URL: 'redis://cache', MODE: 'x' });
  t.same(Object.keys(env), ['DB_PATH', 'STORE', 'MODE']);
  for (const path of [env.DB_PATH, env.STORE]) t.throws(() => writeFileSync(path, ''), { code: 'ENOTDIR' });
});
