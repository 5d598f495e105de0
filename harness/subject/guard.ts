// Keeps a process on loopback. Every TCP client in Node ends at Socket.connect, and no name is looked up on the way.
import dgram from 'node:dgram';
import dns from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';
import { isIP, Socket, type LookupFunction } from 'node:net';
import { promisify } from 'node:util';
import { nodeSocket } from '../../basics/node-internals.ts';
import { isLoopback, type GuardPolicy } from './guard-policy.ts';

type Method = (this: never, ...args: unknown[]) => unknown;
type Callback = (error: Error | null, ...results: unknown[]) => void;
interface ConnectOptions {
  host?: string;
  port?: unknown;
  path?: string;
  lookup?: LookupFunction;
}

/** A name's address never changes, so a client may keep it. */
const TTL_SECONDS = 60;

export function installGuard(policy: GuardPolicy): void {
  guardTcp(policy);
  guardUdp(policy);
  guardLookups(policy);
  guardQueries(policy);
  syncBuiltinESMExports();
}

function replace(target: object, name: string, wrap: (original: Method) => Method): void {
  const original = Reflect.get(target, name) as Method;
  const wrapped = wrap(original);
  // util.promisify() reads the shape of the results from a symbol on the function.
  for (const symbol of Object.getOwnPropertySymbols(original)) {
    if (symbol !== promisify.custom) Reflect.set(wrapped, symbol, Reflect.get(original, symbol));
  }
  Reflect.set(target, name, wrapped);
}

function guardTcp(policy: GuardPolicy): void {
  replace(Socket.prototype, 'connect', (connect) => {
    return function (...given) {
      const args = nodeSocket.connectArguments(given);
      const options = connectOptions(args);
      const redirect = (changes: ConnectOptions): unknown =>
        connect.call(
          this,
          { ...options, ...changes },
          args.find((arg) => typeof arg === 'function'),
        );
      // Failing as a look-up takes the socket through its usual states.
      const fail = (error: Error, changes?: ConnectOptions): unknown =>
        redirect({ ...changes, host: 'refused.invalid', lookup: (_, __, done) => process.nextTick(done, error) });

      if (options.path) {
        const error = policy.refuseSocket(options.path);
        return error ? fail(error, { path: undefined, port: 1 }) : connect.apply(this, given);
      }
      const host = options.host || 'localhost';
      const port = policy.mappedPort(host, options.port);
      if (port !== undefined) return redirect({ host: '127.0.0.1', port });
      // The subject's own resolver could send even "localhost" elsewhere.
      if (isLoopback(host) && policy.allowsLoopback(options.port))
        return options.lookup ? redirect({ lookup: undefined }) : connect.apply(this, given);
      return fail(policy.refuse(host, options.port));
    };
  });
}

function connectOptions([first, second]: unknown[]): ConnectOptions {
  if (typeof first === 'object' && first !== null) return first;
  if (typeof first === 'string' && Number.isNaN(Number(first))) return { path: first };
  return { port: first, host: typeof second === 'string' ? second : undefined };
}

function guardUdp(policy: GuardPolicy): void {
  for (const name of ['send', 'connect']) {
    replace(dgram.Socket.prototype, name, (original) => {
      return function (this: dgram.Socket, ...args) {
        const at = args.findLastIndex(
          (arg, index) => index > 0 && typeof arg === 'string' && Number.isNaN(Number(arg)),
        );
        const host = args[at] as string | undefined;
        if (!host || isLoopback(host)) return original.apply(this as never, args);
        const error = policy.refuse(host, args[at - 1]);
        const callback = args.find((arg) => typeof arg === 'function') as Callback | undefined;
        return process.nextTick(() => (callback ? callback(error) : this.emit('error', error)));
      };
    });
  }
}

function guardLookups(policy: GuardPolicy): void {
  // An address is "looked up" without a query, so the real function gives the alias in the shape that was asked for.
  const safeName = (host: unknown): unknown =>
    typeof host !== 'string' || !host || isIP(host) !== 0 || isLoopback(host)
      ? host
      : (policy.aliasOf(host) ?? policy.refuse(host));
  replace(dns, 'lookup', (lookup) => {
    return function (host, ...rest) {
      const name = safeName(host);
      return name instanceof Error ? process.nextTick(rest.at(-1) as Callback, name) : lookup.call(this, name, ...rest);
    };
  });
  replace(dns.promises, 'lookup', (lookup) => {
    return function (host, ...rest) {
      const name = safeName(host);
      return name instanceof Error ? Promise.reject(name) : lookup.call(this, name, ...rest);
    };
  });
}

/** These go to a name server whatever the name, so the guard answers them all. */
function guardQueries(policy: GuardPolicy): void {
  const answer = async (query: string, host: string, detail: unknown): Promise<unknown[]> => {
    const address = isLoopback(host) ? '127.0.0.1' : policy.aliasOf(host);
    if (!address) throw policy.refuse(host);
    const isOfType = (type: string): boolean =>
      query === 'resolve' && (typeof detail === 'string' ? detail : 'A') === type;
    if (query === 'resolve4' && (detail as dns.ResolveOptions | undefined)?.ttl) return [{ address, ttl: TTL_SECONDS }];
    if (query === 'resolve4' || isOfType('A')) return [address];
    if (query === 'resolveAny' || isOfType('ANY')) return [{ address, ttl: TTL_SECONDS, type: 'A' }];
    // Upstreams listen on IPv4 only, so there is no AAAA record either.
    throw Object.assign(new Error(`${query} ENODATA ${host}`), { code: 'ENODATA', hostname: host });
  };
  const queries = Object.keys(dns).filter((name) => /^(resolve|reverse|lookupService)/.test(name));
  for (const query of queries) {
    const promised = (host: unknown, detail: unknown): Promise<unknown[]> => answer(query, String(host), detail);
    const withCallback = (host: unknown, ...rest: unknown[]): void => {
      const done = rest.at(-1) as Callback;
      promised(host, rest[0]).then((addresses) => done(null, addresses), done);
    };
    for (const target of [dns, dns.Resolver.prototype]) Reflect.set(target, query, withCallback);
    for (const target of [dns.promises, dns.promises.Resolver.prototype]) Reflect.set(target, query, promised);
  }
}
