// The subjects of `soak race`, with their stores and upstreams. One bench plays many orders, until it is spoilt.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Ledger } from '../../assertions/ledger.ts';
import { FindingError } from '../../assertions/verdict.ts';
import { callSite } from '../../basics/call-site.ts';
import { realTime } from '../../basics/time/real-time.ts';
import type { Secrets } from '../../logs/secrets.ts';
import { Timeline } from '../../logs/timeline.ts';
import type { LiveHold } from '../../upstreams/engine/holds.ts';
import { startServices } from '../run/start-services.ts';
import { attachStores, flawOfJump } from '../scenario/attach-store.ts';
import { attachUpstream } from '../scenario/attach-upstream.ts';
import { Scope } from '../scenario/scope.ts';
import type { Services } from '../scenario/services.ts';
import { spawnSubject, type ChildSubject } from '../scenario/spawned.ts';
import type { LiveStore } from '../stores/live-store.ts';
import { Sightings, type Background, type Sighting } from '../stores/self-made.ts';
import type { Saved } from '../stores/servers/backend.ts';
import type { StoreServers } from '../stores/store-servers.ts';
import { accepts } from '../subject/child.ts';
import { runRefusals } from '../subject/refusals.ts';
import { guardFor } from '../sweep/command/guard.ts';
import { launch } from '../sweep/service/launch.ts';
import type { Values } from '../sweep/service/placeholders.ts';
import { held } from '../sweep/step-lists.ts';
import { SweepUpstreams } from '../sweep/sweep-upstreams.ts';
import type { RaceSettings } from './settings.ts';

/** A subject may open its port before it has made its tables. */
const STARTING_MS = 150;
const MOST_STARTING_TURNS = 40;
const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];
const BODY_BYTES = 2000;

export interface BenchSetting {
  settings: RaceSettings;
  seed: number;
  secrets: Secrets;
  storeServers: StoreServers;
  /** The commands and calls that are never held. */
  background: Background;
  signal: AbortSignal;
}

export class Bench {
  readonly services: Services;
  readonly subjects: ChildSubject[] = [];
  readonly stores: LiveStore[] = [];
  readonly sightings: Sightings;
  /** One for each upstream, at the start of its answers. */
  readonly holds: LiveHold[] = [];
  /** Those that are not safe to repeat, since this list was last emptied. */
  readonly unsafeCalls: (Sighting & { upstream: string })[] = [];
  upstreams = new SweepUpstreams();
  /** What the first subject's placeholders stand for. */
  values: Values = new Map();
  /** The stores' data once the subjects had started. */
  saved: Saved[] = [];
  runs = 0;
  readonly #setting: BenchSetting;
  readonly #scope: Scope;

  private constructor(setting: BenchSetting, services: Services) {
    this.#setting = setting;
    this.services = services;
    this.sightings = new Sightings(setting.background);
    this.#scope = this.newScope();
  }

  static async start(setting: BenchSetting): Promise<Bench> {
    const { settings, secrets, storeServers, signal } = setting;
    const { deadlineMs, quietMs } = settings;
    const timeline = new Timeline(secrets);
    const host = { timeline, ledger: new Ledger(timeline), ownProcess: { clock: 'virtual' }, storeServers } as const;
    const services = await startServices({ deadline: deadlineMs, quiet: quietMs, horizon: 0 }, host, false);
    const bench = new Bench(setting, services);
    const stop = (): void =>
      services.ledger.enter({ verdict: 'error', message: 'the run was interrupted', unfinished: true });
    signal.addEventListener('abort', stop);
    bench.#scope.defer(() => signal.removeEventListener('abort', stop));
    if (signal.aborted) stop();
    runRefusals.expectOnly(settings.service.allowedRefusals);
    await bench.#setUp().catch((error: unknown) => bench.close().then(() => Promise.reject(error)));
    return bench;
  }

  /** What a scope requires is not asked of one order, so it is only taken note of. */
  newScope(): Scope {
    return new Scope(this.services.ledger, this.services.waiter, () => true);
  }

  /** Rejects at the first finding, such as the subject's death, whatever the work is waiting for. */
  async unlessHalted<T>(work: Promise<T>): Promise<T> {
    const { ledger } = this.services;
    const result = await Promise.race([work.catch((error: unknown) => ledger.enterError(error)), ledger.halted]);
    const [finding] = ledger.findings;
    if (finding) throw new FindingError(finding);
    return result as T;
  }

  /** A crash closes the subject's port before its exit is reported, and must not be put down to the next run. */
  async awaitDeaths(): Promise<void> {
    const { waiter } = this.services;
    for (const { url } of this.subjects)
      await waiter.until('the subject to accept connections, or its process to end', () =>
        accepts(Number(new URL(url).port)),
      );
  }

  /** Why a jump of the clock leaves something behind, if it does. */
  async flawOfJump(): Promise<string | undefined> {
    const ports = (await this.services.agents.askAll('describe')).flatMap(({ answer }) => answer.ports);
    return this.subjects.every(({ url }) => ports.includes(Number(new URL(url).port)))
      ? this.stores.map(flawOfJump).find(Boolean)
      : "the stores' keys aged, but the subject is no Node process, so its own clock and timers did not jump";
  }

  async close(): Promise<void> {
    const { ledger, waiter, agents } = this.services;
    ledger.seal();
    waiter.abandon();
    await this.#scope.close();
    agents.close();
    waiter.close();
  }

  async #setUp(): Promise<void> {
    const { services } = this;
    const { settings } = this.#setting;
    const { service } = settings;
    services.ledger.stopIfHalted();
    this.stores.push(...(await attachStores(service.stores, services, this.#scope)));
    for (const store of this.stores) store.isBackground = (meaning) => this.sightings.add(meaning);
    await this.#startUpstreams();
    const { scratch, environmentWith, close } = await guardFor(this.upstreams);
    this.#scope.defer(close);
    // One after another, since each may make the tables.
    for (let number = 1; number <= settings.instances; number++) {
      const dir = join(scratch, `dir${number}`);
      mkdirSync(dir);
      const peers = { upstreams: this.upstreams.addresses, stores: this.stores };
      const launching = launch(service, peers, dir, async ({ command, env: own, cwd, ready, values, ...ports }) => {
        // An interrupt while its port was being chosen has closed the scope.
        services.ledger.stopIfHalted();
        const options = { env: environmentWith(own), cwd, ready, protocol: service.client };
        const start = { ...ports, startMs: service.settings.readyMs, ifKilled: 'end-now' } as const;
        this.subjects.push(await spawnSubject(command, options, services, this.#scope, service.folder, start));
        if (number === 1) this.values = values;
      });
      await this.unlessHalted(launching.then(() => this.#awaitStart()));
    }
    this.saved = await this.unlessHalted(Promise.all(this.stores.map(({ backend }) => backend.save())));
  }

  async #startUpstreams(): Promise<void> {
    const { seed, settings } = this.#setting;
    const upstreams = await SweepUpstreams.start(
      settings.service.upstreams,
      async (script, { name, folder, hosts }) => {
        const place = {
          name: name || 'upstream',
          folder,
          seed,
          scope: this.#scope,
          site: callSite(),
          takesTls: hosts.length > 0,
        };
        const { scripted } = await attachUpstream(script, this.services, place);
        this.holds.push(scripted.player.holds.named(place.name));
        return scripted;
      },
    );
    for (const hold of this.holds) hold.open();
    upstreams.rewrite = (steps, _, { upstream, detail, exchange: { call } }) => {
      // A heartbeat and a charge may differ only in their bodies, as in JSON-RPC.
      const sighting = {
        shape: detail,
        text: call.body.toString('utf8', 0, BODY_BYTES),
        upstream: upstream || 'upstream',
      };
      if (!SAFE_METHODS.includes(call.method)) this.unsafeCalls.push(sighting);
      return this.sightings.add(sighting) ? steps : held(steps, -1, sighting.upstream);
    };
    this.upstreams = upstreams;
  }

  async #awaitStart(): Promise<void> {
    const known = new Set<string>();
    for (let turn = 0; turn < MOST_STARTING_TURNS; turn++) {
      await realTime.sleep(STARTING_MS);
      await this.services.windows.quiet.reach({ occasion: 'step', stillMs: 0 });
      const { size } = known;
      for (const { shape } of this.sightings.take()) known.add(shape);
      if (known.size === size) return;
    }
  }
}
