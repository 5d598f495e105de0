// Prepares one start of a service's command: its ports, its files, and its words with the placeholders filled in.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { validate } from '../../../basics/input/validate.ts';
import { freePort } from '../../process/free-port.ts';
import type { StoreAddress } from '../../stores/store-servers.ts';
import { StartError, type ChildSettings } from '../../subject/child.ts';
import { allowNamedIn, MachineServers } from '../../subject/machine-servers.ts';
import { textsOf, withoutInherited } from '../../subject/named.ts';
import { addressValues, fill, type Values } from './placeholders.ts';
import { SCHEMAS } from './schema.ts';
import type { Service } from './service.ts';
import { storeValues } from './store-plans.ts';

const ATTEMPTS = 3;

export interface UpstreamAddress {
  name: string;
  url: string;
  port: number;
}

/** What a subject is told the addresses of. */
export interface Peers {
  upstreams: UpstreamAddress[];
  stores: readonly StoreAddress[];
}

export interface Launch extends Pick<ChildSettings, 'command' | 'cwd' | 'ready' | 'port' | 'readyPort'> {
  env: Record<string, string>;
  values: Values;
}

export function valuesOf(port: number, upstreams: UpstreamAddress[]): Map<string, string> {
  const values = new Map(upstreams.flatMap((each) => addressValues(each.name || 'upstream', each.port, each.url)));
  const sole = upstreams.length === 1 ? upstreams[0]?.url : values.get('upstream.url');
  if (sole) values.set('upstream', sole);
  return values.set('port', String(port));
}

/** `true` is how a file says "its port". */
export function portIn(text: string | undefined, values: Values): number {
  const filled = fill(text === undefined || text === 'true' ? '{port}' : text, values);
  return validate(SCHEMAS.port, filled, 'port');
}

/** It tries again if another process takes the port in between. */
export async function launch<Started>(
  service: Service,
  peers: Peers,
  dir: string,
  start: (prepared: Launch) => Promise<Started>,
): Promise<Started> {
  allowNamedIn([
    ...textsOf(service.command ?? [], withoutInherited(service.env)),
    ...Object.values(service.files ?? {}),
  ]);
  for (let attempt = 1; ; attempt++) {
    try {
      return await start(await prepare(service, peers, dir));
    } catch (error) {
      if (!(error instanceof StartError)) throw error;
      if (error.why === 'ended') {
        const [word = ''] = service.command ?? [];
        if (!/\.(ya?ml|json[c5]?)$/i.test(word)) throw error;
        throw new StartError(`${error.message}\nif it is a service file, write --service ${word}`, 'ended');
      }
      if (error.why === 'port-taken' && attempt < ATTEMPTS) continue;
      const advice =
        'it must listen on 127.0.0.1 at {port}, which is also its PORT; if it only needs longer, raise --ready-timeout, or "timeout" under "ready"';
      // Its daemon publishes the port on the machine's loopback, which a namespace does not see.
      const usesContainer =
        MachineServers.around()?.survey.guard === 'namespace' &&
        /\b(docker|podman|kubectl)\b/.test(String(service.command));
      const more = usesContainer ? '\nfor a service in a container, put SOAK_ALLOW=localhost before the command' : '';
      throw error.why === 'slow' ? new StartError(`${error.message}\n${advice}${more}`, 'slow') : error;
    }
  }
}

async function prepare(service: Service, { upstreams, stores }: Peers, dir: string): Promise<Launch> {
  const { command = [], env, files, ports, ready, folder } = service;
  const port = await freePort();
  const values = valuesOf(port, upstreams);
  for (const name of ports) for (const [key, value] of addressValues(name, await freePort())) values.set(key, value);
  for (const [key, value] of storeValues(stores)) values.set(key, value);
  values.set('dir', dir);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), fill(text, values));
  }
  const own = Object.entries(env).map(([name, text]) => [name, fill(text, values)]);
  return {
    command: command.map((word) => fill(word, values)),
    cwd: folder,
    env: {
      PORT: String(port),
      ...(values.has('upstream') && { UPSTREAM: values.get('upstream') }),
      ...Object.fromEntries(stores.flatMap(({ environment }) => Object.entries(environment))),
      ...Object.fromEntries(own),
    },
    port,
    ready: ready.log ?? (ready.path && fill(ready.path, values)),
    readyPort: portIn(ready.port, values),
    values,
  };
}
