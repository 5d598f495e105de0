// Refuses settings that lead to a real server where a store was meant. Most come from a shell, which has put the
// user's own address in the place of "$DATABASE_URL" before we see the command. Only SOAK_ALLOW says that it is meant.
import { InputError } from '../../basics/input/input-error.ts';
import { isLoopback } from '../subject/guard-policy.ts';
import { MachineServers } from '../subject/machine-servers.ts';
import { allowedTexts, portsNamedIn, textsOf, usualPortOf, withoutInherited } from '../subject/named.ts';
import { socketsNamedIn } from '../subject/unix-sockets.ts';
import type { StoreKind } from './servers/backend.ts';

const KINDS = {
  postgres: { variable: 'DATABASE_URL', port: 5432, schemes: 'postgres(?:ql)?|postgis|pgsql' },
  redis: { variable: 'REDIS_URL', port: 6379, schemes: 'rediss?|valkeys?' },
};
const ANY_URL = /(?<![\w+-])(\w+)(?:\+\w+)?:\/\/[^\s"',;]+/g;

/** A schema's command is for the store alone, so it may name no server of any kind. */
export function checkSchemaCommand(kind: StoreKind, command: readonly string[]): void {
  const texts = textsOf(command);
  refuse(kind, "the schema's command", [...serversNamedIn(texts), ...fixedAddressesIn(kind, texts)]);
}

/** A service may name the user's other servers, by a URL that shows them to be of another kind than its store. */
export function checkSettings(kind: StoreKind, what: string, texts: readonly string[]): void {
  const { port } = KINDS[kind];
  const urls = texts.flatMap((text) => [...text.matchAll(ANY_URL)]);
  const ofOtherKinds = serversNamedIn(
    urls.flatMap(([url, scheme = '']) => ((usualPortOf(scheme) ?? port) === port ? [] : url)),
  );
  refuse(
    kind,
    what,
    serversNamedIn(texts).filter((server) => !ofOtherKinds.includes(server)),
  );
}

/** These take the place of the store's own variables, for the schema's command too. */
export function checkVariables(kind: StoreKind, env: Record<string, string>): void {
  const { variable } = KINDS[kind];
  refuse(kind, variable, fixedAddressesIn(kind, [env[variable] ?? '']));
  for (const [name, value] of Object.entries(withoutInherited(env))) checkSettings(kind, name, [`${name}=${value}`]);
}

/** Those that were there when the run began, as SOAK_ALLOW would list them. */
function serversNamedIn(texts: readonly string[]): string[] {
  const { listeners = [], paths = [], namedPaths = [] } = MachineServers.around()?.survey ?? {};
  const ports = portsNamedIn(texts).filter((port) => listeners.some((listener) => listener.port === port));
  return [...ports.map((port) => `localhost:${port}`), ...socketsNamedIn(texts, [...paths, ...namedPaths])];
}

/** A store's port is not known beforehand, so a URL that is written out leads elsewhere, whether or not we see a server there. */
function fixedAddressesIn(kind: StoreKind, texts: readonly string[]): string[] {
  const { schemes, port: usual } = KINDS[kind];
  const url = String.raw`\b(?:${schemes})(?:\+\w+)?://(?:[^\s/@]*@)?([\w.-]+|\[[\da-f:]+\])(?::(\d+))?(?![^\s/?"'])(?!\S{0,500}[?&;]port=)`;
  return texts
    .flatMap((text) => [...text.matchAll(new RegExp(url, 'gi'))])
    .map(([, host = '', port = usual]) => `${isLoopback(host.replaceAll(/[[\]]/g, '')) ? 'localhost' : host}:${port}`);
}

function refuse(kind: StoreKind, what: string, servers: readonly string[]): void {
  const texts = allowedTexts(process.env);
  const allowed = [...portsNamedIn(texts).map((port) => `localhost:${port}`), ...socketsNamedIn(texts, servers)];
  const server = servers.find((each) => !allowed.includes(each));
  if (!server) return;
  const ifMeant = /^(\/|localhost:)/.test(server)
    ? `; if you do mean that server, put SOAK_ALLOW=${server} before the command`
    : '';
  throw new InputError(
    `${what} names ${server}, which is not the throwaway ${kind} store, so it was not run. ` +
      `Write {${kind}.url} there, or use single quotes if your shell has filled in $${KINDS[kind].variable}${ifMeant}`,
  );
}
