// Plays one order: a step, a wait until the subject rests, the next step.
import { vacuous, type FindingError } from '../../assertions/verdict.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { unknownName } from '../../basics/input/nearest.ts';
import { shorten } from '../../basics/text.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import { realTime } from '../../basics/time/real-time.ts';
import type { Scope } from '../scenario/scope.ts';
import type { Services } from '../scenario/services.ts';
import type { Footprint } from '../stores/relay/conversation.ts';
import { Board, type Move } from './board.ts';
import { BEFORE_TIMER, slug, TIMER } from './step-names.ts';
import { chooserFor } from './chooser.ts';
import { flawAmong, resultOfStep } from './command-moves.ts';
import type { OrderPlan, Step } from './search.ts';
import { settle } from './settle.ts';
import { footprintOf, StoreSteps, type Waiting } from './store-steps.ts';
import { TimerSteps } from './timer-steps.ts';
import { WATCH_MS, type UnseenWaits } from './unseen-waits.ts';

const MOST_STEPS = 200;
const MOST_STEPS_WITH_STORE = 1000;
const SHOWN_CHARACTERS = 240;

export interface PlaySetting {
  services: Services;
  scope: Scope;
  plan: OrderPlan;
  seed: number;
  /** What this order and earlier ones have shown of waits that cannot be seen. */
  waits: UnseenWaits;
  /** Whether those are waited out. Otherwise one that ends by itself makes the race vacuous. */
  isPatient: boolean;
  onStep(step: Step): void;
  /** The step waits for it. A command is given when it is first let go. */
  beforeStep?(step: { isStart: boolean; command: Waiting | undefined; isAnyAdrift: boolean }): Promise<void>;
  /** Some order cannot be played, for this reason. */
  onFlaw(reason: string): void;
  /** More has become known of a step. */
  onEffect(index: number, effect: Partial<Step>): void;
  /** A step is taken while another action runs. */
  onOverlap(): void;
}

export async function play(moments: unknown, setting: PlaySetting): Promise<Record<string, unknown>> {
  const { services, scope, plan, seed, waits, isPatient } = setting;
  const { ledger, timeline, waiter, windows } = services;
  const stores = new StoreSteps([...services.stores]);
  const board = new Board(moments, stores, (work) => ledger.watch(work));
  const shown = (text: string): string => shorten(timeline.secrets.hide(text), SHOWN_CHARACTERS);
  refuseUnknownMoves(plan, board, stores);
  const choose = chooserFor(plan, seed);
  const timers = new TimerSteps(services);
  const before = board.holds.map((hold) => ({ hold, wasOpen: hold.isOpen, arrivals: hold.arrivals - hold.parked }));
  for (const hold of board.holds) hold.close();
  const late = (what: string): FindingError =>
    vacuous(
      `${what} after the subject had stood still for the quiet time, ${formatDuration(windows.quiet.stillMs)}, so orders ` +
        'would be missed; set "quiet" above its longest pause, or make the pause an action that advances the clock',
    );

  await settle(services, timers);
  ledger.stopIfHalted();
  await timers.begin();
  scope.defer(() => timers.end());
  await stores.begin();
  scope.defer(() => stores.end());
  const mostSteps = stores.isEmpty ? MOST_STEPS : MOST_STEPS_WITH_STORE;
  const footprints: (() => Footprint | undefined)[] = [];
  const rest = async (): Promise<Move[]> => {
    await settle(services, timers);
    ledger.stopIfHalted();
    return board.moves(await timers.list());
  };
  /** Waits for as long as an action goes on by itself. With no other step on offer, it has to. */
  const outwait = async (step: string, offered: Move[]): Promise<Move[]> => {
    if (offered.length > 0 ? !board.isAdrift : board.running.length === 0) return offered;
    const { count } = timers;
    const hasMovedOn = async (): Promise<boolean> => board.hasMovedOn || (await timers.list()).length !== count;
    // A command on offer may be its own, put down to another after a wait in a pool.
    const isAlone = board.running.length === 1 && offered.every(({ kind }) => kind === 'start');
    if (!(await waits.outwait(step, isAlone, hasMovedOn))) {
      if (offered.length > 0) return offered;
      await timers.keep(false);
      await waiter.until(() => `${board.running.join(' and ')} to end, or to make another call`, hasMovedOn);
    }
    return outwait(step, await rest());
  };

  let moves = board.moves([]);
  for (let index = 0; moves.length > 0; index++) {
    if (index >= mostSteps) {
      const advice = stores.isEmpty
        ? 'a hold on a call that is polled needs an end to the polling'
        : 'a command that is polled needs an end to the polling';
      throw new InputError(`the order has not ended after ${mostSteps} steps; ${advice}`);
    }
    const flaw = flawAmong(stores.ready);
    if (flaw) setting.onFlaw(flaw);
    const taken = choose(moves, footprints.at(-1)?.());
    const move = moves[taken] as Move;
    const { name, text, owner, waiting, isRelease = false } = move;
    const cell = isPatient ? { action: owner, text: shown(move.brief) } : undefined;
    setting.onStep({ options: moves.map((each) => each.name), taken, text, cell });
    timeline.record({ kind: 'step', number: index + 1, move: text });
    ledger.exercised = true;
    if (board.running.some((other) => other !== owner)) setting.onOverlap();
    const wasTied = board.adrift.length > 0 || waiting?.command.isSent === true;
    const following = board.beginStep();
    await setting.beforeStep?.({
      isStart: move.kind === 'start',
      isAnyAdrift: board.adrift.length > 0,
      command: waiting?.command.isSent ? undefined : waiting,
    });
    await timers.beginStep(owner, isRelease);
    move.take();
    moves = await rest();
    if (cell && waiting) setting.onEffect(index, { cell: { ...cell, result: shown(resultOfStep(waiting)) } });
    if (isPatient) moves = await outwait(name.replace(BEFORE_TIMER, ''), moves);
    // What waits inside the subject, or for a reply that this step has freed, ties the step to others in unknown ways.
    const isTied = wasTied || board.adrift.length > 0 || stores.ready.some(({ command }) => command.isSent);
    footprints.push(() => (waiting && !isTied ? footprintOf(waiting, following) : undefined));
    if (isPatient || !board.isAdrift || moves.length === 0 || !waits.isFirstAfter(text)) continue;
    // It may wait for a lock, or only for a timer. In that case its next call would be put down to a later step.
    const { length } = moves;
    await realTime.sleep(WATCH_MS);
    if (board.moves(await timers.list()).length !== length || !board.isAdrift)
      throw late(`step ${index + 1}, ${text}, had a further effect`);
  }
  stores.end();
  for (const [index, footprint] of footprints.map((each) => each()).entries())
    if (footprint) setting.onEffect(index, { footprint });

  const overtaken = timers.overtaken();
  const timeouts = overtaken.filter(({ owner }) => board.running.includes(owner));
  for (const { text } of overtaken.filter((each) => !timeouts.includes(each)))
    ledger.note(`${text}, was taken for a timeout or a TTL, so no order fired it between two steps`);
  await timers.keep(false);
  const lateCall = (): FindingError | undefined => {
    const hold = board.holds.find(({ parked }) => parked > 0);
    return hold && late(`a call reached the hold "${hold.name}"`);
  };
  await waiter.until(
    () => `the action ${board.running.join(' and ')} to end, with no call at a hold of the race`,
    () => board.running.length === 0 || lateCall(),
  );
  const judge = (): void => {
    const error = lateCall();
    if (error) throw error;
  };
  judge();
  for (const { owner, text, hasFallenDue } of timeouts) {
    if (await hasFallenDue())
      throw vacuous(
        `the action ${owner} waited for ${text}, which was taken for a timeout and was no step, so orders would be ` +
          'missed; end it with an action that advances the clock',
      );
  }
  await timers.end();
  scope.judge(judge);
  choose([]);

  for (const { name, state } of board.actions) scope.require(`the action ${name} can start`, state !== 'waiting');
  for (const { hold, wasOpen, arrivals } of before) {
    scope.require(`a call reaches the hold "${hold.name}" while the actions run`, hold.arrivals > arrivals);
    if (wasOpen) hold.open();
  }
  return board.results;
}

/** A slip in a typed case is bad input. It says nothing about the subject. */
function refuseUnknownMoves({ moves = [] }: OrderPlan, { actions, holds }: Board, stores: StoreSteps): void {
  const owners = actions.map(({ name }) => slug(name));
  const releases = [...owners, 'set-up'].flatMap((owner) =>
    [...holds.map(({ name }) => slug(name)), TIMER].map((name) => `${owner}:${name}`),
  );
  const known = [...owners, ...releases];
  for (const move of moves) {
    const bare = move
      .replace(BEFORE_TIMER, '')
      .replace(/(?<=:.+):\d+$/, '')
      .toLowerCase();
    // Which commands there are is not known beforehand.
    const wanted = stores.isEmpty ? bare : bare.replace(/:.+/, '');
    if (!known.some((name) => name.toLowerCase() === wanted))
      throw new InputError(`--case: ${unknownName('step', move, known)}`);
  }
}
