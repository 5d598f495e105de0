// The subjects of `soak sweep`: they run side by side, each with upstreams of its own, and play one case after another.
import { availableParallelism } from 'node:os';
import type { Finding } from '../../../assertions/verdict.ts';
import { realTime } from '../../../basics/time/real-time.ts';
import { abandoned, Waiter } from '../../../basics/time/waiter.ts';
import { Room } from '../../pool/room.ts';
import { SharedPool } from '../../pool/shared-pool.ts';
import { StoreServers } from '../../stores/store-servers.ts';
import { START_MS } from '../../subject/child.ts';
import { runRefusals } from '../../subject/refusals.ts';
import { learn, warm, type Baseline } from '../learning/baseline.ts';
import type { CaseHeading } from '../cases/case.ts';
import { startSubject, type CommandSetting, type CommandSubject } from './command-subject.ts';
import type { Needs, Play, PlayedCase, Testbeds } from '../driver.ts';
import { eventually } from '../eventually.ts';
import { patienceOf } from '../learning/greeting.ts';
import { NOTHING_JUDGED, type Judgement } from '../judge.ts';
import { isUnharmed } from '../plays/check-up.ts';

/** A service that is said to be running is not waited for as one that starts is. */
const RUNNING_MS = 3000;
const LONGEST_POLL_MS = 30_000;
/** A subject that starts sooner is replaced after every finding, which is the surer way. */
const SLOW_START_MS = 1000;
const MANY_JOBS = 16;

interface Subject extends CommandSubject {
  /** The plays in which it had a finding, and after which it was kept. */
  readonly scars: Play[];
  /** Whether its latest case had a finding. Any other's crash while it waits is the next case's to report. */
  hasJustFailed: boolean;
}

export class CommandTestbeds implements Testbeds {
  /** While there are some, a subject can be promised a next case, in which its late crash shows. */
  unstartedCases = 0;
  /** What the first subject showed besides its baseline. */
  readonly notes: string[] = [];
  readonly hasFreshSubjects: boolean;
  readonly #setting: CommandSetting;
  /** How much longer a start may take once several share the cores. */
  readonly #crowding: number;
  readonly #jobs: number;
  readonly #room: Room;
  readonly #pool: SharedPool<Subject>;
  /** The looks of unscripted calls that are known to come only with a request. */
  readonly #caused = new Set<string>();
  /** The looks of unscripted calls of which a long run has told. */
  readonly #noted = new Set<string>();
  #baseline: Promise<Baseline> | undefined;
  #hasLearnt = false;
  /** Why a running service could not be used. The next try would take as long to fail. */
  #failure: unknown;
  /** The first start ran alone, but may have been ready before it served. Of the later ones, the quickest counts. */
  readonly #startMs: { first: number; later?: number } = { first: 0 };

  constructor(setting: Omit<CommandSetting, 'waiter' | 'storeServers'>, jobs: number, signal: AbortSignal) {
    const waiter = new Waiter(START_MS);
    this.#setting = { ...setting, waiter, storeServers: new StoreServers(waiter) };
    this.hasFreshSubjects = setting.service.address === undefined;
    this.#jobs = jobs;
    runRefusals.expectOnly(setting.service.allowedRefusals);
    this.#room = new Room(jobs);
    this.#crowding = Math.ceil(this.#room.mostAtWork / availableParallelism());
    this.#pool = new SharedPool(
      {
        start: (unwanted) => this.#start(unwanted),
        end: (subject) => subject.end(),
        expected: () => this.unstartedCases,
      },
      this.#room,
    );
    signal.addEventListener('abort', () => this.#abandon());
  }

  get canRunTwo(): boolean {
    return this.#pool.hasHeldTwo;
  }

  /** Whether long cases can run without holding up the others. */
  get hasSubjectsToSpare(): boolean {
    return this.#jobs >= MANY_JOBS && !this.#isSlowToStart;
  }

  allowMany(): void {
    this.#room.widen();
  }

  baseline(): Promise<Baseline> {
    return (this.#baseline ??= this.#learn());
  }

  async playOn(_: CaseHeading, play: Play, needs: Needs): Promise<PlayedCase> {
    const baseline = await this.baseline();
    const subject = await this.#takeWarm(baseline, needs.isFresh && this.hasFreshSubjects, needs.signal);
    const { testbed } = subject;
    subject.isWarm = false;
    try {
      testbed.mayCrashUnseen = () => needs.isFresh || !this.#pool.book(subject);
      for (const earlier of needs.after ?? []) {
        await earlier(testbed, baseline);
        await isUnharmed(testbed, baseline, this.#setting.service.settings.graceMs, undefined);
      }
      subject.turnPage();
      testbed.timeline.onEvent = () => this.#pool.noteWork(subject);
      return await this.#play(subject, play, baseline, needs);
    } finally {
      // Whoever may call a play off ends its subject by that. And unjudged plays may have done any harm.
      if ((subject.isWarm && !needs.signal && !needs.after) || !this.hasFreshSubjects) this.#pool.giveBack(subject);
      else await this.#pool.discard(subject);
    }
  }

  async close(): Promise<void> {
    this.#abandon();
    await this.#pool.close();
    await this.#setting.storeServers.close();
  }

  #abandon(): void {
    this.#setting.waiter.abandon();
    this.#pool.abandon(abandoned());
  }

  /** Leaves the subject warm if it is fit for another case. */
  async #play(
    subject: Subject,
    play: Play,
    baseline: Baseline,
    { mayKeepAfter, isLongLived }: Needs,
  ): Promise<PlayedCase> {
    const { testbed, scars, troubles } = subject;
    const isSlowToStart = this.#isSlowToStart;
    const descriptors = isSlowToStart ? testbed.countDescriptors() : undefined;
    const judgement = await play(testbed, baseline);
    if (isLongLived) judgement.notes.push(...this.#excuseUnscripted(subject, baseline));
    const played = playedOn(subject, judgement, await this.#blamedTroubles(subject, baseline));
    const isUsable = !judgement.isSpent && !testbed.death();
    subject.isWarm = isUsable && (isLongLived || played.findings.length === 0);
    subject.hasJustFailed = !subject.isWarm;
    if (!this.hasFreshSubjects || (subject.isWarm && scars.length === 0)) return played;
    if (subject.isWarm) {
      subject.isWarm = mayKeepAfter?.([]) === true;
      return { ...played, history: { scars: [...scars], isSound: true } };
    }

    // A subject that has broken once may smear later cases. So may those that it was kept after have smeared this one.
    const isWanted = (): boolean => isSlowToStart && this.#pool.demand > 0;
    const isSound =
      isUsable &&
      (scars.length > 0 || isWanted()) &&
      mayKeepAfter?.(played.findings) === true &&
      (await isUnharmed(testbed, baseline, this.#setting.service.settings.graceMs, descriptors)) &&
      troubles.every(({ detail = '' }) => baseline.patterns.background.has(detail));
    const history = scars.length > 0 ? { scars: [...scars], isSound } : undefined;
    subject.isWarm = isSound && isWanted();
    scars.push(play);
    return { ...played, history };
  }

  get #isSlowToStart(): boolean {
    return this.hasFreshSubjects && Math.max(this.#startMs.first, this.#startMs.later ?? 0) >= SLOW_START_MS;
  }

  get #mountMs(): number {
    const { settings } = this.#setting.service;
    if (!this.#hasLearnt) return settings.readyMs ?? patienceOf(settings);
    // A running service cannot be replaced, so its breaker is waited out.
    return (settings.readyMs ?? (this.hasFreshSubjects ? patienceOf(settings) : 2 * START_MS)) * this.#crowding;
  }

  async #learn(): Promise<Baseline> {
    const subject = await this.#pool.take();
    const { testbed } = subject;
    const baseline = await learn(testbed, this.#setting.service.settings, this.#mountMs);
    this.#hasLearnt = true;
    this.#room.weigh();
    const polls = subject.troubles.filter(({ detail = '' }) => baseline.patterns.background.has(detail));
    this.notes.push(...new Set(polls.map(({ message }) => `with no request in flight, ${message}`)));
    this.#pool.giveBack(subject);
    return baseline;
  }

  async #takeWarm(baseline: Baseline, isFresh: boolean, signal?: AbortSignal): Promise<Subject> {
    if (this.#failure) throw this.#failure;
    const subject = await this.#pool.take({ isFresh, signal });
    if (subject.isWarm && !(subject.hasJustFailed && subject.testbed.death())) return subject;
    try {
      await subject.testbed.checkAlive?.();
      await warm(subject.testbed, this.#setting.service.settings, baseline, this.hasFreshSubjects ? 0 : this.#mountMs);
      return subject;
    } catch (error) {
      await this.#pool.discard(subject);
      // The first subject has been kept waiting, which may have opened its breaker.
      if (this.hasFreshSubjects) return this.#takeWarm(baseline, true, signal);
      throw (this.#failure ??= error);
    }
  }

  /** All but the first, from which the baseline is yet to be learnt, come warm. */
  async #start(unwanted: AbortSignal): Promise<Subject> {
    const { settings } = this.#setting.service;
    const { readyMs = this.hasFreshSubjects ? START_MS : RUNNING_MS } = settings;
    const waiter = new Waiter(START_MS);
    unwanted.addEventListener('abort', () => waiter.abandon());
    const starting = startSubject({ ...this.#setting, waiter }, readyMs * (this.#hasLearnt ? this.#crowding : 1));
    const started = await starting.catch((error: unknown) => {
      if (this.#hasLearnt && error instanceof Error && 'finding' in error)
        (error.finding as Finding).message += '\nthe first subject did start; if two cannot run at once, use --jobs 1';
      throw error;
    });
    const subject = Object.assign(started, { scars: [], hasJustFailed: false });
    const age = (): number => realTime.now() - subject.startedAt;
    if (!this.#hasLearnt) {
      this.#startMs.first = age();
      return subject;
    }
    try {
      await warm(subject.testbed, settings, await this.baseline(), this.#mountMs);
    } catch (error) {
      await subject.end();
      throw error;
    }
    this.#startMs.later = Math.min(this.#startMs.later ?? Infinity, age());
    return Object.assign(subject, { isWarm: true });
  }

  /** A long run meets polls of any period, and cannot wait for each to come again. It gives a note for each new one. */
  #excuseUnscripted({ troubles }: CommandSubject, { patterns }: Baseline): string[] {
    const notes: string[] = [];
    for (const trouble of troubles.splice(0)) {
      const { message, detail } = trouble;
      if (detail === undefined) troubles.push(trouble);
      else if (!patterns.background.has(detail) && !this.#noted.has(detail)) {
        this.#noted.add(detail);
        notes.push(`${message}\nthat may be a poll; a plain sweep tells whether this case causes it`);
      }
    }
    return notes;
  }

  /** An unscripted call may be a poll too slow to have been seen. One that has come once comes again within the subject's age. */
  async #blamedTroubles({ testbed, troubles, startedAt }: CommandSubject, { patterns }: Baseline): Promise<string[]> {
    const blamed = new Set<string>();
    for (const { message, detail } of troubles.splice(0)) {
      if (detail !== undefined && !patterns.background.has(detail) && !this.#caused.has(detail)) {
        testbed.upstreams.forgetCalls();
        const ms = Math.min(LONGEST_POLL_MS, 1.2 * (realTime.now() - startedAt));
        const recurs = await eventually(testbed, ms, () =>
          testbed.upstreams.calls.some((call) => call.detail === detail),
        );
        (recurs ? patterns.background : this.#caused).add(detail);
      }
      if (!patterns.background.has(detail ?? '')) blamed.add(message);
    }
    return [...blamed];
  }
}

function playedOn(
  { testbed }: CommandSubject,
  { breaches, missed, ...judgement }: Judgement,
  troubles: string[],
): PlayedCase {
  const { timeline } = testbed;
  const findings = [...breaches, ...troubles.map((message): Finding => ({ verdict: 'error', message }))];
  if (findings.length === 0 && (missed || judgement.checks === 0))
    findings.push({ verdict: 'vacuous', message: missed ?? NOTHING_JUDGED });
  if (findings.length === 0) return { ...judgement, findings };
  // Hidden now, since a credential would not be recognised once its digits are changed in the cause.
  const log = testbed.lastLines?.().map((line) => timeline.secrets.hide(line));
  const death = breaches.some(({ invariant }) => invariant === 'alive') ? testbed.death() : undefined;
  return { ...judgement, findings, death, log, timeline: timeline.tail() };
}
