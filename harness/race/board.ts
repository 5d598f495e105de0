// The actions and holds of one order: which steps are on offer, and taking one.
import * as v from 'valibot';
import { isMet } from '../../assertions/values.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { unknownName } from '../../basics/input/nearest.ts';
import { callback, fields, validate } from '../../basics/input/validate.ts';
import { LiveHold, type Parked } from '../../upstreams/engine/holds.ts';
import { CommandHold, liveHoldOf } from '../scenario/hold-faces.ts';
import type { Offer } from './chooser.ts';
import { halvesOf, isSlow, wordsOfStep } from './command-moves.ts';
import { BEFORE_TIMER, HALVES, slug, TIMER } from './step-names.ts';
import type { Half, StoreSteps, Waiting } from './store-steps.ts';
import type { HeldPause } from './timer-steps.ts';

const work = callback<() => unknown>();
const guarded = fields({ run: work, after: v.optional(v.string()), when: v.optional(work) });
const momentsSchema = fields({
  actions: v.record(
    v.string(),
    v.pipe(
      v.unknown(),
      v.transform((action) => (typeof action === 'function' ? { run: action } : action)),
      guarded,
    ),
  ),
  holds: v.optional(
    v.array(
      v.pipe(
        v.unknown(),
        v.transform((hold) => (hold instanceof LiveHold ? hold : liveHoldOf(hold))),
        v.custom<LiveHold>((hold) => hold !== undefined, "expected a hold, as in upstream.hold('name')"),
      ),
    ),
    [],
  ),
});

export interface Move extends Offer {
  owner: string;
  text: string;
  /** The same, in its owner's column. */
  brief: string;
  isRelease?: true;
  /** Set if it lets a store's command go, or the reply to one. */
  waiting?: Waiting;
  take(): void;
}

interface Action extends v.InferOutput<typeof guarded> {
  name: string;
  state: 'waiting' | 'running' | 'ended';
}

export class Board {
  readonly actions: Action[];
  readonly holds: LiveHold[];
  readonly results: Record<string, unknown> = {};
  readonly #watch: (work: () => Promise<void>) => unknown;
  /** The commands that have come since the latest step. */
  #following: Waiting[] = [];
  readonly #stores: StoreSteps;
  /** The calls at the holds, and the commands that can go, longest waiting first. */
  #held = new Map<Parked | Waiting, Move>();
  /** Those of them that were there before the latest step. */
  #older = new Set<Parked | Waiting>();
  #timers: Move[] = [];
  #progressAtMoves = 0;
  /** The pauses that ran beside a call of their own action. They are its timeouts, however they were written. */
  readonly #guards = new Set<string>();
  /** The action that the latest step belonged to. Calls that reach a hold after it are named for it. */
  #owner = 'set-up';
  /** The command of which the latest step took only the first half. */
  #halved: Waiting | undefined;
  /** An order has at most one slow reply, or those orders would crowd out the others. */
  #hasSlowed = false;

  constructor(moments: unknown, stores: StoreSteps, watch: (work: () => Promise<void>) => unknown) {
    const { actions, holds } = validate(momentsSchema, moments, 'order.play');
    this.actions = Object.entries(actions).map(([name, action]) => ({ ...action, name, state: 'waiting' }));
    // Every command is a step already.
    this.holds = [...new Set(holds)].filter((hold) => !(hold instanceof CommandHold));
    this.#stores = stores;
    this.#watch = watch;
    const slugs = this.actions.map(({ name }) => slug(name).toLowerCase());
    for (const [index, { name, after }] of this.actions.entries()) {
      if (!slugs[index] || slugs.indexOf(slugs[index]) < index)
        throw new InputError(`order.play: the action "${name}" needs a name that differs in its letters or digits`);
      if (after !== undefined && !Object.hasOwn(actions, after))
        throw new InputError(`order.play: ${name}.after: ${unknownName('action', after, Object.keys(actions))}`);
    }
  }

  get running(): string[] {
    return this.actions.filter(({ state }) => state === 'running').map(({ name }) => name);
  }

  /** Whether the latest step's action goes on, though it waits neither at a hold nor for a timer. Ask after `moves()`. */
  get isAdrift(): boolean {
    return this.adrift.includes(this.#owner);
  }

  get adrift(): string[] {
    const waiting = [...this.#callers, ...this.#timers.map(({ owner }) => owner)];
    return this.running.filter((name) => !waiting.includes(name));
  }

  /** Whether a call or a command has come, or an action has ended, since `moves()`. */
  get hasMovedOn(): boolean {
    return this.#progress !== this.#progressAtMoves;
  }

  get #progress(): number {
    const ended = this.actions.filter(({ state }) => state === 'ended').length;
    return this.holds.reduce((sum, { arrivals }) => sum + arrivals, this.#stores.progress + ended);
  }

  get #callers(): string[] {
    return [...[...this.#held.values()].map(({ owner }) => owner), ...this.#stores.owners];
  }

  /** Releases and timers come first, so that in the plain order each action runs to its end before the next starts. */
  moves(pauses: readonly HeldPause[]): Move[] {
    this.#progressAtMoves = this.#progress;
    const parked = this.holds.flatMap((hold) =>
      // Calls that a subject makes side by side may arrive in either order.
      hold.waiting.sort((a, b) => a.call.path.localeCompare(b.call.path)).map((each) => ({ hold, each })),
    );
    // An action that has ended may have made way for one that waited in the subject's own queue.
    if (!this.#stores.isEmpty && !this.running.includes(this.#owner)) this.#owner = this.adrift[0] ?? this.#owner;
    this.#following.push(...this.#stores.takeIn(this.#owner));
    const { ready } = this.#stores;
    const onOffer = new Set([...parked.map(({ each }) => each), ...ready]);
    this.#held = new Map([...this.#held].filter(([known]) => onOffer.has(known)));
    for (const { hold, each } of parked) this.#offer(each, () => this.#release(hold, each));
    for (const each of ready) this.#offer(each, () => this.#letGo(each));
    this.#timers = this.#timerMoves(pauses);
    const starts = this.actions.filter((each) => this.#canStart(each)).map((each) => this.#start(each));
    const marked = (move: Move): Move => (this.#timers.length > 0 ? { ...move, name: move.name + BEFORE_TIMER } : move);
    const held = [...this.#held.values()];
    const halves = held.flatMap((move) =>
      move.waiting ? halvesOf(move.waiting, ready, !this.#hasSlowed).map((half) => this.#halfOf(move, half)) : [],
    );
    // To take the second half at once would be the same as taking the whole.
    const others = held.filter(({ waiting }) => !waiting || (waiting !== this.#halved && !isSlow(waiting)));
    const releases = others.length > 0 ? others : held;
    return [...releases.map(marked), ...this.#timers, ...[...starts, ...halves].map(marked)];
  }

  /** Call just before a step is taken. It gives the list that the commands which follow the step will join. */
  beginStep(): Waiting[] {
    this.#older = new Set(this.#held.keys());
    this.#halved = undefined;
    return (this.#following = []);
  }

  /** Those that one step has led to take their places anew at each look, since it is chance which look sees which. */
  #offer(key: Parked | Waiting, make: () => Move): void {
    const known = this.#held.get(key);
    if (known && this.#older.has(key)) return;
    this.#held.delete(key);
    this.#held.set(key, known ?? make());
  }

  /** The shortest pause of each action, in the order of the actions. */
  #timerMoves(pauses: readonly HeldPause[]): Move[] {
    const callers = new Set(this.#callers);
    for (const { key, owner } of pauses) if (callers.has(owner)) this.#guards.add(key);
    const free = pauses.filter(({ key, kind }) => kind === 'brief' || (kind !== 'timeout' && !this.#guards.has(key)));
    // An action that waits for another's call or pause, under a timeout, looks like one that sleeps.
    const isAnyBusy = callers.size > 0 || free.some(({ kind }) => kind !== 'long sleep');
    const waitedOn = free
      .filter(({ kind, isProven }) => kind !== 'long sleep' || isProven || !isAnyBusy)
      .sort((a, b) => a.delayMs - b.delayMs);
    return this.actions.flatMap(({ name: owner }) => {
      const pause = waitedOn.find((each) => each.owner === owner);
      const take = (): void => {
        this.#owner = owner;
        this.#watch(async () => pause?.fire());
      };
      if (!pause) return [];
      const [text, brief] = [`end the pause of ${owner} (${pause.text})`, `wakes from ${pause.text}`];
      return [{ name: `${slug(owner)}:${TIMER}`, kind: 'other', owner, text, brief, take }];
    });
  }

  #canStart({ name, state, after, when }: Action): boolean {
    if (state !== 'waiting' || this.actions.find((other) => other.name === after)?.state === 'waiting') return false;
    const isAllowed = when ? when() : true;
    if (isAllowed instanceof Promise) throw new InputError(`order.play: ${name}.when must not be async`);
    return isMet(`${name}.when`, isAllowed);
  }

  #start(action: Action): Move {
    const take = (): void => {
      this.#owner = action.name;
      action.state = 'running';
      this.#watch(async () => {
        this.results[action.name] = await action.run();
        action.state = 'ended';
      });
    };
    return {
      name: slug(action.name),
      kind: 'start',
      owner: action.name,
      text: `start ${action.name}`,
      brief: 'starts',
      take,
    };
  }

  #release(hold: LiveHold, { call, resume }: Parked): Move {
    const owner = this.#owner;
    const take = (): void => {
      this.#owner = owner;
      resume();
    };
    return {
      name: this.#freeName(owner, slug(hold.name)),
      kind: 'other',
      owner,
      isRelease: true,
      text: `release "${hold.name}" for ${owner} (${call.method} ${call.path})`,
      brief: `${hold.name} answers ${call.method} ${call.path}`,
      take,
    };
  }

  #letGo(waiting: Waiting): Move {
    const { owner, meaning } = waiting;
    const { what, text, brief } = wordsOfStep(waiting);
    const [name, kind] = [this.#freeName(owner, what), meaning.isRead ? 'read' : 'other'] as const;
    return { name, kind, owner, isRelease: true, waiting, text, brief, take: () => this.#send(waiting) };
  }

  #halfOf(whole: Move, half: Half): Move {
    const take = (): void => this.#send((this.#halved = whole.waiting as Waiting), half);
    return { ...whole, name: whole.name + HALVES[half], kind: 'other', text: `${whole.text}, up to its ${half}`, take };
  }

  #send(waiting: Waiting, keptBack?: Half): void {
    this.#owner = waiting.owner;
    this.#hasSlowed ||= keptBack === 'reply';
    this.#held.delete(waiting);
    this.#stores.release(waiting, keptBack);
  }

  #freeName(owner: string, what: string): string {
    const first = `${slug(owner)}:${what}`;
    const taken = new Set([...this.#held.values()].map(({ name }) => name));
    let name = first;
    for (let number = 2; taken.has(name); number++) name = `${first}:${number}`;
    return name;
  }
}
