// The servers of one command or scenario. Each kind starts when it is first needed.
import type { Waiter } from '../../basics/time/waiter.ts';
import type { LiveStore, StoreEvents } from './live-store.ts';
import { runSchema, usesRedis, type StoreAddress, type StorePlan } from './schema-command.ts';
import type { Backend, Server, StoreKind } from './servers/backend.ts';

export type { StoreAddress, StorePlan };

export class StoreServers {
  readonly #waiter: Waiter;
  readonly #servers = new Map<StoreKind, Promise<Server>>();
  /** The keys of PostgreSQL's schemas that have connected to Redis. */
  readonly #usingRedis = new Set<string>();

  constructor(waiter: Waiter) {
    this.#waiter = waiter;
  }

  async open(plan: StorePlan, events: StoreEvents): Promise<LiveStore> {
    return (await this.openAll([plan], events))[0] as LiveStore;
  }

  /** New stores for one subject, which hold only what their schemas' commands have made. */
  async openAll(plans: readonly StorePlan[], events: StoreEvents): Promise<LiveStore[]> {
    if (plans.length === 0) return [];
    const [redis, postgres] = ['redis', 'postgres'].map((name) => plans.find(({ kind }) => kind === name));
    const backends = new Map<StoreKind, Backend>();
    /** Each command needs both stores, so PostgreSQL's is opened while Redis is being prepared. */
    const prepare = async (others: StoreAddress[]): Promise<void> => {
      const backend = postgres && (await this.#openPostgres(postgres, others));
      if (backend) backends.set('postgres', backend);
      if (redis)
        await runSchema(redis, [...others, ...(backend ? [addressOf('postgres', backend)] : [])], this.#waiter);
    };
    try {
      const run = (environment: Record<string, string>): Promise<void> => prepare([{ kind: 'redis', environment }]);
      if (redis) backends.set('redis', await (await this.#server('redis')).open({ key: keyOf(redis), run }));
      else await prepare([]);
    } catch (error) {
      await backends.get('postgres')?.close();
      throw error;
    }
    const { LiveStore } = await import('./live-store.ts');
    return Promise.all(plans.map(({ kind }) => LiveStore.open(kind, backends.get(kind) as Backend, events)));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#servers.values()].map(async (server) => (await server).close()));
  }

  /** Its schema's command runs once, and the result is copied, unless it also uses Redis, which a copy would leave out. */
  async #openPostgres(plan: StorePlan, others: StoreAddress[]): Promise<Backend> {
    const server = await this.#server('postgres');
    if (!plan.schema) return server.open();
    const key = keyOf(plan);
    let hasRun = false;
    const run = async (environment: Record<string, string>): Promise<void> => {
      hasRun = true;
      const schema = (): Promise<void> => runSchema(plan, [...others, { kind: 'postgres', environment }], this.#waiter);
      const url = others[0]?.environment.REDIS_URL;
      if (url === undefined) return schema();
      if (await usesRedis(url, schema)) this.#usingRedis.add(key);
    };
    if (!this.#usingRedis.has(key)) {
      const copy = await server.open({ key, run });
      if (hasRun || !this.#usingRedis.has(key)) return copy;
      await copy.close();
    }
    const backend = await server.open();
    await runSchema(plan, [...others, addressOf('postgres', backend)], this.#waiter).catch((error: unknown) =>
      backend.close().then(() => Promise.reject(error)),
    );
    return backend;
  }

  #server(kind: StoreKind): Promise<Server> {
    const starting = this.#servers.get(kind) ?? this.#start(kind);
    this.#servers.set(kind, starting);
    return starting;
  }

  async #start(kind: StoreKind): Promise<Server> {
    return kind === 'redis'
      ? (await import('./redis/server.ts')).redisServer(this.#waiter)
      : (await import('./postgres/server.ts')).postgresServer(this.#waiter);
  }
}

function addressOf(kind: StoreKind, backend: Backend): StoreAddress {
  return { kind, environment: backend.environmentFor(backend.port) };
}

function keyOf({ schema }: StorePlan): string {
  return JSON.stringify([schema?.cwd, schema?.launchFor([])]);
}
