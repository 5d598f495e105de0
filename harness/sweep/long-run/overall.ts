// The verdict on leaks over the whole run. It catches what no single case could be blamed for.
import type { ResourceSeries, Resources } from '../../../assertions/ledger.ts';
import { LEAST_SAMPLES, trendOf } from '../../../assertions/trend.ts';
import type { Finding } from '../../../assertions/verdict.ts';
import { formatAmount, plural } from '../../../basics/text.ts';
import { COLD_HEAP_TOLERANCE, toleranceOf, type Resource } from '../../leaks/resources.ts';
import type { SampleLog } from '../../leaks/sample-log.ts';
import { UNCOUNTED } from '../../process/proc.ts';
import type { Hunt } from './hunt.ts';
import { inWords, PLAIN_LEAK } from './suspects.ts';

export const SUBJECT = 'the subject';
/** Each case has code of its own to warm up. */
const WARM_ROUNDS = 100;
/** About what an allocator can hand out before the process grows. */
const MEMORY_IN_HAND = 2 * 2 ** 20;
const ADVICE = 'give it a longer --duration, or fewer cases with --case or --shard';

export interface Coverage {
  rounds: number;
  /** The cases whose gain has not been measured yet. */
  unmeasured: number;
}

export function judgeOverall(
  log: SampleLog,
  { leaks, undecided }: Pick<Hunt, 'leaks' | 'undecided'>,
  { rounds, unmeasured }: Coverage,
): { resources: Resources; findings: Finding[] } {
  const resources = log.series();
  const { cycles } = resources;
  const last = log.readings.at(-1)?.values[SUBJECT];
  const unsure = [
    last &&
      resources.series.length === 0 &&
      'nothing that the subject holds can be seen from here; run it as a command, or --allow leak',
    ...[...undecided.values()].map((what) => `the run was too short to tell a leak from a cache: ${what}; ${ADVICE}`),
    unmeasured > 0 &&
      `the run was too short to tell whether anything leaks: ${plural(unmeasured, 'case')} had not been played often enough; ${ADVICE}`,
    cycles.length < LEAST_SAMPLES &&
      `the run was too short to tell whether anything leaks: it took ${plural(cycles.length, 'sample')} of the ${LEAST_SAMPLES} that are needed; ${ADVICE}`,
  ].find((why) => typeof why === 'string');

  const series = resources.series.map((each): ResourceSeries => {
    const resource = each.name as Resource;
    const warm = toleranceOf(resource, (cycles.at(-1) ?? 0) - (cycles[0] ?? 0), last);
    const tolerance = resource === 'heap' && rounds < WARM_ROUNDS ? Math.max(warm, COLD_HEAP_TOLERANCE) : warm;
    const trend = trendOf(
      each.values.map((value, index) => ({ value, cycle: cycles[index] ?? 0 })),
      tolerance,
    );
    const named = leaks.find((leak) => leak.resource === resource);
    if (named) return { ...each, perCycle: named.perRequest, isLeak: true };
    // A leak of one resource takes others with it.
    return { ...each, perCycle: trend?.perCycle, isLeak: unsure || leaks.length > 0 ? undefined : trend?.isLeak };
  });
  if (leaks.length > 0) return { resources: { ...resources, series }, findings: [] };
  const findings = series.filter(({ isLeak }) => isLeak).map((each) => unnamedLeak(each, cycles));
  if (findings.length === 0 && !series.some(({ name }) => name === 'descriptors'))
    findings.push({
      verdict: 'vacuous',
      message: `a leak may not show, since the subject's ${UNCOUNTED}, or --allow leak`,
    });
  return {
    resources: { ...resources, series },
    findings: unsure ? [{ verdict: 'vacuous', message: unsure }] : findings,
  };
}

/** What resident memory cannot have shown, if a case met as few `requests` as this. */
export function blindSpotOf(log: SampleLog, requests: number): string | undefined {
  const last = log.readings.at(-1)?.values[SUBJECT];
  const hidden = MEMORY_IN_HAND / requests;
  if (!last?.rss || last.heap || hidden < PLAIN_LEAK) return undefined;
  return `its heap cannot be seen, and a case met only ${plural(requests, 'request')}, so resident memory may hide a leak of ${formatAmount(hidden, 'bytes')} a request; ${ADVICE}`;
}

function unnamedLeak({ name, unit, values, perCycle = 0 }: ResourceSeries, cycles: number[]): Finding {
  const [from, to] = [values[0], values.at(-1)].map((value = 0) => formatAmount(value, unit));
  return {
    verdict: 'fail',
    invariant: 'leak',
    message: `leak: the subject's ${inWords(name as Resource)} grew by ${formatAmount(perCycle, unit)} a request all through the run, though no case does that alone`,
    expected: 'no steady growth after warm-up',
    actual: `from ${from} to ${to} in ${plural(cycles.at(-1) ?? 0, 'request')}`,
  };
}
