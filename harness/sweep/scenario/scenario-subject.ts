// Starts one subject of `run.sweep()` with its upstreams: by the user's `start`, or by the service's command.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../../basics/input/input-error.ts';
import { isRecord } from '../../../basics/input/validate.ts';
import type { ScriptedUpstream } from '../../../upstreams/upstream.ts';
import { removeScratch } from '../../process/leftovers.ts';
import { descriptorCounter, usageOf } from '../../process/proc.ts';
import { attachStores } from '../../scenario/attach-store.ts';
import type { UpstreamPlace } from '../../scenario/attach-upstream.ts';
import type { Cycles } from '../../scenario/cycles.ts';
import type { Subject } from '../../scenario/served.ts';
import type { Services } from '../../scenario/services.ts';
import { spawnSubject, terminatorOf, type ChildSubject } from '../../scenario/spawned.ts';
import type { Upstream } from '../../scenario/upstream.ts';
import type { ScenarioSweep } from './scenario-options.ts';
import { launch, valuesOf } from '../service/launch.ts';
import { httpOf } from '../probes/probe.ts';
import { SweepStores } from '../stores/sweep-stores.ts';
import { SweepUpstreams } from '../sweep-upstreams.ts';
import type { Started } from '../testbed.ts';

export interface ScenarioSetup extends ScenarioSweep {
  services: Services;
  cycles: Cycles;
  startUpstream(
    script: unknown,
    place: Partial<UpstreamPlace>,
  ): Promise<{ face: Upstream; scripted: ScriptedUpstream }>;
  run: {
    mapHost(host: string, upstream: Upstream): void;
    allowRefusal(host: string): void;
    trust(upstream: Upstream): void;
  };
}

type Running = Pick<
  Started,
  'upstreams' | 'stores' | 'client' | 'port' | 'values' | 'served' | 'countDescriptors' | 'terminate'
>;

export async function startInScenario(setup: ScenarioSetup): Promise<Running> {
  const { service, start, services, cycles } = setup;
  for (const host of service.allowedRefusals) setup.run.allowRefusal(host);
  const faces = new Map<string, Upstream>();
  const upstreams = await SweepUpstreams.start(service.upstreams, async (script, { name, folder, hosts }) => {
    const { face, scripted } = await setup.startUpstream(script, { folder, takesTls: hosts.length > 0 });
    faces.set(name || 'upstream', face);
    for (const host of hosts) setup.run.mapHost(host, face);
    if (face.ca && (hosts.length > 0 || !start)) setup.run.trust(face);
    return scripted;
  });
  const stores = new SweepStores(service.settings, services.timeline.secrets);
  for (const store of await attachStores(service.stores, services, cycles.scope)) stores.add(store);
  if (start) {
    const env = Object.fromEntries(stores.members.flatMap(({ environment }) => Object.entries(environment)));
    const subject = await start([...faces.values()][0] as Upstream, Object.fromEntries(faces), env);
    if (!isRecord(subject) || typeof subject.url !== 'string')
      throw new InputError('run.sweep: start() must return what run.serve() or run.spawn() gives');
    const own = partsOf(subject);
    return {
      ...own,
      upstreams,
      stores,
      client: service.client === 'ws' ? 'ws' : subject.protocol,
      values: valuesOf(own.port, upstreams.addresses),
    };
  }
  const { client, settings, folder } = service;
  const dir = mkdtempSync(join(process.env.SOAK_SCRATCH ?? tmpdir(), 'dir-'));
  cycles.scope.defer(() => removeScratch(dir));
  return launch(
    service,
    { upstreams: upstreams.addresses, stores: stores.members },
    dir,
    async ({ command, env, cwd, ready, values, ...ports }) => {
      const options = { env, cwd, ready, protocol: httpOf(client) };
      const subject = await spawnSubject(command, options, services, cycles.scope, folder, {
        ...ports,
        startMs: settings.readyMs,
      });
      return { ...partsOf(subject), upstreams, stores, client, values };
    },
  );
}

function partsOf(subject: Subject | ChildSubject): Omit<Running, 'upstreams' | 'stores' | 'client' | 'values'> {
  const port = Number(new URL(subject.url).port);
  if ('pid' in subject)
    return {
      port,
      terminate: terminatorOf(subject),
      countDescriptors: descriptorCounter(({ group }) => group === subject.pid),
    };
  // The other end of each of a handler's sockets is in this process too, and closes with it.
  return { port, served: subject, countDescriptors: () => usageOf(['/proc/self']).descriptors };
}
