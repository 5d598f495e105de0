// Joins a store to a scenario: to its timeline, its clock, its notion of quiet and its verdict.
import { vacuous } from '../../assertions/verdict.ts';
import { shorten } from '../../basics/text.ts';
import type { LiveStore } from '../stores/live-store.ts';
import { learnFromStore } from '../stores/secret-listener.ts';
import type { StorePlan } from '../stores/store-servers.ts';
import type { Scope } from './scope.ts';
import type { Services } from './services.ts';

/** The store of `run.store()`. */
export async function attachStore(plan: StorePlan, services: Services, scope: Scope): Promise<LiveStore> {
  const [store] = (await attachStores([plan], services, scope)) as [LiveStore];
  const { kind } = store;
  const otherwise = `${kind} got no command, so the subject keeps its data elsewhere; give it the store's url or env`;
  scope.judge(() => scope.require(`${kind} gets a command`, store.isUsed, otherwise));
  return store;
}

/** The stores of one service. */
export async function attachStores(
  plans: readonly StorePlan[],
  services: Services,
  scope: Scope,
): Promise<LiveStore[]> {
  const { ledger, timeline, waiter } = services;
  const opening = services.storeServers.openAll(plans, {
    onEvent: (what) => timeline.record(what),
    onRefusal: (message) => ledger.enter({ verdict: 'error', message }),
  });
  // A server's start has a deadline of its own, and does not use up the scenario's.
  await waiter.excuse(opening.then(() => {}));
  const stores = await opening;
  for (const store of stores) join(store, services, scope);
  for (const store of stores) await learnFromStore(store, timeline.secrets);
  return stores;
}

function join(store: LiveStore, services: Services, scope: Scope): void {
  const { timeline, windows, timers, clock, stores } = services;
  const { backend, kind } = store;
  scope.defer(() => store.close());
  stores.add(store);
  scope.defer(() => stores.delete(store));
  timeline.secrets.learnEnvironment(store.environment);
  for (const port of [store.port, backend.port]) scope.defer(timers.addUpstream(port));
  scope.defer(windows.quiet.require(() => store.look().then(() => store.business)));
  const words = (): string => `it kept sending commands to ${kind} (if it polls, name the command as background)`;
  scope.defer(windows.quiet.watch(() => store.commands, words, ['window']));

  if (backend.expiry) {
    const ageing = { ...backend.expiry, rest: () => restOf(store, services) };
    clock.ageing.add(ageing);
    scope.defer(() => clock.ageing.delete(ageing));
  }
  const { jumpedMs } = clock;
  scope.judge(() => {
    const flaw = clock.jumpedMs > jumpedMs && flawOfJump(store);
    if (flaw) throw vacuous(`${flaw}; use --clock real`);
  });
}

/** Why the store has not followed a jump of the clock, if it has not. */
export function flawOfJump({ kind, clockReader, backend }: LiveStore): string | undefined {
  const reader = clockReader ?? (backend.clockReader && `the definition of ${backend.clockReader}`);
  return reader && `the clock jumped, but ${kind}'s time of day cannot, and ${shorten(reader, 120)} depends on it`;
}

/** Gives the function that puts the store's data back as it is now. */
export async function saveAtRest(store: LiveStore, services: Services): Promise<() => Promise<unknown>> {
  await services.windows.quiet.reach({ occasion: 'step' });
  const saved = await services.waiter.within(`${store.kind} to be read`, store.backend.save());
  return () => services.waiter.within(`${store.kind} to be reset`, saved.restore());
}

function restOf(store: LiveStore, { waiter }: Services): Promise<void> {
  return waiter.until(
    () => `${store.kind} to rest, but ${store.business}`,
    () => store.look().then(() => store.business === undefined),
  );
}
