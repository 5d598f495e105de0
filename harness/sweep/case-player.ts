// Plays one case against one subject, and records what happened. The invariants judge that afterwards.
import type { Snapshot } from '../../assertions/counters/counters.ts';
import { FindingError } from '../../assertions/verdict.ts';
import { InputError } from '../../basics/input/input-error.ts';
import type { Baseline } from './learning/baseline.ts';
import type { SweepCase } from './cases/case.ts';
import { MOMENT_MS } from './eventually.ts';
import type { Facts } from './facts.ts';
import { disrupt } from './plays/disrupt.ts';
import { countSlots, slotsLeftOf } from './plays/slots.ts';
import { judgeStored } from './plays/stored.ts';
import type { SweepSettings } from './settings.ts';
import { Stage } from './stage.ts';
import type { Testbed } from './testbed.ts';

/**
 * `isSound` says whether the facts so far break nothing new. What follows a breach would only echo it.
 * `onGrowth` is told early that the case may break `release`, which takes long to be sure of.
 */
export async function playCase(
  sweepCase: SweepCase,
  testbed: Testbed,
  settings: SweepSettings,
  baseline: Baseline,
  isSound: (facts: Facts) => boolean,
  onGrowth?: () => void,
): Promise<Facts> {
  const stage = new Stage(testbed, settings, baseline, sweepCase);
  const { facts } = stage;
  testbed.stores.resetAtNextRequest();
  const before = await unlessUnread(facts, () => testbed.meters.watch(stage.graceMs, () => true));
  const playItself = (): Promise<void> => disrupt(stage, () => isSound(facts), onGrowth);
  // Nothing is left to ask of a subject that has been told to stop.
  if (sweepCase.kind === 'shutdown') return playItself().then(() => facts);
  const phases = { 'after the case': playItself, 'after the healthy request that followed': recover };
  for (const [when, phase] of Object.entries(phases)) {
    const [askUsersInvariants, requestsBefore] = [await testbed.openWindow?.(), facts.requests];
    await phase(stage);
    if (!isSound(facts)) break;
    stage.hangUp();
    if (facts.missed) continue;
    if (phase === playItself) await awaitBills(stage);
    await readMeters(stage, before, when);
    if (!isSound(facts)) break;
    await askUsersInvariants?.(facts.requests - requestsBefore);
  }
  stage.hangUp();
  // A crash closes its sockets a moment before its exit is reported.
  if (!isSound(facts)) await stage.pause(MOMENT_MS);
  else await awaitLateEffects(stage, before);
  await testbed.checkAlive?.();
  facts.death = testbed.death();
  testbed.trail.wasLastCaseAFault = sweepCase.kind === 'fault' || sweepCase.kind === 'store';
  return facts;
}

/** Plays the case between two counts of the subject's slots. */
export async function playForSlots(
  ...[sweepCase, testbed, settings, baseline]: Parameters<typeof playCase>
): Promise<Facts> {
  const stage = new Stage(testbed, settings, baseline, sweepCase);
  const { slots: before } = await countSlots(stage);
  // A limit that changes by itself is one of rate.
  const hasPool = before !== Infinity && before === (await countSlots(stage)).slots;
  let after = before;
  // A repeated case need not leak on its first turn.
  for (let turns = sweepCase.isRepeated ? 3 : 1; hasPool && after === before && turns > 0; turns--) {
    await disrupt(stage, () => false);
    after = await slotsLeftOf(stage, before);
  }
  return { ...stage.facts, replies: [], withheld: undefined, slots: hasPool ? { before, after } : 'unlimited' };
}

export async function recover(stage: Stage): Promise<void> {
  const { testbed, upstreams, struck, othersCalls, facts } = stage;
  await stage.recover();
  await stage.recountAttempts();
  await judgeStored(stage);
  // An overlap opens a second connection, which a sound subject may never need again.
  testbed.trail.addCase(upstreams.calls, othersCalls.size > 0 ? [] : struck);
  facts.hasLeftOpen =
    testbed.trail.hasAbandonedConnections ||
    struck.some(({ exchange }) => exchange.isOpen) ||
    testbed.stores.hasAbandonedConnections;
}

/** Before any further request, which if it is refused would leave room for a second bill. */
async function awaitBills(stage: Stage): Promise<void> {
  const { testbed, settings, baseline, facts } = stage;
  if (testbed.meters.counts.length === 0 || (await testbed.runOutTimers?.())) return;
  // A healthy request's bill comes no later than those of the baseline did.
  const isHealthy = ['shape', 'in-step', 'healthy'].includes(facts.sweepCase.kind);
  await stage.pause((isHealthy ? 0 : settings.graceMs) + baseline.lateMs);
}

/** A timer that the case left behind may yet crash the subject. Nor may a late call fall into the next case. */
async function awaitLateEffects(stage: Stage, before: Snapshot | undefined): Promise<void> {
  const { testbed, settings, baseline, facts } = stage;
  const { counts, gauges } = testbed.meters;
  const waitMs = Math.max(baseline.lateMs, testbed.mayCrashUnseen?.() ? settings.graceMs : 0);
  await stage.pause(waitMs);
  if (!facts.missed && waitMs > 0 && counts.length + gauges.length > 0)
    await readMeters(stage, before, 'a while after the case');
}

export async function readMeters(stage: Stage, before: Snapshot | undefined, when: string): Promise<void> {
  const { facts, testbed, graceMs, baseline } = stage;
  const { meters } = testbed;
  await unlessUnread(facts, async () => {
    const gauges = await meters.readAtRest(graceMs + baseline.lateMs);
    facts.gauges.push(...gauges.map((reading) => ({ ...reading, when })));
    const rises =
      before && meters.counts.length > 0 ? meters.risesBetween(before, await meters.watch(graceMs, () => true)) : [];
    facts.counts.push(...rises.map(([name, rise]) => ({ name, rise, requests: facts.requests })));
  });
}

/** A page that fails must not hide what else the case has broken. */
export async function unlessUnread<T>(facts: Facts, read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof FindingError || error instanceof InputError)) throw error;
    facts.unreadable ??= error.message;
    return undefined;
  }
}
