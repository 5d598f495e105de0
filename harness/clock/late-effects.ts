// Brings on what the subject would do after its reply, from a retry timer, a debounce or a batch flusher.
// The timers of all its processes fire in one order, so that one's timeout cannot beat another's answer.
import type { LateEffects, RunOutRequest } from '../../assertions/late-counts.ts';
import { messageOf } from '../../basics/input/input-error.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { DeadlineError } from '../../basics/time/waiter.ts';
import type { Batch, Reached, RunOutSettings } from '../agent/run-out.ts';
import { exists } from '../process/proc.ts';
import { UnseenTimers, type Server, type UnseenParts } from './unseen-timers.ts';

/** An orphan may never be reaped. */
const EXIT_MS = 1000;

export interface LateEffectsParts extends UnseenParts {
  horizonMs: number;
  /** Waits until the subject has gone as far as it can. */
  rest: () => Promise<void>;
}

export class SubjectTimers implements LateEffects {
  readonly horizonMs: number;
  readonly #parts: LateEffectsParts;
  readonly #unseen: UnseenTimers;
  readonly #upstreamPorts = new Set<number>();
  #isRestless = false;

  constructor(parts: LateEffectsParts) {
    this.#parts = parts;
    this.#unseen = new UnseenTimers(parts);
    this.horizonMs = parts.horizonMs;
  }

  addServer(server: Server): () => void {
    this.#unseen.servers.add(server);
    return () => void this.#unseen.servers.delete(server);
  }

  addUpstream(port: number): () => void {
    this.#upstreamPorts.add(port);
    return () => void this.#upstreamPorts.delete(port);
  }

  async flushLogs(): Promise<void> {
    const answers = await this.#parts.agents.askAll('flushLogs');
    // A logger's thread is still writing, or the last bytes are in a pipe.
    if (answers.some(({ answer }) => answer)) await this.#rest();
    if (this.#unseen.servers.size > 0 || answers.length > 1) await realTime.nextTurn().then(realTime.nextTurn);
  }

  async runOut(request: RunOutRequest): Promise<void> {
    if (this.horizonMs === 0) return;
    await this.#unseen.watch(request);
    const { agents, timeline } = this.#parts;
    const settings = {
      horizonMs: this.horizonMs,
      borders: request.borders,
      keepsTime: request.isLast,
      readsDueTimeSince: this.#readsDueTimeSince(request),
    };
    const told = new Set<string>();
    const { children } = agents;
    let hasFired = false;
    try {
      await this.#rest();
      await this.#awaitAnswers();
      for (
        let batch = await this.#fireNext(settings, { atMs: 0 });
        batch;
        batch = await this.#fireNext(settings, batch)
      ) {
        for (const timer of batch.timers.filter((each) => !told.has(each))) {
          told.add(timer);
          timeline.record({ kind: 'timer', timer });
        }
        hasFired = true;
        // Even what a child prints may be an answer that another process waits for.
        if (batch.beganIo || agents.children.length > 0) await this.#rest().then(() => this.#awaitAnswers());
        await request.onEffect(batch);
      }
      await awaitExits(children.filter((child) => !agents.children.includes(child)));
      if (hasFired) await this.#rest();
    } finally {
      await agents.askAll('endRunOut');
    }
  }

  /** Timers may read a time that has not come only where no later cycle would see it go back, or add to it. */
  #readsDueTimeSince({ depth, beganAt, isLast }: RunOutRequest): number {
    const servers = [...this.#unseen.servers];
    const endsHere = servers.length > 0 && servers.every((server) => server.depth === depth);
    return isLast ? 0 : endsHere ? beganAt : Number.MAX_VALUE;
  }

  async #fireNext(settings: RunOutSettings, { atMs, wasFeed }: Reached): Promise<Batch | undefined> {
    const due = await this.#parts.agents.askAll('peekTimer', settings, { atMs, wasFeed });
    if (!due.some(({ answer }) => answer.hasOwn)) return undefined;
    const [first, second] = due.sort((a, b) => a.answer.atMs - b.answer.atMs);
    const batch = await first?.member.ask('fireTimers', second?.answer.atMs ?? settings.horizonMs);
    return batch ?? { atMs, timers: [], workBeganAt: 0, beganIo: false };
  }

  async #awaitAnswers(): Promise<void> {
    const { agents, waiter, note } = this.#parts;
    const knownPorts = [agents.port, ...this.#upstreamPorts, ...[...this.#unseen.servers].map(({ port }) => port)];
    const patienceMs = Math.min(this.horizonMs, waiter.deadlineMs);
    const answers = await agents.askAll('awaitAnswers', knownPorts, patienceMs);
    for (const port of answers.flatMap(({ answer }) => answer.silentPorts))
      note(
        `the server on port ${port} had not answered after ${formatDuration(patienceMs)}, and was not waited for again`,
      );
    if (answers.some(({ answer }) => answer.hasWaited)) await this.#rest();
  }

  /** A subject that is not at rest by the deadline never is, as with a thread that spins. */
  async #rest(): Promise<void> {
    try {
      if (!this.#isRestless) await this.#parts.rest();
    } catch (error) {
      if (!(error instanceof DeadlineError)) throw error;
      this.#isRestless = true;
      this.#parts.note(`${messageOf(error)}; from then on, what its timers began was not waited for`);
    }
  }
}

/** A process that a timer has ended loses its link a moment before its parent hears of that. */
async function awaitExits(ending: readonly { pid: number }[]): Promise<void> {
  const giveUpAt = realTime.now() + EXIT_MS;
  while (ending.some(({ pid }) => exists(pid)) && realTime.now() < giveUpAt) await realTime.sleep(1);
}
