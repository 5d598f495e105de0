// How a program in any language is told of our proxy and of an upstream's authority.
import childProcess, { type SpawnSyncOptions } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { nodeChild } from '../../basics/node-internals.ts';
import { replace } from '../../basics/patch.ts';

export const PROXY_VARIABLE = /^(https?|all|grpc|no|no_grpc)_proxy$/i;
/** Of Node, OpenSSL (so Python, Ruby and PHP) and Go, requests, curl, gRPC, AWS's SDKs, httplib2 and Deno. */
const BUNDLE_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH',
  'AWS_CA_BUNDLE',
  'HTTPLIB2_CA_CERTS',
  'DENO_CERT',
];

export function bundleVariables(file: string): Record<string, string> {
  return Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, file]));
}

/** Clients differ in which letter case they read. */
export function proxyVariables(url: string): Record<string, string> {
  const lower = { http_proxy: url, https_proxy: url, no_proxy: 'localhost,127.0.0.1,::1' };
  const upper = Object.entries(lower).map(([name, value]) => [name.toUpperCase(), value]);
  return { ...lower, ...Object.fromEntries(upper), SOAK_PROXY: url };
}

/**
 * A Node process is guarded from within, and its calls go straight to their upstreams. So it does not see the proxy,
 * but passes it on to its children: `npm start` may be launching Python.
 */
export function bypassProxy(): void {
  const { env } = process;
  if (env.SOAK_PROXY)
    for (const [name, value] of Object.entries(proxyVariables(env.SOAK_PROXY)))
      if (PROXY_VARIABLE.test(name) && env[name] === value) delete env[name];
  nodeChild.addVariables(({ SOAK_PROXY: url }) => (url ? proxyVariables(url) : {}));
  passOnWhenWaiting(env.SOAK_PROXY);
}

/** A proxy other than the inherited one is this process's own, and cannot answer a child that it is waiting for. */
function passOnWhenWaiting(inherited: string | undefined): void {
  for (const name of ['spawnSync', 'execSync', 'execFileSync'] as const) {
    const original = childProcess[name] as (...args: unknown[]) => unknown;
    replace(childProcess, name, (command: unknown, ...rest: unknown[]) => {
      // The options come after the list of arguments, if there is one.
      const at = Array.isArray(rest[0]) || (!rest[0] && rest.length > 1) ? 1 : 0;
      const options = rest[at] as SpawnSyncOptions | undefined;
      const { SOAK_PROXY: url, ...env } = options?.env ?? process.env;
      if (url) rest[at] = { ...options, env: { ...(url === inherited && proxyVariables(url)), ...env } };
      return original(command, ...rest);
    });
  }
  syncBuiltinESMExports();
}
