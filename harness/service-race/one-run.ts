// One run on a bench: the stores are reset, the setup is made, the actors play an order, and the outcome is read.
import { findingOf, type Finding } from '../../assertions/verdict.ts';
import { groupBy } from '../../basics/group-by.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { DeadlineError } from '../../basics/time/waiter.ts';
import type { CallRequest, Reply } from '../client/call.ts';
import { play, type PlaySetting } from '../race/play.ts';
import type { OrderPlan, Step } from '../race/search.ts';
import type { Waiting } from '../race/store-steps.ts';
import type { UnseenWaits } from '../race/unseen-waits.ts';
import { itemsOf, type Item } from '../stores/data/item.ts';
import type { Comparison } from '../stores/data/outcome.ts';
import type { Turn } from '../stores/data/writes.ts';
import { Session } from '../sweep/session.ts';
import type { Bench } from './bench.ts';
import type { Habits } from './habits.ts';
import { describeReply, replyGroup, replyItems } from './replies.ts';
import { labelOf, type Actor, type RaceSettings } from './settings.ts';

/** An actor's request is held for as long as its order takes, whose waits have deadlines of their own. */
const HELD_FOR = '1h';
/** It says that the work is still to be done, so its request has not ended. */
const ACCEPTED = 202;

export interface RunSetting {
  settings: RaceSettings;
  seed: number;
  waits: UnseenWaits;
  comparison: Comparison;
  habits: Habits;
}

export interface RunPlan extends OrderPlan {
  /** In the plain order, each runs to its end before the next starts. */
  actors: Actor[];
  spreadsSequences?: boolean;
  stepDelayMs?: number;
  /** Whether the stores are read after each actor too. */
  readsTurns?: boolean;
  /** It starts once this much is left of the present second. */
  roomMs?: number;
  /** Runs once the actors have ended, before anything is read. */
  afterActors?: () => Promise<void>;
}

export interface Run {
  steps: Step[];
  /** By actor, in the order in which they came. */
  replies: Map<string, Reply>;
  /** By actor, those that had ended when it began. */
  endedBefore: Map<string, string[]>;
  /** In the order in which the stores got them. */
  commands: Waiting[];
  /** When its setup began, by the subject's clock, and how long it was from then to the end of the last actor. */
  startedAt: number;
  lengthMs: number;
  turns: (Turn & { withIgnored: Item[] })[];
  /** Whether an actor has waited for another's command: behind it on one connection, or somewhere inside the subject. */
  hasTakenTurns?: boolean;
  /** Why some order that branches off from it cannot be played. */
  flaw?: string;
  /** To the requests of --then. */
  afterwards: Reply[];
  /** The replies and the changes to the stored data. It is empty if there is a finding. */
  outcome: Item[];
  /** By upstream, how many calls it got that are not safe to repeat. Those that are ignored are left out. */
  calls: Map<string, number>;
  sequenceStarts: number[];
  /** Why the run did not come to its end. The bench is of no more use then. */
  finding?: Finding;
}

export async function runOnce(bench: Bench, setting: RunSetting, plan: RunPlan): Promise<Run> {
  const run: Run = {
    steps: [],
    replies: new Map(),
    endedBefore: new Map(),
    commands: [],
    startedAt: 0,
    lengthMs: 0,
    turns: [],
    afterwards: [],
    outcome: [],
    calls: new Map(),
    sequenceStarts: [],
  };
  const scope = bench.newScope();
  const { services, subjects, saved } = bench;
  const { settings, comparison, habits } = setting;
  const { ledger, waiter, windows, timeline, clock } = services;
  const session = new Session(settings.service.client, bench.values);
  const now = (): number => realTime.epochMs() + clock.jumpedMs;
  const readChanges = async (): Promise<Item[]> =>
    (await waiter.within('the stores to be read', Promise.all(saved.map((each) => each.changes())))).flat();
  const read = async (replies: Item[] = []): Promise<Item[]> =>
    comparison.prepare(replies.concat(await readChanges()), [run.startedAt, now()]);
  const endTurn = async (): Promise<void> => {
    const [all, span] = [await readChanges(), [run.turns.at(-1)?.span[1] ?? run.startedAt, now()] as const];
    const withIgnored = comparison.prepare(all, span, { keepsIgnored: true });
    run.turns.push({ changes: comparison.prepare(all, span), withIgnored, span });
  };
  const beforeStep: PlaySetting['beforeStep'] = async ({ isStart, command, isAnyAdrift }) => {
    run.hasTakenTurns ||= command !== undefined && (isAnyAdrift || command.store.hasSharedConnection);
    if (command) run.commands.push(command);
    if (isStart && plan.readsTurns) await endTurn();
    if (plan.stepDelayMs) await realTime.sleep(plan.stepDelayMs);
  };
  const call = (request: CallRequest, instance = 0, deadline?: string): Promise<Reply> =>
    (subjects[instance] as Bench['subjects'][number]).call(session.fill(request), { deadline });
  const alone = async (request: CallRequest): Promise<Reply> => {
    const reply = await call(request);
    await habits.awaitLate(bench.sightings);
    await windows.quiet.reach({ occasion: 'step' });
    return reply;
  };
  const ended: string[] = [];
  const act = async ({ name, request, instance }: Actor): Promise<void> => {
    run.endedBefore.set(name, [...ended]);
    if (request) run.replies.set(name, await call(request, instance, HELD_FOR));
    else await clock.advance(settings.jumpMs ?? 0);
    if (run.replies.get(name)?.status !== ACCEPTED) ended.push(name);
    if (request) await habits.awaitLate(bench.sightings);
  };

  const playAll = async (): Promise<void> => {
    if (bench.runs++ > 0)
      await waiter.within('the stores to be reset', Promise.all(saved.map((each) => each.restore())));
    const leftMs = 1000 - (now() % 1000);
    if (leftMs < (plan.roomMs ?? 0)) await realTime.sleep(leftMs + 1);
    run.startedAt = now();
    const beganAt = realTime.now();
    timeline.record({ kind: 'order', race: 'the requests' });
    for (const [index, { request, keep }] of settings.service.settings.setup.entries())
      keepFrom(await alone(request), { request, keep, number: index + 1 }, session, bench);
    if (settings.service.settings.setup.length > 0) await habits.awaitWorkers(bench.sightings, read);
    if (plan.spreadsSequences)
      for (const { backend } of bench.stores) run.sequenceStarts.push(...((await backend.spreadSequences?.()) ?? []));
    bench.unsafeCalls.length = 0;
    const actions = Object.fromEntries(plan.actors.map((actor) => [actor.name, () => act(actor)]));
    const onEffect = (index: number, effect: Partial<Step>): void => void Object.assign(run.steps[index] ?? {}, effect);
    const onFlaw = (reason: string): void => void (run.flaw = reason);
    const own = { services, scope, plan, isPatient: true, onEffect, beforeStep, onFlaw, onOverlap: () => {} };
    await play({ actions, holds: bench.holds }, { ...setting, ...own, onStep: (step) => run.steps.push(step) });
    run.lengthMs = realTime.now() - beganAt;
    await plan.afterActors?.();
    await habits.awaitWorkers(bench.sightings, read);
    const unsafe = bench.unsafeCalls.filter((each) => !habits.isPoll(each));
    for (const [name, { length }] of groupBy(unsafe, ({ upstream }) => upstream))
      if (!comparison.ignores(name)) run.calls.set(name, length);
    if (plan.readsTurns) await endTurn();

    const items = settings.actors.flatMap(({ name, label }) =>
      replyItems(replyGroup(name), `${name}, ${label}`, run.replies.get(name)),
    );
    for (const [index, request] of settings.afterwards.entries()) {
      const reply = await alone(request);
      run.afterwards.push(reply);
      session.keep({}, received(reply), { port: 0, timeline });
      items.push(...replyItems(`then ${index}`, `then ${labelOf(request)}`, reply));
    }
    if (settings.comparesCalls)
      for (const [name, calls] of run.calls) items.push(...itemsOf({ group: `calls ${name}`, name }, { calls }));
    if ([...run.replies.values(), ...run.afterwards].some((reply) => reply.ended !== 'complete'))
      await bench.awaitDeaths();
    run.outcome = await read(items);
  };

  // Until it has been entered, a slip in the harness or a typed case would pass for the subject's failure.
  const playing = playAll().catch((error: unknown) => {
    const isOwn = error instanceof DeadlineError || ledger.findings.length > 0;
    if (isOwn) throw error;
    ledger.enter(findingOf(error, 'error'));
  });
  await bench.unlessHalted(playing).catch(() => (run.finding = ledger.findings[0]));
  if (!run.finding) await scope.close();
  return run;
}

function received({ status, headers, text }: Reply): Parameters<Session['keep']>[1] {
  return { hasHead: true, isOver: true, failure: undefined, status, headers, text };
}

function keepFrom(
  reply: Reply,
  { request, keep, number }: { request: CallRequest; keep: Record<string, string>; number: number },
  session: Session,
  { services: { timeline } }: Bench,
): void {
  const lead = `nothing was judged: setup request ${number}, ${labelOf(request)},`;
  if (reply.ended !== 'complete' || (reply.status ?? 0) >= 400)
    throw new InputError(`${lead} got ${describeReply(reply)}`);
  try {
    session.keep(keep, received(reply), { port: 0, timeline });
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${lead} ${error.reason}`) : error;
  }
}

/** Whether a name comes again after another. */
export function isMixed(names: string[]): boolean {
  return names.filter((name, at) => name !== names[at - 1]).length > new Set(names).size;
}
