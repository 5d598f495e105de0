// What is asked of a sweep as a whole: that no known finding is stale, and that all which it was told to judge could be.
import type { Finding } from '../../assertions/verdict.ts';
import { globMatcher } from '../../basics/glob.ts';
import { whyUnused } from '../stores/live-store.ts';
import type { Baseline } from './learning/baseline.ts';
import type { CaseHeading } from './cases/case.ts';
import type { CaseResult } from './driver.ts';
import type { KnownFinding, Requirement } from './settings.ts';

export interface Audit {
  id: string;
  title: string;
  /** The ids of the cases that could meet it. */
  cases: string[];
  /** It is met by a case that broke this, or that put this policy to the test. */
  breaks?: string;
  tests?: Requirement['policy'];
  /** Or by one whose subject has sent this store a command. */
  uses?: string;
  /** What is found if none does. */
  otherwise: Finding;
}

export function isMetBy(
  { breaks, tests, uses }: Audit,
  { broke, policies = {}, usedStores = [] }: CaseResult,
): boolean {
  return (
    broke.some((name) => name === breaks) ||
    (tests !== undefined && tests in policies) ||
    usedStores.some((kind) => kind === uses)
  );
}

/** For an audit that none of its cases has met. */
export function findingOfUnmet({ id, breaks, otherwise }: Audit, results: CaseResult[]): Finding {
  const unjudged = results.find(({ findings }) => findings.some(({ verdict }) => verdict !== 'fail'));
  if (!breaks || !unjudged) return otherwise;
  return { verdict: 'vacuous', message: `whether ${id} is stale cannot be told, since ${unjudged.id} was not judged` };
}

export function controlAudits({ still }: Baseline): Audit[] {
  const audit = (id: string, title: string, message: string): Audit => ({
    id,
    title,
    cases: [],
    otherwise: { verdict: 'vacuous', message },
  });
  return [
    ...still.gauges.map((name) =>
      audit(
        `gauge/${name}`,
        `the gauge ${name} rises while a call is held`,
        `${name} did not rise while a healthy request's call was held, so its coming back proves nothing; under "gauges", name one that a request in flight raises`,
      ),
    ),
    ...still.counts.map((name) =>
      audit(
        `counter/${name}`,
        `a healthy request moves the counter ${name}`,
        `a healthy request did not move ${name} within three times the grace, so "at most once" proves nothing; name a counter that each request raises, or raise --grace if it comes later`,
      ),
    ),
  ];
}

/** A store may be only for what goes wrong, so each case gets its chance to use it. */
export function storeAudits({ stores: { unused } }: Baseline, cases: CaseHeading[]): Audit[] {
  return unused.map((kind) => ({
    id: `store/${kind}`,
    title: `${kind} gets a command`,
    cases: cases.map(({ id }) => id),
    uses: kind,
    otherwise: { verdict: 'vacuous', message: whyUnused([kind]) },
  }));
}

export function policyAudit({ policy, upstream }: Requirement, inSet: CaseHeading[]): Audit {
  const at = upstream ? ` at ${upstream}` : '';
  return {
    id: ['policy', policy, upstream].filter(Boolean).join('/'),
    title: `a case puts ${policy} to the test${at}`,
    cases: inSet.filter((each) => !upstream || each.upstream === upstream).map(({ id }) => id),
    tests: policy,
    otherwise: {
      verdict: 'vacuous',
      message: `${policy} is required${at}, but no case could put it to the test; choose a request and cases that it applies to, with the subject's caches off, or stop requiring it`,
    },
  };
}

export function knownId(entry: KnownFinding): string {
  return `known/${entry.breaks}/${entry.case}`;
}

/** Entries with one id are one result. */
export function distinctKnown(entries: KnownFinding[]): KnownFinding[] {
  return [...new Map(entries.map((entry) => [knownId(entry), entry])).values()];
}

export function knownAudit(entry: KnownFinding, candidates: CaseHeading[]): Audit {
  const matches = globMatcher(entry.case);
  const own = candidates.filter(({ id }) => matches(id)).map(({ id }) => id);
  const why =
    own.length === 0 ? 'there is no such case; --list shows the ids' : `none of them breaks ${entry.breaks} now`;
  return {
    id: knownId(entry),
    title: 'a known finding is still there',
    cases: own,
    breaks: entry.breaks,
    otherwise: {
      verdict: 'fail',
      message: `stale: ${entry.case} is known to break ${entry.breaks} (${entry.why}), but ${why}. Remove the entry`,
    },
  };
}
