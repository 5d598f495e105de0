// What every kind of case does to its subject and waits for. The files in plays/ put these together.
import { realTime } from '../../basics/time/real-time.ts';
import { awaitDetached, type Baseline } from './learning/baseline.ts';
import type { Position, SweepCase, Target } from './cases/case.ts';
import { eventually, MOMENT_MS, pause } from './eventually.ts';
import { MOST_ATTEMPTS, type Facts, type Recovery, type Reply } from './facts.ts';
import type { Policy } from './policies/list.ts';
import type { Probe, ProbeOptions } from './probes/probe-face.ts';
import type { SweepSettings } from './settings.ts';
import type { SeenCall, SweepUpstreams } from './sweep-upstreams.ts';
import { MOST_TURNS, startRequest, type Testbed } from './testbed.ts';

const RETRY_EVERY_MS = 100;
/** Calls of an unknown kind may be retries elsewhere or a slow poll, so only so many earn a subject more time. */
const TRUSTED_STRAYS = 3;

export class Stage {
  readonly facts: Facts;
  readonly testbed: Testbed;
  readonly upstreams: SweepUpstreams;
  readonly settings: SweepSettings;
  readonly baseline: Baseline;
  readonly graceMs: number;
  /** For the subject to react. A case that is repeated is brisker, since one of its turns will be slow enough. */
  readonly momentMs: number;
  /** How many requests meet the case at once. */
  readonly crowd: number;
  /** The calls of the request that overlaps the case's own. */
  readonly othersCalls = new Set<SeenCall>();
  /** The calls that met the fault. */
  struck: SeenCall[] = [];
  readonly #probes: Probe[] = [];
  readonly #isBrisk: boolean;
  #mostAttempts = 0;
  #newCallsCounted = Infinity;
  #start = { atMs: 0, bareConnections: 0, arrivals: 0, requests: 0 };

  constructor(
    testbed: Testbed,
    settings: SweepSettings,
    baseline: Baseline,
    sweepCase: SweepCase,
    { isBrisk = false, crowd = 1 } = {},
  ) {
    const { upstreams } = testbed;
    this.testbed = testbed;
    this.upstreams = upstreams;
    this.settings = settings;
    this.baseline = baseline;
    this.graceMs = settings.graceMs + baseline.healthyMs;
    this.crowd = crowd;
    this.#isBrisk = isBrisk;
    this.momentMs = sweepCase.isRepeated || isBrisk ? MOMENT_MS / 6 : MOMENT_MS;
    upstreams.patterns = baseline.patterns;
    this.facts = {
      sweepCase,
      fault: sweepCase.kind === 'fault' ? sweepCase.fault : undefined,
      graceMs: this.graceMs,
      followsFault: testbed.trail.wasLastCaseAFault,
      usedStores: testbed.stores.used,
      requests: 0,
      attempts: 0,
      replies: [],
      flaws: [],
      recoveries: [],
      gauges: [],
      counts: [],
      notes: [],
    };
    this.startOver();
  }

  /** What has happened so far no longer counts as the case's calls or attempts. */
  startOver(): void {
    const { upstreams } = this;
    this.hangUp();
    upstreams.forgetCalls();
    for (const hold of upstreams.holds) hold.close();
    [this.struck, this.#mostAttempts] = [[], 0];
    const [{ bareConnections }, { arrivals }] = [upstreams, upstreams.hold('before')];
    this.#start = { atMs: realTime.now(), bareConnections, arrivals, requests: this.facts.requests };
  }

  /** The route at which the case happens, with those that take turns with it. */
  get routes(): number[] {
    const { sweepCase } = this.facts;
    return 'target' in sweepCase && !sweepCase.target.isSometimes ? [sweepCase.target.route] : this.baseline.mainRoutes;
  }

  /** How long a stray retry is waited for. */
  get backOffMs(): number {
    return this.#isBrisk ? this.momentMs : this.settings.graceMs / 4;
  }

  /** Those of the case's own request. */
  get calls(): SeenCall[] {
    return this.upstreams.ownCalls.filter((call) => !this.othersCalls.has(call));
  }

  get openCalls(): number {
    return this.calls.filter(({ exchange }) => exchange.isOpen).length;
  }

  /** How many times over the case's own request has made its calls. It does not fall as the allowance for polls grows. */
  get attempts(): number {
    const unseen = this.baseline.patterns.mostUnseenIn(realTime.now() - this.#start.atMs);
    const now = Math.ceil(this.#ownAttempts) + Math.max(0, Math.floor((this.#strays - unseen) / this.crowd));
    return (this.#mostAttempts = Math.max(this.#mostAttempts, now));
  }

  requires(policy: Policy): boolean {
    return this.settings.require.some((each) => each.policy === policy);
  }

  request(options?: ProbeOptions): Probe {
    const probe = startRequest(this.testbed, options);
    this.#probes.push(probe);
    this.facts.requests++;
    return probe;
  }

  /** Makes the request, and again for as long as it is another upstream's turn. */
  async requestAt({ route, isSometimes }: Target, options?: ProbeOptions): Promise<Probe> {
    const hasCome = (): boolean => this.calls.some((call) => call.route === route);
    for (let turn = 1; ; turn++) {
      const probe = this.request(options);
      await this.pause(this.baseline.patterns.claimMs);
      if (!isSometimes) return probe;
      const isElsewhere = (): boolean =>
        this.calls.some(({ route: other = -1 }) => this.baseline.mainRoutes.includes(other));
      await this.eventually(this.graceMs, () => hasCome() || probe.isOver || (options?.stopsReading && isElsewhere()));
      if (!hasCome()) probe.resumeReading();
      await this.eventually(this.graceMs, () => hasCome() || probe.isOver);
      if (hasCome() || turn === MOST_TURNS || this.baseline.answer.readSoFar(probe).kind !== 'whole') return probe;
      for (const call of this.calls) this.othersCalls.add(call);
    }
  }

  hangUp(): void {
    for (const probe of this.#probes.splice(0)) probe.dispose();
  }

  eventually(ms: number, condition: () => unknown): Promise<boolean> {
    return eventually(this.testbed, ms, condition);
  }

  pause(ms = this.momentMs): Promise<void> {
    return pause(this.testbed, ms);
  }

  /** Waits until the upstream is parked at the position, and the client has what the subject is going to pass on. */
  async reach(probe: Probe, { sent }: Pick<Position, 'sent'>, target: Target): Promise<void> {
    const { answer, streams, mainRoutes, lateMs } = this.baseline;
    const hold = this.upstreams.hold('before');
    const hasArrived = (): boolean => hold.arrivals > this.#start.arrivals;
    const isAtTarget = (): boolean =>
      this.calls.some(({ route, exchange }) => route === target.route && exchange.isOpen);
    const mayYetCome = (): boolean => !probe.isOver || sent === Infinity || target.isDetached || isAtTarget();
    await this.eventually(this.graceMs + lateMs, () => hasArrived() || !mayYetCome() || this.#hasHungUpOn(target));
    if (hold.parked > 0) {
      const share = Math.min(sent / target.messages, 1);
      if (sent === Infinity) await this.eventually(this.graceMs, () => probe.isOver);
      else if (sent > 0 && streams && mainRoutes.includes(target.route))
        await this.eventually(this.graceMs / 4, () => answer.shareIn(probe.text) >= share || probe.isOver);
      else await this.eventually((sent === 0 ? 3 : 1) * this.momentMs, () => probe.hasHead);
    }
    if (hold.parked === 0) await this.#explainMiss(probe, target);
  }

  /** A subject that stops reading at its format's last event has not missed what comes after that: it is spared it. */
  async #explainMiss(probe: Probe, target: Target): Promise<void> {
    if (this.#hasHungUpOn(target)) await this.eventually(this.graceMs, () => probe.isOver);
    if (this.#hasHungUpOn(target) && this.baseline.answer.readSoFar(probe).kind === 'whole')
      this.facts.notes.push('the subject had all that it needed, and had ended its call before that point');
    else this.facts.missed = 'the upstream never got that far';
  }

  async awaitReply(probe: Probe, who: Reply['who'], silenceMs = 0): Promise<Reply> {
    const waitedMs = await this.#awaitEnd(probe, this.graceMs + silenceMs);
    return { who, text: probe.text, reading: this.baseline.answer.readSoFar(probe), waitedMs, attempts: this.attempts };
  }

  /** Attempts that go on after the client has its answer are given the time to add up. */
  async countAttempts(): Promise<void> {
    const signs = (): number => this.attempts + this.#newCalls;
    for (let seen = 1; signs() > seen && this.attempts <= MOST_ATTEMPTS; await this.pause(this.backOffMs)) {
      seen = signs();
    }
    this.facts.attempts = this.attempts;
    this.#newCallsCounted = this.#newCalls;
  }

  /** On a busy machine, the first call of a storm may come only after the count. */
  async recountAttempts(): Promise<void> {
    if (this.#newCalls > this.#newCallsCounted) await this.countAttempts();
  }

  /** Makes a healthy request. It tries again for a while, since a client library may back off before it reconnects. */
  async recover(when = 'afterwards'): Promise<void> {
    if (this.settings.allow.includes('recover')) return;
    const { routes } = this;
    const recovery: Recovery = {
      when,
      patienceMs: 3 * this.graceMs + (this.facts.fault?.retryAfterMs ?? 0),
      readings: [],
      hasReached: false,
    };
    this.facts.recoveries.push(recovery);
    const giveUpAt = realTime.now() + recovery.patienceMs;
    while (realTime.now() < giveUpAt && !this.testbed.death()) {
      const [probe, askedAt] = [this.request(), realTime.now()];
      await this.#awaitEnd(probe, this.graceMs);
      const reading = this.baseline.answer.readSoFar(probe);
      recovery.readings.push(reading);
      recovery.hasReached =
        this.facts.sweepCase.kind === 'store'
          ? this.testbed.stores.heard.length > 0
          : this.calls.some(({ route = -1, atMs }) => routes.includes(route) && atMs >= askedAt);
      if (reading.kind === 'whole') return awaitDetached(this.testbed, this.baseline, this.graceMs, askedAt);
      probe.dispose();
      await this.pause(RETRY_EVERY_MS);
      await this.testbed.checkAlive?.();
    }
  }

  #hasHungUpOn(target: Target): boolean {
    const calls = this.calls.filter(({ route }) => route === target.route);
    return calls.length > 0 && calls.every(({ exchange }) => exchange.call.outcome === 'cancelled');
  }

  get #ownAttempts(): number {
    const { ownCalls } = this.upstreams;
    const rounds = [...this.baseline.callsPerRequest].map(
      ([name, perRequest]) => ownCalls.filter(({ upstream }) => upstream === name).length / perRequest,
    );
    return (Math.max(...rounds) - (this.facts.requests - this.#start.requests - this.crowd)) / this.crowd;
  }

  get #strayCalls(): number {
    return this.upstreams.calls.filter(
      ({ kind, exchange }) => (kind === 'stray' || kind === 'shared') && !exchange.route?.background,
    ).length;
  }

  get #strays(): number {
    return this.#strayCalls + Math.max(0, this.upstreams.bareConnections - this.#start.bareConnections);
  }

  /** Stray calls of a subject that made none while idle. The first few count as a slow poll's, but may begin a storm. */
  get #newCalls(): number {
    return this.baseline.patterns.idle.arrivals > 0 || this.#isBrisk ? 0 : Math.min(this.#strayCalls, MOST_ATTEMPTS);
  }

  /** A subject that is retrying is not hanging, so each attempt earns more time, enough for a back-off that doubles. */
  async #awaitEnd(probe: Probe, firstMs: number): Promise<number> {
    const startedAt = realTime.now();
    const progress = (): number => this.upstreams.ownCalls.length + Math.min(this.#strays, TRUSTED_STRAYS);
    let patienceMs = firstMs;
    while (
      !probe.isOver &&
      !this.testbed.death() &&
      this.attempts <= MOST_ATTEMPTS &&
      realTime.now() - startedAt < 15 * firstMs
    ) {
      const [reached, since] = [progress(), realTime.now()];
      if (
        !(await this.eventually(
          patienceMs,
          () => probe.isOver || progress() > reached || this.attempts > MOST_ATTEMPTS,
        ))
      )
        break;
      patienceMs = Math.max(patienceMs, firstMs / 2 + 2 * (realTime.now() - since));
    }
    return realTime.now() - startedAt;
  }
}
