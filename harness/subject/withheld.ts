// The shell's variables that point to a database or a broker. No program of the user's inherits them.
import { allowedWords } from './named.ts';

const PRODUCTS =
  'POSTGRES(QL)?|REDIS(CLI|CLOUD|TOGO)?|VALKEY|MYSQL|MARIADB|MONGO(DB)?|MSSQL|SQLITE3?|MEMCACHED?|CASSANDRA|CLICKHOUSE|ELASTICSEARCH|RABBITMQ|AMQP|KAFKA|NATS';
const PLACES = 'URL|URI|HOST|HOSTS|HOSTNAME|PORT|ADDR|ADDRESS|SOCKET|SERVER|ENDPOINT|CONNECTION(_STRING)?';
const NAME_OF_FILE = /^(DB|DATABASE)$|(^|_)(DB|DATABASE|SQLITE3?)_?(PATH|FILE|FILE_?NAME|DIR|LOCATION)$/;
/** An SQLite file, perhaps with options after it. */
const FILE = /^sqlite3?[:+]|\.(db3?|sqlite3?)($|[?;])/i;
const NAMES = [
  // PGP_KEY and PGID are not libpq's.
  /^PG(?!P(_|$)|ID$)/,
  /^(MYSQL|REDIS|MONGO)/,
  new RegExp(`(^|_)(${PRODUCTS})(_|$)`),
  new RegExp(`(^|_)(DB|DATABASE|DATASOURCE|PG|SQL|BROKER)(_\\w+)?_?(${PLACES})$`),
  NAME_OF_FILE,
  /(^|_)(DSN|CONNECTION_?STRINGS?)(_|$)/,
];
const SCHEMES =
  'postgres(ql)?|postgis|pgsql|rediss?|valkeys?|mysqlx?2?|mariadb|mongodb|mssql|sqlserver|oracle|cockroachdb|clickhouse|cassandra|couchbases?|neo4j|bolt|libsql|prisma|memcached?|sqlite3?|amqps?|kafka|nats|mqtts?|pulsar';
/** Those of the usual databases and brokers. */
const PORTS = '1433|1521|3306|4222|5432|5433|5672|6379|6380|6432|9042|9092|11211|26257|26379|27017';
const VALUES = [
  new RegExp(`(^|[^a-z])(${SCHEMES})([+-][\\w+-]+)?://`, 'i'),
  /(^|[\s="'])(jdbc|r2dbc):\w+:/i,
  // The keywords of libpq, PDO and ADO.NET, and the form of Go's MySQL driver.
  /(^|[\s;:])(dbname|hostaddr|initial catalog)\s*=/i,
  /^(?=(.*[\s;])?(host|server|data source)\s*=)(.*[\s;])?(port|user|user id|uid|password|database|sslmode)\s*=/i,
  /@(tcp|unix)\(.*\)\//,
  // An address with no scheme to tell by, as in `localhost:6379`.
  new RegExp(String.raw`(^|[\s,=@]|tcp://)([\w.-]*|\[[\da-f:]+\]):(${PORTS})($|[\s,;/?])`, 'i'),
  FILE,
];
/** npm puts a project's own scripts and settings into some of these, and a folder may have any name. */
const NEVER = /^(SOAK_|npm_(lifecycle|package)_|(NODE_OPTIONS|PATH|PWD|OLDPWD|INIT_CWD)$)/;

/** An address at which no client finds a server, and a path at which no file can be made. */
export const NOWHERE = '/dev/null/withheld-by-soak';

export function withheldIn(env: NodeJS.ProcessEnv): string[] {
  const allowed = allowedWords(env);
  return Object.entries(env)
    .filter(([name]) => !NEVER.test(name) && !allowed.includes(name))
    .filter(
      ([name, value]) =>
        value &&
        value !== NOWHERE &&
        (NAMES.some((each) => each.test(name.toUpperCase())) || VALUES.some((each) => each.test(value))),
    )
    .map(([name]) => name)
    .sort();
}

/** One that names a file is not left unset, since a `.env` file would then fill it, and nothing guards files. */
export function withoutWithheld(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = { ...env };
  for (const name of withheldIn(env))
    if (NAME_OF_FILE.test(name.toUpperCase()) || FILE.test(env[name] ?? '')) kept[name] = NOWHERE;
    else delete kept[name];
  return kept;
}

export function withheldNote(names: readonly string[]): string {
  return (
    `withheld from the programs that soak starts, as they may point to a real database: ${names.join(', ')}; ` +
    `to give one, set it under "env", or put SOAK_ALLOW=${names[0]} before the command`
  );
}
