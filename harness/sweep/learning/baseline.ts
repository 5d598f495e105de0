// Learns what a healthy exchange looks like, and from that which cases there are. Without one, nothing is judged.
import { vacuous } from '../../../assertions/verdict.ts';
import { groupBy } from '../../../basics/group-by.ts';
import { insideAsync } from '../../../basics/input/input-error.ts';
import { preview } from '../../../basics/text.ts';
import { planCall } from '../../client/plan.ts';
import { Answer } from '../replies/answer.ts';
import type { CallPatterns } from '../call-patterns.ts';
import { casesOf } from '../cases/all.ts';
import type { SweepCase, Target } from '../cases/case.ts';
import { Catalogue } from '../cases/catalogue.ts';
import { diagnose } from './diagnosis.ts';
import { eventually, MOMENT_MS, pause } from '../eventually.ts';
import { greet } from './greeting.ts';
import { plannedMessages, playRounds, type HealthyCall, type Rounds } from './healthy-rounds.ts';
import { HeldRequests } from './held-requests.ts';
import { httpOf, WAYS_TO_LEAVE } from '../probes/probe.ts';
import type { SweepSettings } from '../settings.ts';
import type { TextRoom } from '../shapes/texts.ts';
import { faultSteps, leaveSteps } from '../steps.ts';
import { gaugesStillAtStore, learnStores, type StoreBaseline } from './store-rounds.ts';
import { gzipOf, longestAnswers, longestOf, targetsOf } from './targets.ts';
import { learnToTellApart } from './tell-apart.ts';
import { requestAt, type Testbed } from '../testbed.ts';
import { learnTextRoom } from './text-room.ts';

export interface Baseline {
  answer: Answer;
  /** A healthy one. */
  reply: string;
  room: TextRoom;
  /** Whether the client sees a message before the upstream has finished. */
  streams: boolean;
  targets: Target[];
  /** The route whose messages make the answer, on which an overlapping request waits, and those that take turns with it. */
  mainRoutes: number[];
  /** The upstreams that no target is at. */
  unused: string[];
  stores: StoreBaseline;
  healthyMs: number;
  /** How long after a reply its last call and its counts have surely come. */
  lateMs: number;
  patterns: CallPatterns;
  /** By upstream. */
  callsPerRequest: ReadonlyMap<string, number>;
  /** All of them, the default set and the rest. */
  cases: Catalogue;
  /** The gauges and counters whose controls did not hold. */
  still: { gauges: string[]; counts: string[] };
  notes: string[];
}

/** `mountMs` is how long a subject whose port is open may still take to serve. */
export async function learn(testbed: Testbed, settings: SweepSettings, mountMs: number): Promise<Baseline> {
  const { upstreams, meters, session } = testbed;
  const rounds = await playRounds(testbed, settings, mountMs);
  const { later, patterns } = rounds;
  upstreams.patterns = patterns;
  if (upstreams.members.length === 0) return learnWithoutUpstream(testbed, settings, rounds);
  const targets = targetsOf(later, upstreams);
  const healthy = longestAnswers(later);
  const { main, messages, answer } = learnAnswer(testbed, settings, rounds, targets, healthy);
  const mainRoutes = targets
    .filter((each) => each === main || (main.isSometimes && each.isSometimes))
    .map(({ route }) => route);
  await inMeters(async () => meters.risesBetween(meters.atRest, await meters.sample()));

  const stores = await learnStores(testbed, settings, targets);
  const lateMs = rounds.lateMs > MOMENT_MS / 2 ? 1.5 * rounds.lateMs + MOMENT_MS : 0;
  const holding = new HeldRequests(testbed, answer, { graceMs: settings.graceMs, lateMs });
  const canOverlap = await holding.canOverlap(mainRoutes);
  if (targets.length > 1) for (const target of targets) await holding.learnOrder(target, targets);
  const gauges = await inMeters(() => holding.stillGauges([main, ...targets.filter((each) => each !== main)]));
  const request = session.fill(settings.request);
  const writes = (await testbed.served?.call(request))?.writes.map(({ text }) => Buffer.byteLength(text)) ?? [];
  // An answer that comes from another route is judged by that route's words.
  if (targets.length === 1 || answer.lastContent || !answer.isInUpstreamsWords)
    await learnToTellApart(testbed, settings, answer, { messages: main.messages, routes: mainRoutes });
  const reply = later.at(-1)?.reply ?? '';
  await learnGzip(testbed, targets, settings.graceMs + lateMs);
  const room = await learnTextRoom(testbed, { main, answer, messages, reply }, settings.graceMs);
  // Last, since the wait for a subject that buffers may outlast its own timeout.
  const streams = await holding.streams(mainRoutes);

  const canPlay = (each: SweepCase): boolean => {
    if (each.kind !== 'leave' && each.kind !== 'fault') return true;
    const { route } = each.target;
    const steps = healthy.get(route)?.steps ?? [];
    return upstreams.canPlay(route, each.kind === 'leave' ? leaveSteps(steps, each) : faultSteps(steps, each));
  };
  const { body } = planCall('h2c', request).request;
  const cases = casesOf(
    {
      targets,
      main,
      ways: WAYS_TO_LEAVE[testbed.client],
      uploadBytes: httpOf(testbed.client) === testbed.client && Buffer.isBuffer(body) ? body.length : undefined,
      room,
      canTerminate: testbed.terminate !== undefined,
      hasDeadline: settings.deadlineMs !== undefined,
      canOverlap,
      // The subject's messages are the upstream's, at each of which the client leaves anyway.
      writes: testbed.client === 'ws' ? [] : writes,
    },
    { commands: stores.commands, hasDeadline: settings.deadlineMs !== undefined },
  );
  const counts = later.flatMap(({ calls }) => [...groupBy(calls, ({ upstream }) => upstream)]);
  const unused = upstreams.members
    .map(({ plan }) => plan.name)
    .filter((name) => !targets.some(({ upstream }) => upstream === name));
  return {
    answer,
    reply,
    room,
    streams,
    targets,
    mainRoutes,
    unused,
    stores,
    healthyMs: later.reduce((sum, { ms }) => sum + ms, 0) / later.length,
    lateMs: Math.max(lateMs, gauges.lagMs > MOMENT_MS ? 1.5 * gauges.lagMs : 0),
    patterns,
    callsPerRequest: new Map(
      counts.sort(([, a], [, b]) => a.length - b.length).map(([name, { length }]) => [name, length]),
    ),
    cases: new Catalogue(cases, canPlay),
    still: { gauges: gauges.still, counts: rounds.unmoved },
    notes: [
      ...stores.notes,
      ...(canOverlap ? [] : ['the subject does not serve two requests at once, so no case overlaps two']),
      ...unused.map(
        (name) =>
          `healthy requests after the first do not call ${name}, so no fault is tried there; if the subject caches that answer, turn its cache off`,
      ),
      ...(room.canInflate
        ? []
        : [
            "the client does not get other text that is put into the upstream's answer, so no case has hard or large text",
          ]),
      ...(patterns.shared.size > 0 ? [SHARED_NOTE] : []),
    ],
  };
}

async function learnWithoutUpstream(testbed: Testbed, settings: SweepSettings, rounds: Rounds): Promise<Baseline> {
  const { meters } = testbed;
  const { later, patterns, lateMs, unmoved } = rounds;
  await inMeters(async () => meters.risesBetween(meters.atRest, await meters.sample()));
  const stores = await learnStores(testbed, settings, []);
  if (stores.commands.length === 0) throw vacuous(`nothing was judged: ${stores.notes.join('; ')}`);
  return {
    answer: Answer.anySuccess(settings.errorEvent),
    reply: later.at(-1)?.reply ?? '',
    room: { marks: [], model: 0, canInflate: false, canInsert: false, canJoin: false, isEscaped: false },
    streams: false,
    targets: [],
    mainRoutes: [],
    unused: [],
    stores,
    healthyMs: later.reduce((sum, { ms }) => sum + ms, 0) / later.length,
    lateMs: lateMs > MOMENT_MS / 2 ? 1.5 * lateMs + MOMENT_MS : 0,
    patterns,
    callsPerRequest: new Map(),
    cases: new Catalogue(
      casesOf(undefined, { commands: stores.commands, hasDeadline: settings.deadlineMs !== undefined }),
    ),
    still: { gauges: await inMeters(() => gaugesStillAtStore(testbed, stores, settings.graceMs)), counts: unmoved },
    notes: stores.notes,
  };
}

const SHARED_NOTE =
  "the subject also makes the request's upstream call by itself, so a poll may take a case's fault, or pass for a cancelled call; give its polls another path or header";

/** The control of a subject's first case. Each later case has the healthy request that ended the one before. */
export async function warm(
  testbed: Testbed,
  settings: SweepSettings,
  baseline: Baseline,
  mountMs: number,
): Promise<void> {
  testbed.upstreams.patterns = baseline.patterns;
  testbed.stores.adopt(baseline.stores);
  const reply = await greet(testbed, settings, mountMs);
  const reading = baseline.answer.read(reply);
  if (reading.kind !== 'whole') {
    const message = `a new subject did not serve a healthy request: the client got ${reading.words}`;
    const cause = 'its answer differs from one start to the next';
    throw diagnose(testbed, { verdict: 'error', message, request: settings.request, reply, cause });
  }
  await awaitDetached(testbed, baseline, settings.graceMs);
  await pause(testbed, baseline.lateMs);
  await testbed.meters.findRest(settings.graceMs);
}

/** Waits for the calls that follow a healthy reply, or the next case would take them for its own. */
export async function awaitDetached(
  testbed: Testbed,
  { targets, lateMs, stores }: Baseline,
  graceMs: number,
  sinceMs = 0,
): Promise<void> {
  const isDone = ({ route }: Target): boolean =>
    testbed.upstreams.ownCalls.some((call) => call.route === route && call.atMs >= sinceMs && !call.exchange.isOpen);
  await eventually(testbed, graceMs + lateMs, () =>
    targets.every((each) => !each.isDetached || each.isSometimes || isDone(each)),
  );
  await testbed.stores.awaitLate(testbed, stores.late, graceMs);
}

/** A proxy asks for gzip only when its client does. */
async function learnGzip(testbed: Testbed, targets: Target[], ms: number): Promise<void> {
  testbed.upstreams.rewrite = (steps, route, { exchange }) => {
    const target = targets.find((each) => each.route === route);
    if (target) target.gzip = gzipOf(target, exchange.call, steps);
    return steps;
  };
  for (const target of targets.filter(({ isSometimes }, index) => index === 0 || isSometimes))
    await requestAt(testbed, target, ms, { acceptsGzip: true });
  testbed.upstreams.heal();
}

function learnAnswer(
  testbed: Testbed,
  settings: SweepSettings,
  { first, later }: Rounds,
  targets: Target[],
  healthy: ReadonlyMap<number, HealthyCall>,
): { main: Target; messages: unknown[]; answer: Answer } {
  const replies = [first, ...later].map(({ reply }) => reply);
  if (targets.length === 0)
    throw vacuous(
      `nothing was judged: a healthy request got ${preview(replies[0] ?? '')} without reaching the upstream, which the subject calls only by itself; choose a request that needs the upstream (--request)`,
    );
  const messagesOf = ({ route }: Target): unknown[] => [healthy.get(route) ?? []].flat().flatMap(plannedMessages);
  // Of several upstreams, one that only checks a key may have as many messages as the one that answers.
  const shown = targets.filter(
    (each) => each.isChief && Answer.learn(messagesOf(each), replies, settings.errorEvent)?.isInUpstreamsWords,
  );
  const main = longestOf(shown.length > 0 ? shown : targets, ({ messages }) => messages);
  const sent = later.at(-1)?.calls.flatMap((call) => call.sent) ?? [];
  const messages = messagesOf(main);
  const answer = Answer.learn(sent, replies, settings.errorEvent, {
    main: messages,
    secrets: testbed.timeline.secrets,
  });
  if (answer) return { main, messages, answer };
  throw vacuous(
    `healthy replies have no words in common by which to know a whole answer: ${replies.map(preview).join(', ')}; choose a request whose reply carries the upstream's answer (--request)`,
  );
}

/** A name that the page lacks is a mistake in the description, so the message says which part of that is meant. */
function inMeters<T>(read: () => Promise<T>): Promise<T> {
  return insideAsync([], read(), '"gauges" or "at-most-once"');
}
