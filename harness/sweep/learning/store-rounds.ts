// Learns which commands a healthy request sends to the stores, and which the subject sends by itself.
import { shorten } from '../../../basics/text.ts';
import { realTime } from '../../../basics/time/real-time.ts';
import { slug } from '../../race/step-names.ts';
import type { CommandPlace, Target } from '../cases/case.ts';
import { eventually, pause } from '../eventually.ts';
import type { SweepSettings } from '../settings.ts';
import type { Heard, StoreHabits } from '../stores/sweep-stores.ts';
import { requestOnce, startRequest, type Testbed } from '../testbed.ts';
import { patienceOf, requireHealthy } from './greeting.ts';
import { unreleasedAtRest, type Unreleased } from './store-locks.ts';

/** More than a repeated case needs to use up a small pool. */
const MOST_REQUESTS_PER_RESET = 24;

export interface StoreBaseline extends StoreHabits {
  commands: CommandPlace[];
  /** The shapes of those that come a while after the reply. */
  late: ReadonlySet<string>;
  atRest: Unreleased;
  /** The stores that have got no command at all. */
  unused: string[];
  notes: string[];
}

export async function learnStores(
  testbed: Testbed,
  settings: SweepSettings,
  targets: Target[],
): Promise<StoreBaseline> {
  const { stores } = testbed;
  const { graceMs } = settings;
  const { sightings } = stores;
  const { background } = sightings;
  const none = { background, unused: [], selfWritten: [], requestsPerReset: 1, late: new Set<string>() };
  if (stores.members.length === 0) return { ...none, commands: [], atRest: { transactions: [], locks: [] }, notes: [] };
  const healthy = async (): Promise<unknown> =>
    requireHealthy(testbed, settings, await requestOnce(testbed, patienceOf(settings)));

  sightings.take();
  await healthy();
  const late = await sightings.watch(graceMs, (ms) => pause(testbed, ms));
  const habits = { ...none, selfWritten: sightings.selfWritten() };
  stores.adopt(habits);
  const round = async (): Promise<CommandPlace[]> => {
    await healthy();
    await stores.awaitLate(testbed, late, graceMs);
    return placesOf(stores.heard);
  };
  const [first, second] = [await round(), await round()];
  const atRest = await unreleasedAtRest(testbed);
  const commands = second
    .filter(({ store, shape, nth }) =>
      first.some((each) => each.store === store && each.shape === shape && each.nth === nth),
    )
    .map((place, index) => ({ ...place, number: index + 1, name: `${index + 1}-${place.name}` }));
  const requestsPerReset = targets.length > 0 && late.size === 0 ? await countServed(testbed, settings, targets) : 1;
  stores.requestsPerReset = requestsPerReset;
  stores.resetAtNextRequest();

  const unused = stores.members.flatMap(({ kind, isUsed }) => (isUsed ? [] : kind));
  const idle = stores.members.filter(({ kind }) => !commands.some(({ store }) => store === kind));
  const notes = [
    ...idle.map(
      ({ kind }) => `healthy requests after the first send no command to ${kind}, so no fault is tried there`,
    ),
    ...background.shapes.map(
      (shape) => `the subject sends ${shorten(shape, 100)} by itself, so no fault is tried at that`,
    ),
  ];
  return { ...habits, requestsPerReset, commands, late, atRest, unused, notes };
}

/** The gauges that stay at rest wherever a command is held. */
export async function gaugesStillAtStore(
  testbed: Testbed,
  { commands }: StoreBaseline,
  graceMs: number,
): Promise<string[]> {
  const { meters, stores } = testbed;
  let still = meters.gauges;
  for (const place of commands) {
    if (still.length === 0) break;
    const isAt = matcherOf(place);
    stores.strike = (heard) => (heard.command.isHeld = isAt(heard));
    const probe = startRequest(testbed);
    await eventually(testbed, graceMs, () => stores.heard.some(({ command }) => command.isHeld));
    await meters.watch(graceMs / 4, (snapshot) => {
      still = still.filter((name) => !meters.stirredIn(snapshot).includes(name));
      return still.length === 0;
    });
    stores.strike = undefined;
    for (const { command } of stores.heard) Object.assign(command, { isHeld: false }).link.flow();
    await eventually(testbed, graceMs, () => probe.isOver);
    probe.dispose();
    await meters.findRest(graceMs);
  }
  meters.checkGaugeNames(await meters.sample());
  return still;
}

/** It is asked of each command of one request in turn. */
export function matcherOf({ store, shape, nth }: CommandPlace): (heard: Heard) => boolean {
  let seen = 0;
  return (heard) => heard.store.kind === store && heard.meaning.shape === shape && ++seen === nth;
}

function placesOf(heard: Heard[]): CommandPlace[] {
  const counts = new Map<string, number>();
  return heard.map(({ store: { kind }, meaning: { name, shape, cannotFail = false } }) => {
    const nth = (counts.get(kind + shape) ?? 0) + 1;
    counts.set(kind + shape, nth);
    return { name: slug(name), store: kind, shape, nth, number: 0, cannotFail };
  });
}

/** How many requests in a row the subject serves in the same way with no reset. If any is not, each needs one. */
async function countServed(testbed: Testbed, settings: SweepSettings, targets: Target[]): Promise<number> {
  const { stores, upstreams } = testbed;
  const giveUpAt = realTime.now() + 2 * settings.graceMs;
  const prompt = targets.filter(({ isSometimes }) => !isSometimes);
  stores.resetAtNextRequest();
  stores.requestsPerReset = Infinity;
  let served = 0;
  for (; served < MOST_REQUESTS_PER_RESET && realTime.now() < giveUpAt; served++) {
    upstreams.forgetCalls();
    const { isOver, failure } = await requestOnce(testbed, patienceOf(settings));
    const isAsUsual = (): boolean => prompt.every(({ route }) => upstreams.calls.some((call) => call.route === route));
    if (!isOver || failure || !(await eventually(testbed, settings.graceMs / 4, isAsUsual))) return 1;
    await stores.awaitRest(testbed, 1);
  }
  return served;
}
