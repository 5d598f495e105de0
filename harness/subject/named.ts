// Which of the machine's own servers a user has named, in a service file, on a command line or in SOAK_ALLOW.
const LOOPBACK = String.raw`(?<![\w.])(?:localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1?\])(?![\w.-])`;
const WITH_PORT = new RegExp(`(?:${LOOPBACK}|(?<=^|[\\s=("']))"?:(\\d{1,5})\\b`, 'gi');
/** As in `DB_PORT=5432`, `--port 5432`, `"redisPort": 6379` and `-p 5432`. */
const PORT_SETTING = /(?:port|(?<!\S)-p)["']?[\s=:]*["']?(\d{1,5})\b/gi;
/** A word beside a loopback host with no port, as in `redis://localhost` or `PGHOST=localhost`, stands for the usual port. */
const WITHOUT_PORT = new RegExp(`^.*${LOOPBACK}(?!:).*$`, 'gim');
const USUAL_PORTS: [RegExp, number][] = [
  [/postg|pg|psql|db|database/i, 5432],
  [/mysql|maria|db|database/i, 3306],
  [/redis|valkey/i, 6379],
  [/mongo/i, 27_017],
  [/amqp|rabbit/i, 5672],
  [/memcache/i, 11_211],
  [/nats/i, 4222],
  [/http:/i, 80],
  [/https:/i, 443],
];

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
  return allowedWords(env).map((word) =>
    /^\d+$/.test(word) ? `localhost:${word}` : env[word] === undefined ? word : `${word}=${env[word]}`,
  );
}

export function textsOf(command: readonly string[], env: Record<string, unknown> = {}): string[] {
  return [command.join(' '), ...Object.entries(env).map(([name, value]) => `${name}=${String(value)}`)];
}

export function portsNamedIn(texts: readonly string[]): number[] {
  return texts.flatMap((text) => [
    ...[...text.matchAll(WITH_PORT), ...text.matchAll(PORT_SETTING)].map(([, port]) => Number(port)),
    ...(text.match(WITHOUT_PORT) ?? []).flatMap((line) =>
      USUAL_PORTS.filter(([word]) => word.test(line)).map(([, port]) => port),
    ),
  ]);
}

export function pathsNamedIn(texts: readonly string[]): string[] {
  return texts.flatMap((text) => text.replaceAll(/%2f/gi, '/').match(/\/[\w.-][\w./-]*/g) ?? []);
}
