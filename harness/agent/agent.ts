// The harness's eyes and hands inside a Node process: the scenario's own, or a child's, which is asked over a socket.
// So what its methods take and give is plain data.
import { createHook } from 'node:async_hooks';
import { realTime } from '../../basics/time/real-time.ts';
import { BufferedLogs } from './buffered-logs.ts';
import type { Census, Counts, Question } from './census.ts';
import { followsClock, jump } from './jump.ts';
import { OpenHandles } from './open-handles.ts';
import { Pauses, type Pause, type PauseSettings } from './pauses.ts';
import { RunOut, type Batch, type NextDue, type Reached, type RunOutSettings } from './run-out.ts';
import type { Timer } from './timer.ts';
import { Timers } from './timers.ts';
import { Traffic, type Answered } from './traffic.ts';

/** A stop ends by itself, in case what it waits for needs a timer after all. */
const LONGEST_STOP_MS = 500;

export class Agent {
  /** Set while the timers of this process may be another test's. It then fires none. */
  isShared = false;
  readonly #timers = new Timers();
  readonly #traffic = new Traffic();
  readonly #logs = new BufferedLogs();
  readonly #handles = new OpenHandles(this.#timers);
  readonly #hook;
  readonly #stops = new Set<Promise<void>>();
  #jumpedMs: number;
  #jumping: Promise<void> = Promise.resolve();
  #runOut: RunOut | undefined;
  #pauses: Pauses | undefined;
  /** How far ahead the clock read when a timer was set by one that `fireEach` had fired. */
  readonly #leads = new WeakMap<Timer, number>();
  #census: Census | undefined;

  /** `jumpedMs` is how far the scenario's clock had jumped when this process started. */
  constructor(jumpedMs = 0) {
    this.#timers.aheadMs = this.#jumpedMs = jumpedMs;
    const init = (_: number, type: string, __: number, resource: object): void => {
      if (type === 'Timeout' && !realTime.isSettingTimer) this.#timers.adopt(resource as NodeJS.Timeout);
      this.#traffic.onResource(type);
      this.#handles.onResource(type, resource);
    };
    // A Node that knows `trackPromises` then leaves promises at full speed.
    const callbacks = { init, trackPromises: false };
    this.#hook = createHook(callbacks).enable();
  }

  /** `jumpedMs` is the sum of all jumps so far, so a process that joins late catches up. */
  jumpTo(jumpedMs: number): Promise<void> {
    const ms = jumpedMs - this.#jumpedMs;
    this.#jumpedMs = jumpedMs;
    const mayFire = (): Promise<void> | undefined => [...this.#stops].at(-1)?.then(mayFire);
    const isElsewhere = (port: number): boolean => !this.#handles.listeningPorts.includes(port);
    return (this.#jumping = this.#jumping.then(() => jump(this.#timers, this.#traffic, ms, mayFire, isElsewhere)));
  }

  /** How far the clock must jump for a timer to fire. */
  nextDueMs(): number | undefined {
    const dueAt = this.#timers.pending
      .filter(followsClock)
      .reduce((first, timer) => Math.min(first, timer.dueAt), Infinity);
    return dueAt === Infinity ? undefined : Math.ceil(dueAt - this.#timers.now());
  }

  /**
   * Fires each of the subject's timers of up to this length, once, however often it would repeat. It gives how many
   * there were. Each reads the time at which it is due, since a debounce would only set itself again.
   */
  async fireEach(longestMs: number): Promise<number> {
    const timers = this.#timers;
    const due = timers.pending.filter(({ setter, delayMs }) => setter === 'subject' && delayMs <= longestMs);
    const stopNoting = timers.onStart((timer) => this.#leads.set(timer, timers.borrowedMs));
    for (const timer of due.sort((a, b) => a.dueAt - b.dueAt)) {
      // A timer may be a millisecond short by the wall clock.
      timers.borrowedMs = Math.max(0, timer.dueAt - timers.now()) + (this.#leads.get(timer) ?? 0) + 1;
      if (timer.isPending && !this.isShared) await timers.fire(timer);
    }
    stopNoting();
    timers.borrowedMs = 0;
    return due.length;
  }

  /** No timer fires until the returned function is called. */
  stopTimers(): () => void {
    const release = this.#timers.hold(() => true);
    let resume = (): void => {};
    const stop = new Promise<void>((resolve) => {
      resume = () => {
        realTime.clear(limit);
        if (this.#stops.delete(stop)) release();
        resolve();
      };
    });
    const limit = realTime.setTimeout(resume, LONGEST_STOP_MS);
    this.#stops.add(stop);
    return resume;
  }

  /** The first call begins a run-out. It gives nothing if no timer is left within the horizon. */
  peekTimer(settings: RunOutSettings, reached: Reached): NextDue | undefined {
    if (this.isShared) return undefined;
    return (this.#runOut ??= new RunOut(this.#timers, this.#traffic, settings)).peek(reached);
  }

  async fireTimers(untilMs: number): Promise<Batch | undefined> {
    return this.#runOut?.fire(untilMs);
  }

  awaitAnswers(knownPorts: number[], patienceMs: number): Promise<Answered> {
    return this.#traffic.answered(knownPorts, patienceMs);
  }

  endRunOut(): void {
    this.#runOut?.close();
    this.#runOut = undefined;
  }

  beginOrder(settings: PauseSettings): void {
    this.endOrder();
    if (!this.isShared) this.#pauses = new Pauses(this.#timers, settings);
  }

  beginStep(owner: string, hasMovedOn: boolean): void {
    this.#pauses?.beginStep(owner, hasMovedOn);
  }

  keepPauses(isKept: boolean): void {
    this.#pauses?.keep(isKept);
  }

  listPauses(): Pause[] {
    return this.#pauses?.list() ?? [];
  }

  async firePause(id: number): Promise<void> {
    await this.#pauses?.fire(id);
  }

  hasFallenDue(id: number): boolean {
    return this.#pauses?.hasFallenDue(id) ?? false;
  }

  endOrder(): void {
    this.#pauses?.close();
    this.#pauses = undefined;
  }

  flushLogs(): Promise<boolean> {
    return this.#logs.flush();
  }

  describe(): { ports: number[]; hasThreads: boolean; hasChildren: boolean } {
    return {
      ports: this.isShared ? [] : this.#handles.listeningPorts,
      hasThreads: this.#handles.hasThreads,
      hasChildren: this.#handles.has('child process'),
    };
  }

  async count(question: Question): Promise<Counts> {
    this.#census ??= new (await import('./census.ts')).Census(this.#handles);
    return this.#census.ask(question);
  }

  leftOpen(): Promise<string[]> {
    return this.#handles.list();
  }

  /** Puts the clock back to real time. */
  reset(): void {
    this.endRunOut();
    this.endOrder();
    this.#timers.aheadMs = this.#timers.keptMs = this.#jumpedMs = 0;
  }

  /** Leaves the process as it was found. */
  close(): void {
    this.reset();
    this.#hook.disable();
    for (const part of [this.#timers, this.#traffic, this.#logs]) part.close();
  }
}
