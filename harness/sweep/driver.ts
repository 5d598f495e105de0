// The one driver of `soak sweep` and `run.sweep()`: it plays a case, and confirms each cause once.
import { worstOf, type Finding } from '../../assertions/verdict.ts';
import type { TimelineEvent } from '../../logs/timeline.ts';
import type { Baseline } from './learning/baseline.ts';
import { playCase, playForSlots } from './case-player.ts';
import type { CaseHeading } from './cases/case.ts';
import { causeOf, symptomsOf, triggerOf } from './cause.ts';
import type { Facts } from './facts.ts';
import { judgeFacts, type Judgement } from './judge.ts';
import { knownReason } from './known.ts';
import { allowedIn, type SweepSettings } from './settings.ts';
import type { Testbed } from './testbed.ts';

export type Play = (testbed: Testbed, baseline: Baseline) => Promise<Judgement>;

/** Where subjects come from: child processes for the command, and the user's `start` in a scenario. */
export interface Testbeds {
  /** False for a service that was already running. */
  readonly hasFreshSubjects: boolean;
  /** Whether a case may be played on two subjects at once. */
  readonly canRunTwo?: boolean;
  /** Lets more subjects run side by side than a correct service can be expected to bear. */
  allowMany?(): void;
  /** Gives `play` a subject, and afterwards ends or keeps it. */
  playOn(heading: CaseHeading, play: Play, needs: Needs): Promise<PlayedCase>;
}

export interface Needs {
  isFresh: boolean;
  /** These are played on the subject first, and not judged. */
  after?: readonly Play[];
  /** Calls the play off. */
  signal?: AbortSignal;
  /** Whether a subject with these findings may play another case, if it is unharmed. By default it may not. */
  mayKeepAfter?: (findings: Finding[]) => boolean;
  /** The subject stays after any finding, unless the play says that it is spent. */
  isLongLived?: boolean;
}

export interface PlayedCase extends Partial<
  Pick<Judgement, 'policies' | 'breaker' | 'isHang' | 'slots' | 'usedStores' | 'notes'>
> {
  checks: number;
  findings: Finding[];
  /** How the subject's process ended, if that is a finding. */
  death?: string;
  log?: string[];
  timeline?: TimelineEvent[];
  /** Set if its subject had been kept after these plays' findings. */
  history?: { scars: readonly Play[]; isSound: boolean };
}

export interface CaseResult extends PlayedCase {
  id: string;
  /** The sweep's own invariants that broke, known or not. */
  broke: string[];
  /** The findings that are on the user's list. They are not among the others. */
  known: Finding[];
  /** Set if it failed. Cases with one cause share it. */
  cause?: string;
  confirmed?: boolean;
  /** The case that shows it on a fresh subject, if that is another. */
  replayCase?: string;
}

/** A case as it was first played. */
interface Opened {
  first: CaseResult;
  /** Its play on a fresh subject, if it needs one. */
  again?: Promise<CaseResult>;
}

interface PlayOptions extends Pick<Needs, 'after' | 'signal'> {
  how?: typeof playCase;
  onGrowth?: () => void;
}

/** A confirmation waits longer, so that a busy machine is not taken for a hang. */
export const CONFIRMATION_PATIENCE = 2;
const BREAKER_NOTE =
  'the subject began to refuse every request, with no call, connection or slot left behind: ' +
  'that is taken for an open circuit breaker, or a rate limit';
const SMEAR_NOTE = 'it failed after the findings of other cases on one subject, but not by itself';
/** Their findings are about one request. The others say that the subject itself has been harmed. */
const OF_ONE_REQUEST = ['cancel', 'settle', 'honest', 'drain', 'whole'];

export class SweepDriver {
  readonly #testbeds: Testbeds;
  readonly #settings: SweepSettings;
  /** For each cause, the simplest case so far that is being confirmed or has been. */
  readonly #leaders = new Map<string, { index: number; recurs: Promise<boolean>; hasEnded: boolean }>();
  /** The upstreams to which the subject has been seen to make any number of calls at once. */
  readonly #hasNoPool = new Set<string | undefined>();
  /** The cases of which it is not yet known whether they lead a cause. */
  readonly #opening = new Map<number, { trigger: string; opened: Promise<unknown> }>();
  /** For each trigger, the simplest case whose confirmation began before its first play had ended. */
  readonly #headStarts = new Map<string, number>();
  /** Of every case that has begun. */
  readonly #judging: Promise<CaseResult>[] = [];
  #hasFailed = false;
  /** Whether a subject that was kept after a finding has proved not to be worth trusting. */
  #mayBeSmeared = false;

  constructor(testbeds: Testbeds, settings: SweepSettings) {
    this.#testbeds = testbeds;
    this.#settings = settings;
  }

  /** Cases may be judged side by side. A lower `index` is a simpler case. `onWait` is told when it waits for one. */
  async judge(heading: CaseHeading, index: number, onWait?: () => void): Promise<CaseResult> {
    const judging = this.#judge(heading, index, onWait);
    this.#judging.push(judging);
    const result = await judging;
    if (!result.history || result.findings.length > 0 || (await this.#fails(onWait))) return result;
    // The findings after which its subject was kept have been excused, and a sweep must not pass on that one's word.
    this.#mayBeSmeared = true;
    const fresh = await this.#play(heading, true);
    return fresh.cause === undefined ? fresh : { ...fresh, confirmed: true };
  }

  /** Whether any case that has begun fails. */
  async #fails(onWait?: () => void): Promise<boolean> {
    if (this.#hasFailed) return true;
    onWait?.();
    const failures = this.#judging.map(async (each) => (await each).cause ?? Promise.reject(new Error('it passed')));
    return (this.#hasFailed = await Promise.any(failures).then(Boolean, () => this.#hasFailed));
  }

  async #judge(heading: CaseHeading, index: number, onWait?: () => void): Promise<CaseResult> {
    const opened = this.#open(heading, index, onWait).finally(() => this.#opening.delete(index));
    this.#opening.set(index, { trigger: triggerOf(heading), opened: opened.catch(() => {}) });
    const { first, again } = await opened;
    return again ? this.#conclude(heading, first, await again) : first;
  }

  async #open(heading: CaseHeading, index: number, onWait?: () => void): Promise<Opened> {
    const needless = new AbortController();
    let early: Promise<CaseResult> | undefined;
    const onGrowth = (): void => {
      const trigger = triggerOf(heading);
      if (!this.#testbeds.canRunTwo || (this.#headStarts.get(trigger) ?? Infinity) <= index) return;
      this.#headStarts.set(trigger, index);
      early = this.#play(heading, true, { signal: needless.signal });
      early.catch(() => {});
    };
    let again: Promise<CaseResult> | undefined;
    try {
      let first = await this.#play(heading, false, { onGrowth });
      // A case that missed may have been too slow off the mark. A refusal may be the work of an earlier finding.
      if (worstOf(first.findings) === 'vacuous' || (first.history && first.breaker !== 'no' && !first.cause))
        first = await this.#play(heading, true);
      if (!this.#testbeds.hasFreshSubjects) return { first };
      const leak = first.breaker === 'no' ? undefined : await this.#leakBehindRefusal(heading);
      if (leak) return { first: this.#shownByRepeats(leak, heading) };
      const { cause, history } = first;
      if (cause === undefined)
        return { first, again: history && first.findings.length > 0 ? this.#play(heading, true) : undefined };
      this.#testbeds.allowMany?.();
      const isLed = await this.#isLed(cause, heading, index, onWait);
      if (isLed && first.breaker !== 'perhaps' && history?.isSound !== false) return { first };

      again = early ?? this.#play(heading, true);
      const recurs = again.then((second) => second.cause === cause).catch(() => false);
      const leader = { index, recurs, hasEnded: false };
      void recurs.then(() => (leader.hasEnded = true));
      if (!isLed) this.#leaders.set(cause, leader);
      return { first, again };
    } finally {
      if (!again) needless.abort();
    }
  }

  /** Whether a simpler case has confirmed the cause. Those that may yet do so are waited for, which saves a subject. */
  async #isLed(cause: string, heading: CaseHeading, index: number, onWait?: () => void): Promise<boolean> {
    for (;;) {
      const leader = this.#leaders.get(cause);
      const isBehind = leader !== undefined && leader.index < index;
      const simpler = [...this.#opening].filter(([at, { trigger }]) => at < index && trigger === triggerOf(heading));
      if (!isBehind && simpler.length === 0) return false;
      if (!isBehind || !leader.hasEnded) onWait?.();
      if (isBehind) return leader.recurs;
      await Promise.race(simpler.map(([, { opened }]) => opened));
    }
  }

  /** `second` is the case's play on a fresh subject. */
  async #conclude(heading: CaseHeading, first: CaseResult, second: CaseResult): Promise<CaseResult> {
    this.#mayBeSmeared ||= first.history !== undefined && symptomsOf(second) !== symptomsOf(first);
    if (second.cause !== undefined) return { ...second, confirmed: true };
    // It may have taken the last of a pool, which shows on a fresh subject only when it is repeated.
    const { repeatedId } = heading;
    const isSuspect = repeatedId !== undefined && first.findings.some(({ invariant }) => invariant === 'recover');
    const repeated = isSuspect ? await this.#play({ ...heading, id: repeatedId }, true) : undefined;
    if (repeated?.broke.includes('recover')) return this.#shownByRepeats(first, heading);
    // What takes two requests to leak has no repeated twin to clear it.
    const isCleared = repeated ? repeated.findings.length === 0 : !/(overlap|second|-of-two)$/.test(heading.id);
    const excuses = first.findings.map((finding) => excuseFor(finding, first, isCleared));
    const noted = (notes: (string | undefined)[]): CaseResult => ({
      ...second,
      notes: [...new Set([...(second.notes ?? []), ...notes])].filter(Boolean) as string[],
    });
    if (second.findings.length === 0 && !excuses.includes(undefined)) return noted(excuses);
    if (second.findings.length === 0 && (await this.#isSmear(heading, first))) return noted([SMEAR_NOTE]);
    return first.cause === undefined ? first : { ...first, confirmed: false };
  }

  /** A finding is put down to earlier ones only if it comes again after those alone. It may be a race, or a late crash. */
  async #isSmear(heading: CaseHeading, first: CaseResult): Promise<boolean> {
    if (!first.history) return false;
    // If the earlier ones have all been excused, this is the only sign of a bug that takes two cases.
    if (!(await Promise.all([...this.#leaders.values()].map(({ recurs }) => recurs))).includes(true)) return false;
    return symptomsOf(await this.#play(heading, true, { after: first.history.scars })) === symptomsOf(first);
  }

  /** Which single case takes the last of a pool is chance, so its repeated twin is what replays, and what can be known. */
  #shownByRepeats(result: CaseResult, { id, repeatedId = id }: CaseHeading): CaseResult {
    const { findings, known } = this.#sorted(repeatedId, [...result.findings, ...result.known]);
    const shown = { ...result, confirmed: true, replayCase: repeatedId === id ? undefined : repeatedId };
    return findings.length > 0 ? shown : { ...shown, findings, known, cause: undefined };
  }

  #sorted(id: string, given: Finding[]): Pick<CaseResult, 'findings' | 'known'> {
    const all = given.map((finding) => ({
      ...finding,
      known: finding.known ?? knownReason(this.#settings, id, finding),
    }));
    return { findings: all.filter(({ known }) => !known), known: all.filter(({ known }) => known) };
  }

  /** A pool that is used up refuses as a breaker does. So a fresh subject's slots are counted, before and after the case. */
  async #leakBehindRefusal(heading: CaseHeading): Promise<CaseResult | undefined> {
    if (this.#hasNoPool.has(heading.upstream) || heading.kind === 'queued' || heading.kind === 'store')
      return undefined;
    const counted = await this.#play(heading, true, { how: playForSlots });
    if (counted.slots === 'unlimited') this.#hasNoPool.add(heading.upstream);
    return counted.broke.includes('recover') ? { ...counted, confirmed: true } : undefined;
  }

  async #play(heading: CaseHeading, isFresh: boolean, options: PlayOptions = {}): Promise<CaseResult> {
    const { how = playCase, onGrowth, after, signal } = options;
    const { id } = heading;
    const { graceMs } = this.#settings;
    const settings = {
      ...this.#settings,
      graceMs: graceMs * (isFresh ? CONFIRMATION_PATIENCE : 1),
      allow: allowedIn(heading, this.#settings),
    };
    const isSound = (facts: Facts): boolean =>
      judgeFacts(facts, settings).breaches.every((breach) => knownReason(settings, id, breach));
    const play: Play = async (testbed, baseline) =>
      judgeFacts(await how(baseline.cases.named(id), testbed, settings, baseline, isSound, onGrowth), settings);
    // Never after a known finding, so that no sweep passes on the word of a subject that has broken.
    const mayKeepAfter = (findings: Finding[]): boolean =>
      !this.#mayBeSmeared &&
      !after &&
      heading.kind !== 'store' &&
      findings.every((each) => OF_ONE_REQUEST.includes(each.invariant ?? '') && !knownReason(settings, id, each));
    const played = await this.#testbeds.playOn(heading, play, { isFresh, after, signal, mayKeepAfter });
    const result = {
      ...played,
      id,
      broke: played.findings.flatMap(({ invariant }) => invariant ?? []),
      ...this.#sorted(id, played.findings),
      notes: [...(played.notes ?? []), ...(played.breaker === 'yes' ? [BREAKER_NOTE] : [])],
    };
    return { ...result, cause: causeOf(heading, result) };
  }
}

/** Why a finding that a fresh subject did not have is no fault, if it is none. */
function excuseFor(
  { verdict, invariant }: Finding,
  { breaker, isHang }: CaseResult,
  isCleared: boolean,
): string | undefined {
  if (verdict === 'vacuous') return '';
  if (invariant === 'recover' && breaker === 'perhaps') return BREAKER_NOTE;
  if (invariant === 'recover' && isCleared) return 'it broke recover once, but not on a fresh subject';
  const isSlowness =
    ['settle', 'cancel', 'release', 'streams', 'shutdown'].includes(invariant ?? '') ||
    (invariant === 'whole' && isHang);
  return isSlowness ? `it broke ${invariant} once, but not on a fresh subject with more time` : undefined;
}
