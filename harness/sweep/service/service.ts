// Makes a description ready for use: its scripts are loaded, its names checked, and its defaults filled in.
import { isAbsolute, normalize, sep } from 'node:path';
import { InputError, inside, insideAsync, type InputPath } from '../../../basics/input/input-error.ts';
import { contains } from '../../../basics/input/validate.ts';
import { spelledAs } from '../../../basics/input/nearest.ts';
import { isRecord } from '../../../basics/input/validate.ts';
import type { Declared } from '../../../logs/declared-secrets.ts';
import type { Secrets } from '../../../logs/secrets.ts';
import type { CallRequest } from '../../client/call.ts';
import type { StorePlan } from '../../stores/store-servers.ts';
import { isLoopback, normalHost } from '../../subject/guard-policy.ts';
import { ERROR_EVENT } from '../replies/answer.ts';
import type { ClientKind } from '../probes/probe.ts';
import type { SweepSettings } from '../settings.ts';
import { judgedOf, type NamedUpstream } from './judged-names.ts';
import { checkKeptPlace } from './kept-values.ts';
import { addressValues, checkPlaceholders, withoutPlaceholders } from './placeholders.ts';
import { requestOf } from './request.ts';
import type { Description } from './schema.ts';
import { planStores, storeValues } from './store-plans.ts';
import { planUpstream, type UpstreamPlan } from './upstream-plan.ts';

export interface Service {
  /** The command's working folder. */
  folder: string;
  command: string[] | undefined;
  /** Set in place of a command, if it is already running. */
  address: { host: string; port: number } | undefined;
  env: Record<string, string>;
  files: Record<string, string>;
  ports: string[];
  ready: NonNullable<Description['ready']>;
  client: ClientKind;
  upstreams: UpstreamPlan[];
  stores: StorePlan[];
  settings: SweepSettings;
  isFull: boolean;
  /** Hosts and globs whose refusal by the network guard is expected. */
  allowedRefusals: string[];
  /** What the user has listed as secret, and all else that they gave and that may hold one. */
  given: { secrets: Declared[]; requests: CallRequest[]; commands: string[][] };
}

/** Its errors have the path of the mistake in the description. */
export async function resolveService(description: Description, folder: string): Promise<Service> {
  const { command, env = {}, files = {}, ports = [], ready = {}, client = 'http1', counters } = description;
  if (command && description.url) throw new InputError('a service has a command or a url, not both', ['url']);
  if (ready.path && ready.log) throw new InputError('takes one of path and log', ['ready', 'log']);
  for (const name of Object.keys(files)) {
    if (isAbsolute(name) || ['..', '.'].includes(normalize(name).split(sep)[0] ?? '') || name.endsWith('/'))
      throw new InputError('expected the name of a file inside {dir}', ['files', name]);
    if (Object.keys(files).some((other) => normalize(other).startsWith(normalize(name) + sep)))
      throw new InputError('another file needs a folder of this name', ['files', name]);
  }
  const named = upstreamsOf(description);
  const upstreams: UpstreamPlan[] = [];
  for (const [name, own, path] of named) {
    const planning = planUpstream(name, { messages: description.messages, ...own }, folder);
    upstreams.push(await insideAsync(path, planning));
  }
  const url = description.url === undefined ? undefined : inside(['url'], () => loopbackUrl(description.url ?? ''));
  const defaults = { folder, isGrpc: client === 'grpc' };
  const atUrl = url && url.pathname + url.search !== '/' && { request: url.pathname + url.search };
  const presets = upstreams.map(({ preset }) => preset);
  const errorEvent = description['error-pattern'] ?? ERROR_EVENT;
  const { until } = description;
  if (until && client !== 'ws') throw new InputError('is for the client ws', ['until']);
  // A service may report an error and keep the connection for the next turn.
  const isLast = (message: string): boolean =>
    [errorEvent, until ?? errorEvent].some((each) => contains(message, each));
  const webSocket = client === 'ws' ? { until: isLast } : undefined;
  const settings: SweepSettings = {
    ...judgedOf(description, named),
    request: inside(['request'], () =>
      requestOf({ ...atUrl, ...description.request }, { ...defaults, presets, webSocket }),
    ),
    setup: (description.setup ?? []).map(({ keep = {}, ...request }, index) =>
      inside(['setup', index], () => {
        for (const [name, place] of Object.entries(keep)) inside(['keep', name], () => checkKeptPlace(name, place));
        return { request: requestOf(request, { folder, isGrpc: false }), keep };
      }),
    ),
    counters: counters && {
      request: inside(['counters'], () => requestOf({ request: counters.path, headers: counters.headers }, defaults)),
      port: counters.port,
    },
    ignore: description.ignore ?? [],
    graceMs: description.grace ?? 2000,
    deadlineMs: description.deadline,
    readyMs: ready.timeout,
    errorEvent,
  };
  const raced = (['requests', 'then'] as const).flatMap((key) =>
    (description.race?.[key] ?? []).map((each, index) => inside(['race', key, index], () => requestOf(each, defaults))),
  );
  checkAllPlaceholders(description, named);
  const address = url && { host: url.hostname.replaceAll(/[[\]]/g, ''), port: Number(url.port || 80) };
  return {
    folder,
    command,
    address,
    env,
    files,
    ports,
    ready,
    client,
    upstreams,
    stores: planStores(description, folder),
    settings,
    isFull: description.full ?? false,
    allowedRefusals: description['allow-refusal'] ?? [],
    given: {
      secrets: description.secrets ?? [],
      requests: raced,
      commands: [command ?? [], ...(description.store ?? []).map(({ schema = [] }) => schema)],
    },
  };
}

export function learnSecrets({ env, files, ready, settings, given }: Service, secrets: Secrets): void {
  secrets.declare(given.secrets);
  // The subject inherits it, and the list may name its variables.
  secrets.learnEnvironment({ ...process.env, ...files });
  secrets.learnVariables(env, {});
  for (const command of given.commands) secrets.learnCommand(command);
  const { request, setup, counters } = settings;
  for (const each of [
    request,
    ready.path,
    counters?.request,
    ...setup.map((step) => step.request),
    ...given.requests,
  ]) {
    const { path, headers = {}, body, json }: CallRequest = typeof each === 'string' ? { path: each } : (each ?? {});
    // What a placeholder stands for is learnt when it is kept.
    const unfilled = Object.entries(headers).map(([name, value]) => [name, withoutPlaceholders(String(value))]);
    secrets.learnRequest({ path: withoutPlaceholders(path ?? ''), headers: Object.fromEntries(unfilled) }, 'given');
    secrets.learnText(withoutPlaceholders(typeof body === 'string' ? body : (JSON.stringify(json) ?? '')), 'given');
  }
}

function upstreamsOf({ upstream, upstreams, ports = [], store = [] }: Description): NamedUpstream[] {
  if (!upstream && !upstreams && store.length > 0) return [];
  if (!upstreams) return [['', upstream ?? {}, ['upstream']]];
  if (upstream) throw new InputError('a service has "upstream" or "upstreams", not both', ['upstream']);
  const named = Object.entries(upstreams).map(([name, own]): NamedUpstream => [name, own, ['upstreams', name]]);
  if (named.length === 0) throw new InputError('is empty', ['upstreams']);
  const taken = {
    names: [...ports, ...store.map(({ kind }) => kind)],
    hosts: new Set<string>(),
    ports: new Set<number | undefined>(),
  };
  for (const [name, { hosts = [], port }, path] of named) {
    if (spelledAs(name, taken.names)) throw new InputError('another upstream, port or store has this name', path);
    if (port !== undefined && taken.ports.has(port)) throw new InputError('another upstream has it', [...path, 'port']);
    const shared = hosts.find((host) => taken.hosts.has(normalHost(host)));
    if (shared) throw new InputError(`another upstream answers for ${shared}`, [...path, 'hosts']);
    taken.names.push(name);
    taken.ports.add(port);
    for (const host of hosts) taken.hosts.add(normalHost(host));
  }
  return named;
}

function loopbackUrl(text: string): URL {
  const url = URL.parse(/^\w+:\/\//.test(text) ? text : `http://${text}`);
  if (url?.protocol !== 'http:') throw new InputError('expected a URL such as http://127.0.0.1:8080');
  if (!isLoopback(url.hostname.replaceAll(/[[\]]/g, '')))
    throw new InputError(
      `${url.hostname} is not on loopback, and a sweep breaks what it is aimed at; run a copy of the service on 127.0.0.1`,
    );
  return url;
}

function checkAllPlaceholders(description: Description, upstreams: NamedUpstream[]): void {
  const names = [...upstreams.map(([name]) => name || 'upstream'), ...(description.ports ?? [])];
  const stores = storeValues((description.store ?? []).map(({ kind }) => ({ kind, environment: {} })));
  const values = new Map([...names.flatMap((name) => addressValues(name, 0)), ...stores]);
  const unfit = new Map<string, string>();
  if (upstreams.length > 1 && !names.includes('upstream'))
    unfit.set('upstream', `could be any of several; name one, as in {${names[0]}.url}`);
  const setup = description.setup ?? [];
  for (const { keep = {} } of setup)
    for (const name of Object.keys(keep)) unfit.set(name, 'has no value yet here: a later request of "setup" keeps it');
  const check = (value: unknown, path: InputPath): void => {
    if (typeof value === 'string') inside(path, () => checkPlaceholders(value, values, unfit));
    else if (Array.isArray(value)) value.forEach((item, index) => check(item, [...path, index]));
    else if (isRecord(value)) for (const [key, item] of Object.entries(value)) check(item, [...path, key]);
  };
  for (const key of ['command', 'env', 'files', 'ready', 'store'] as const) check(description[key], [key]);
  for (const [index, step] of setup.entries()) {
    check(step, ['setup', index]);
    for (const name of Object.keys(step.keep ?? {})) if (unfit.delete(name)) values.set(name, '');
  }
  for (const key of ['request', 'counters', 'race'] as const) check(description[key], [key]);
}
