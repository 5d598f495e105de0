// Starts one subject of `soak sweep` with its upstreams, or meets the service that is already running.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Counters } from '../../../assertions/counters/counters.ts';
import { FindingError } from '../../../assertions/verdict.ts';
import { messageOf } from '../../../basics/input/input-error.ts';
import { plainLine } from '../../../basics/text.ts';
import { realTime } from '../../../basics/time/real-time.ts';
import type { Waiter } from '../../../basics/time/waiter.ts';
import type { Happening } from '../../../logs/events.ts';
import type { Secrets } from '../../../logs/secrets.ts';
import { Timeline } from '../../../logs/timeline.ts';
import { learnFromCall } from '../../../upstreams/call-secrets.ts';
import type { Call } from '../../../upstreams/engine/call.ts';
import { ScriptedUpstream } from '../../../upstreams/upstream.ts';
import type { Agents } from '../../agent/agents.ts';
import { descriptorCounter, listensOn } from '../../process/proc.ts';
import { learnFromStore } from '../../stores/secret-listener.ts';
import type { StoreServers } from '../../stores/store-servers.ts';
import { accepts, answers, Child } from '../../subject/child.ts';
import type { Guard } from '../../subject/guarded-program.ts';
import { looksOf } from '../call-patterns.ts';
import { guardFor } from './guard.ts';
import { listenForAgents, watchChild, watchFromOutside } from './subject-watch.ts';
import { launch, valuesOf } from '../service/launch.ts';
import type { Service } from '../service/service.ts';
import { SweepStores } from '../stores/sweep-stores.ts';
import { SweepUpstreams } from '../sweep-upstreams.ts';
import { testbedOf, type Started, type Testbed } from '../testbed.ts';

export interface CommandSetting {
  service: Service;
  seed: number;
  secrets: Secrets;
  waiter: Waiter;
  storeServers: StoreServers;
  /** Whether its resources are to be sampled. */
  isWatched?: boolean;
}

/** What an upstream had no answer for, with the looks of that call, or what it could not do. */
export interface Trouble {
  message: string;
  detail?: string;
}

export interface CommandSubject {
  readonly testbed: Testbed;
  readonly startedAt: number;
  readonly troubles: Trouble[];
  /** Whether its latest request was a healthy one that it served. */
  isWarm: boolean;
  /** Gives it a new timeline, and forgets its output and its troubles. */
  turnPage(): void;
  end(): Promise<void>;
}

type Process = Omit<Started, 'upstreams' | 'stores' | 'client' | 'waiter' | 'counters'> & {
  child?: Child;
  agents?: Agents;
};

export async function startSubject(setting: CommandSetting, startMs: number): Promise<CommandSubject> {
  const { service, seed, secrets, waiter } = setting;
  const startedAt = realTime.now();
  const troubles: Trouble[] = [];
  let timeline = new Timeline(secrets);
  const record = (what: Happening, call?: number): void => timeline.record(what, call);
  // A running service may call before all have started.
  let isBackground: (call: Call) => boolean = () => false;
  const upstreams = await SweepUpstreams.start(service.upstreams, (script, { name, folder, port, hosts }) => {
    const who = name || 'the upstream';
    return ScriptedUpstream.start(script, {
      waiter,
      seed,
      folder,
      port,
      takesTls: hosts.length > 0,
      tellsAll: true,
      onEvent: (what, call) => {
        learnFromCall(secrets, what, call);
        // Health checks would crowd the case out of its own timeline.
        if (!isBackground(call)) record({ ...what, upstream: name || undefined }, call.id);
      },
      onUnscripted: (message, call) =>
        troubles.push({
          message: `${who} got an unscripted call, ${message}`,
          detail: call && looksOf(name, call).detail,
        }),
      onScriptError: (error) => troubles.push({ message: `${who}'s script failed: ${messageOf(error)}` }),
    });
  });
  isBackground = (call) => upstreams.isBackground(call);
  // The indented lines of a stack would too.
  const logLine = (raw: string): void => {
    const line = plainLine(raw);
    if (/^\S/.test(line)) record({ kind: 'log', line });
  };
  const events = { onEvent: record, onRefusal: (message: string) => troubles.push({ message }) };
  const stores = new SweepStores(service.settings, secrets);
  let guard: Guard | undefined;
  const closePeers = async (): Promise<void> => {
    guard?.close();
    upstreams.close();
    await Promise.all(stores.members.map((store) => store.close()));
  };
  const fail = (error: unknown): Promise<never> => closePeers().then(() => Promise.reject(error));
  for (const store of await setting.storeServers.openAll(service.stores, events).catch(fail)) stores.add(store);
  for (const store of stores.members) await learnFromStore(store, secrets).catch(fail);
  const starting = service.address
    ? meetRunning(setting, service.address, upstreams, startMs)
    : startChild(setting, { upstreams, stores }, (guard = await guardFor(upstreams).catch(fail)), startMs, logLine);
  const { child, agents, ...own } = await starting.catch(fail);
  const started = { ...own, upstreams, stores, waiter, client: service.client, counters: new Counters() };
  const testbed = testbedOf(started, timeline, service.settings);
  return {
    testbed,
    startedAt,
    troubles,
    isWarm: false,
    turnPage() {
      testbed.timeline = timeline = new Timeline(secrets);
      troubles.length = 0;
      child?.forgetOutput();
    },
    async end() {
      await child?.kill();
      agents?.close();
      await closePeers();
    },
  };
}

async function startChild(
  { service, waiter, isWatched }: CommandSetting,
  { upstreams, stores }: Pick<Started, 'upstreams' | 'stores'>,
  { scratch, environmentWith, refusals }: Guard,
  startMs: number,
  onLine: (line: string) => void,
): Promise<Process> {
  const dir = join(scratch, 'dir');
  mkdirSync(dir);
  const peers = { upstreams: upstreams.addresses, stores: stores.members };
  return launch(service, peers, dir, async ({ values, env: own, ...prepared }) => {
    const agents = isWatched ? await listenForAgents() : undefined;
    const env = environmentWith({ ...own, ...(agents && { SOAK_LINK: String(agents.port) }) });
    const child = await Child.start({ ...prepared, env, upstream: undefined, startMs, waiter, onLine }).catch(
      (error: unknown) => {
        agents?.close();
        throw error;
      },
    );
    const countDescriptors = descriptorCounter(({ group }) => group === child.pid);
    return {
      countDescriptors,
      agents,
      watch: agents && watchChild(child, agents, waiter),
      terminate() {
        child.signal('SIGTERM');
        // A launcher may end, and leave the server running.
        return () => child.death !== undefined && countDescriptors() === undefined;
      },
      child,
      values,
      port: child.port,
      death: () => child.death,
      lastLines: () => child.lastLines,
      refusedHosts: () => refusals.all,
    };
  });
}

/** It is only ever sent requests. */
async function meetRunning(
  { service: { ready }, waiter }: CommandSetting,
  { host, port }: { host: string; port: number },
  upstreams: SweepUpstreams,
  startMs: number,
): Promise<Process> {
  const isReady = (): Promise<boolean> => (ready.path ? answers(port, ready.path, host) : accepts(port, host));
  await waiter
    .until(`${host}:${port}${ready.path ?? ''} to answer`, isReady, { deadlineMs: startMs })
    .catch((error: unknown) => {
      throw new FindingError({ verdict: 'error', message: `the service is not running: ${messageOf(error)}` });
    });
  let death: string | undefined;
  return {
    host,
    port,
    countDescriptors: descriptorCounter(listensOn(port)),
    watch: watchFromOutside(listensOn(port)),
    values: valuesOf(port, upstreams.addresses),
    death: () => death,
    async checkAlive() {
      death = (await accepts(port, host)) ? undefined : 'no longer accepts connections';
    },
  };
}
