import { userLines, type CallSite, type SourceLine } from '../basics/call-site.ts';
import { InputError, messageOf } from '../basics/input/input-error.ts';
import { contains } from '../basics/input/validate.ts';
import { DeadlineError } from '../basics/time/waiter.ts';

export type Verdict = 'pass' | 'known' | 'fail' | 'vacuous' | 'error';

/** One reason why something is not a pass. */
export interface Finding {
  verdict: 'fail' | 'vacuous' | 'error';
  message: string;
  expected?: string;
  actual?: string;
  /** The user's lines that led to it, innermost first. */
  at?: SourceLine[];
  cycle?: number;
  case?: string;
  /** The run ended, or had not yet got here, when this was written. */
  unfinished?: true;
  /** Set where no check failed, but a process ended or stopped responding. */
  process?: 'ended' | 'blocked';
  /** What made it, where that is no line of the user's. */
  source?: 'log' | 'network' | 'upstream' | 'hang';
  /** It only ends a process whose race or sweep goes on in another. It is a finding so that this is never taken for a pass. */
  isHandOver?: true;
  /** It had the scenario's known symptom, before a secret in its words was hidden. */
  hadSymptom?: true;
  /** The invariant of a sweep's own that broke. */
  invariant?: string;
  /** Why it is expected, if it is on a sweep's list of known findings. */
  known?: string;
  /** The order of a race that led to it. */
  order?: { summary: string; steps: OrderStep[] };
}

export interface OrderStep {
  text: string;
  isDeparture: boolean;
  /** Set where the actions are shown side by side: whose it is, what that one does, and what comes of it. */
  cell?: { action: string; text: string; result?: string; reply?: string };
}

const WORST_FIRST: readonly Verdict[] = ['fail', 'error', 'vacuous', 'known', 'pass'];

export function worstOf(items: readonly { verdict: Verdict }[]): Verdict {
  return WORST_FIRST.find((verdict) => items.some((item) => item.verdict === verdict)) ?? 'pass';
}

/** Whether it is the failure that a scenario has declared as known. */
export function hasSymptom(finding: Finding, symptom: RegExp | undefined): boolean {
  const { verdict, message, actual = '', hadSymptom } = finding;
  return symptom !== undefined && verdict === 'fail' && (hadSymptom ?? contains(`${message}\n${actual}`, symptom));
}

/** Carries a finding out of the code that made it. */
export class FindingError extends Error {
  override name = 'FindingError';
  readonly finding: Finding;

  constructor(finding: Finding) {
    super(finding.message);
    this.finding = finding;
  }
}

export function vacuous(message: string): FindingError {
  return new FindingError({ verdict: 'vacuous', message });
}

export function mismatch(message: string, expected: string, actual: string): FindingError {
  return new FindingError({ verdict: 'fail', message, expected, actual });
}

/** `otherwise` is the verdict of an error that the harness did not raise. */
export function findingOf(error: unknown, otherwise: Finding['verdict'], site?: CallSite): Finding {
  const own = userLines(error instanceof DeadlineError ? error.site : error instanceof Error ? error : {});
  const given = site ? userLines(site) : [];
  const isOurs = error instanceof FindingError || error instanceof InputError || error instanceof DeadlineError;
  const at = (isOurs ? [given, own] : [own, given]).find((lines) => lines.length > 0);
  if (error instanceof FindingError) return { at, ...error.finding };
  if (error instanceof InputError) return { verdict: 'error', message: error.message, at };
  if (error instanceof DeadlineError) return { verdict: 'fail', message: error.message, at };
  const name = error instanceof Error ? error.name : 'threw';
  const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
  return {
    verdict: name === 'AssertionError' ? 'fail' : otherwise,
    message: `${name}: ${messageOf(error)}${cause}`,
    at,
  };
}
