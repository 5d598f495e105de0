// `soak race`: a search on the service as it was described and, if its requests take turns, one more with an instance for each.
import type { Finding } from '../../assertions/verdict.ts';
import { InputError } from '../../basics/input/input-error.ts';
import type { Judged } from '../pool/task.ts';
import { planOfCase } from '../race/case-id.ts';
import type { OrderPlan } from '../race/search.ts';
import type { SweepResult } from '../result/result.ts';
import { RaceDriver } from './driver.ts';
import type { Runner } from './runner.ts';

export const RACE = 'race';
/** The name of the second search, with which the ids of its cases begin. */
const APART = 'race-apart';
const WHY =
  'the requests take turns, at a shared connection or inside the subject, so they were also raced with an instance each';
const IF_SINGLE = 'if your service only ever runs as one instance, pass --instances 1';

export interface RaceCase {
  name: string;
  plan: OrderPlan;
}

/** The id of a result that passed names the whole race. */
export function caseNamed(id: string | undefined): RaceCase | undefined {
  if (id === undefined || id.toLowerCase() === RACE) return undefined;
  for (const name of [RACE, APART]) {
    const plan = planOfCase(name, id);
    if (plan) return { name, plan };
  }
  throw new InputError(`--case: expected the id of a finding, such as race@a/b/a:GET, got "${id}"`);
}

export async function raceService(runner: Runner, seed: number, only?: RaceCase): Promise<Judged<SweepResult>> {
  if (only) return new RaceDriver(only.name === APART ? runner.apart() : runner, only.name).race(seed, only.plan);
  const driver = new RaceDriver(runner, RACE);
  const first = await driver.race(seed);
  if (first.findings.length > 0 || !driver.hasTakenTurns || !runner.settings.mayRunApart) return first;

  const second = await new RaceDriver(runner.apart(), APART).race(seed);
  const explained = (finding: Finding): Finding =>
    finding.verdict === 'fail' || finding.unfinished
      ? finding
      : {
          ...finding,
          verdict: 'vacuous',
          message: `no order broke serial at first, but ${WHY}; ${IF_SINGLE}, and if it makes its tables as it starts, move that to --schema. There, ${finding.message}`,
        };
  const isFailure = second.findings.some(({ verdict }) => verdict === 'fail');
  return {
    ...second,
    races: [...(first.races ?? []), ...(second.races ?? [])],
    checks: (first.checks ?? 0) + (second.checks ?? 0),
    findings: second.findings.map(explained),
    notes: [
      ...(second.notes ?? []),
      ...(isFailure ? [`${WHY}; ${IF_SINGLE}`] : second.findings.length > 0 ? [] : [WHY]),
    ],
  };
}
