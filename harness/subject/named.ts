// Which of the machine's own servers a user has named, in a service file, on a command line or in SOAK_ALLOW.
const LOOPBACK = String.raw`(?<![\w.])(?:localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1?\])(?![\w.-])`;
/** As in `localhost:6379`, or `:6379` as a word of its own. */
const WITH_PORT = new RegExp(String.raw`(?:${LOOPBACK}"?|(?<=(?:^|[\s=(])["']?|[:,[]["'])):(\d{1,5})\b`, 'gi');
/** As in `DB_PORT=5432`, `--port 5432`, `"redisPort": 6379` and `-p 5432`. */
const PORT_SETTING = /(?:port|(?<!\S)-p)["']?[\s=:]*["']?(\d{1,5})\b/gi;
/** As in `DB_HOST=db.example.com`, `"host": "db"` and `-h db`. A path or a placeholder is on this machine. */
const OTHER_HOST = new RegExp(
  String.raw`(?:(?<!local)host(?:name)?|(?<!\S)-h)["']?[ =:]+["']?(?!(?:\w+://)?${LOOPBACK})\w`,
  'i',
);
/** As in `redis://localhost`. A host alone names no port, since another setting may give it. */
const URL_WITHOUT_PORT = new RegExp(
  String.raw`(?<![\w+])(\w+)(?:\+\w+)?://(?:[^\s/@]*@)?${LOOPBACK}(?![:{]|\S{0,500}[?&;]port=)`,
  'gi',
);
const USUAL_PORTS: [scheme: RegExp, port: number][] = [
  [/^(postgres(ql)?|postgis|pgsql)$/i, 5432],
  [/^(mysql2?|mariadb)$/i, 3306],
  [/^(rediss?|valkeys?)$/i, 6379],
  [/^mongodb$/i, 27_017],
  [/^amqp$/i, 5672],
  [/^memcached?$/i, 11_211],
  [/^nats$/i, 4222],
  [/^(http|ws)$/i, 80],
  [/^(https|wss)$/i, 443],
];
const COMMENT = /(?<!\S)(?:#|\/\/).*|^[ \t]*;.*|(?<!\S)\/\*[\s*](?:[^]*?\*\/|[^]*)|<!--(?:[^]*?-->|[^]*)/gm;
const PATH = /\/[\w.-][\w./-]*/g;
/** As in `PGHOST=/tmp`, `psql -h /tmp` and `postgres://%2Ftmp`. */
const PATH_AS_HOST = /(?:host|(?<!\S)-h)["']?[\s=:]*["']?((?:\/|%2f)[\w./%-]+)|(?:\/\/|@)(%2f[\w.%-]+)/gi;

/** The names of variables, loopback addresses and paths of Unix sockets in SOAK_ALLOW. */
export function allowedWords({ SOAK_ALLOW: list = '' }: NodeJS.ProcessEnv): string[] {
  return list.split(/[\s,]+/).filter(Boolean);
}

/** Set where servers come and go during the run, as Docker's do. */
export function allowsAllLoopback(env: NodeJS.ProcessEnv): boolean {
  return allowedWords(env).includes('localhost');
}

/** What SOAK_ALLOW names, itself or through a variable. */
export function allowedTexts(env: NodeJS.ProcessEnv): string[] {
  return allowedWords(env).map((word) => {
    if (/^\d+$/.test(word)) return `localhost:${word}`;
    if (word.startsWith('/')) return `host=${word}`;
    return env[word] === undefined ? word : `${word}=${env[word]}`;
  });
}

export function textsOf(command: readonly string[], env: Record<string, unknown> = {}): string[] {
  return [command.join(' '), ...Object.entries(env).map(([name, value]) => `${name}=${String(value)}`)];
}

/**
 * A scenario that passes on `...process.env` has named nothing by that, though a `.env` file may have filled it.
 * Outside a scenario's process, the variables come from a service file, where each was written on purpose.
 */
export function withoutInherited<Value>(env: Record<string, Value>, inherited = process.env): Record<string, Value> {
  if (!inherited.SOAK_SCRATCH) return env;
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => String(value) !== inherited[name]));
}

export function portsNamedIn(texts: readonly string[]): number[] {
  const plain = texts.map(withoutComments);
  // A port alone may be that host's.
  const forms = plain.some((text) => OTHER_HOST.test(text)) ? [WITH_PORT] : [WITH_PORT, PORT_SETTING];
  return plain.flatMap((text) => [
    ...forms.flatMap((form) => [...text.matchAll(form)].map(([, port]) => Number(port))),
    ...[...text.matchAll(URL_WITHOUT_PORT)].flatMap(([, scheme = '']) => usualPortOf(scheme) ?? []),
  ]);
}

/** There is none for a scheme that does not say what kind of server it leads to, such as `tcp`. */
export function usualPortOf(scheme: string): number | undefined {
  return USUAL_PORTS.find(([each]) => each.test(scheme))?.[1];
}

/** `hosts` are the paths that are given as a host, which is how PostgreSQL's clients name a socket's folder. */
export function pathsNamedIn(texts: readonly string[]): { all: string[]; hosts: string[] } {
  const plain = texts.map(withoutComments);
  const decode = (text: string): string => text.replaceAll(/%2f/gi, '/');
  return {
    all: plain.flatMap((text) => decode(text).match(PATH) ?? []),
    hosts: plain.flatMap((text) =>
      [...text.matchAll(PATH_AS_HOST)].map(([, set, inUrl]) => decode(set ?? inUrl ?? '')),
    ),
  };
}

function withoutComments(text: string): string {
  return text.replaceAll(COMMENT, '');
}
