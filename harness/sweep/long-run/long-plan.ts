// Which of a sweep's cases a long run mixes, and what it does not judge in each.
import { globMatcher } from '../../../basics/glob.ts';
import { plural } from '../../../basics/text.ts';
import { LONG_RUN } from '../../result/result.ts';
import { distinctKnown, storeAudits, type Audit } from '../audits.ts';
import { headingOf, type SweepCase } from '../cases/case.ts';
import type { Baseline } from '../learning/baseline.ts';
import { planSweep, type Choice } from '../plan.ts';
import { allowedIn, type KnownFinding, type SweepSettings } from '../settings.ts';

/** It has no target, since a subject need not have an upstream. */
export const HEALTHY = {
  id: 'healthy/repeated',
  kind: 'healthy',
  story: 'healthy requests are made',
  isDefault: true,
} as SweepCase;

export interface LongPlan {
  cases: SweepCase[];
  audits: Audit[];
  /** Those that bear on its cases. */
  known: KnownFinding[];
  notes: string[];
}

export async function planLongRun(baseline: Baseline, settings: SweepSettings, choice: Choice): Promise<LongPlan> {
  const { wanted } = choice;
  const named = wanted.filter((word) => ![LONG_RUN, HEALTHY.id].includes(word.toLowerCase()));
  const knownAmong = (cases: SweepCase[]): KnownFinding[] =>
    distinctKnown([HEALTHY, ...cases].flatMap((each) => entriesOf(each, settings)));
  if (named.length === 0 && wanted.length > 0)
    return { cases: [], audits: storeAudits(baseline, []), known: knownAmong([]), notes: [] };
  const plan = await planSweep(baseline, settings, { ...choice, wanted: named });
  const twins = new Set(plan.cases.map(({ repeatedId }) => repeatedId));
  const playable = plan.cases
    .filter(({ id, kind }) => !twins.has(id) && kind !== 'healthy' && kind !== 'shutdown')
    .map(({ id }) => asOneTurn(baseline.cases.named(id)));
  if (playable.length === 0 && plan.cases.some(({ kind }) => kind === 'shutdown'))
    plan.notes.push('a long run does not stop its subject, so it makes only healthy requests');
  // A known hang would hold every round up.
  const harms = [...harmsOf(settings), 'settle'];
  const mayLeakAlone = (each: SweepCase): boolean =>
    waiversOf(each, settings).includes('leak') && !settings.allow.includes('leak');
  const isHarmful = (each: SweepCase): boolean => knownOf(each, settings).some((name) => harms.includes(name));
  const cases = playable.filter((each) => !isHarmful(each) && !mayLeakAlone(each));
  const left = playable.length - cases.length;
  const audits = plan.audits.filter(({ breaks, tests }) => !breaks && tests !== 'shutdown');
  const notes = [
    left > 0 && `a long run leaves out what is known to harm the subject: ${plural(left, 'case')}`,
    settings.require.some(({ policy }) => policy === 'shutdown') &&
      'a long run does not stop its subject, so shutdown is not judged; a plain sweep does that',
  ].filter((note) => typeof note === 'string');
  return { cases, audits, known: knownAmong(playable), notes: [...plan.notes, ...notes] };
}

/** A case that breaks one of these spoils the subject for the others. */
export function harmsOf({ gauges }: SweepSettings): string[] {
  return ['alive', 'recover', 'release', ...gauges];
}

export function waiversOf(sweepCase: SweepCase, settings: SweepSettings): string[] {
  return [...allowedIn(headingOf(sweepCase), settings), ...knownOf(sweepCase, settings)];
}

/** A long run repeats every case, so what is known of its repeated twin holds too. */
function entriesOf({ id, repeatedId = id }: SweepCase, { known }: SweepSettings): KnownFinding[] {
  return known.filter((entry) => [id, repeatedId].some(globMatcher(entry.case)));
}

function knownOf(sweepCase: SweepCase, settings: SweepSettings): string[] {
  return entriesOf(sweepCase, settings).map(({ breaks }) => breaks);
}

function asOneTurn(sweepCase: SweepCase): SweepCase {
  const isAlways = sweepCase.kind === 'fault' && sweepCase.mode === 'repeated';
  return { ...sweepCase, isRepeated: false, ...(isAlways && { mode: 'always' }) };
}
