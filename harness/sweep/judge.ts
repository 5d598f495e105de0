// Puts the facts of a case to each invariant, policy, gauge and counter.
import type { Finding } from '../../assertions/verdict.ts';
import { groupBy } from '../../basics/group-by.ts';
import { plural } from '../../basics/text.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import { breakerIn } from './breaker.ts';
import { headingOf } from './cases/case.ts';
import type { Facts, InvariantRule } from './facts.ts';
import { INVARIANTS } from './invariants/list.ts';
import { POLICIES, type Policy } from './policies/list.ts';
import type { SweepSettings } from './settings.ts';

export interface Judgement {
  /** The first breach of each invariant that broke. */
  breaches: Finding[];
  /** How many checks held. */
  checks: number;
  /** Why it shows nothing, if the case did not happen as planned or could not be read. */
  missed: string | undefined;
  /** Whether each policy that it put to the test held, required or not. */
  policies: Partial<Record<Policy, boolean>>;
  breaker: ReturnType<typeof breakerIn>;
  /** Whether an untidy answer had no end, which a busy machine may cause. */
  isHang: boolean;
  slots: Facts['slots'];
  /** Whether the subject is of no use for another case, findings aside. */
  isSpent: boolean;
  usedStores: string[];
  notes: string[];
}

export const NOTHING_JUDGED = 'every invariant is allowed, so nothing is judged; allow fewer';

async function load(folder: string, names: readonly string[]): Promise<[string, InvariantRule][]> {
  const files = await Promise.all(
    names.map((name) => import(`./${folder}/${name}.ts`) as Promise<{ default: InvariantRule }>),
  );
  return files.map((file, index) => [names[index] ?? '', file.default]);
}

const RULES = [...(await load('invariants', INVARIANTS)), ...(await load('policies', POLICIES))];

export function judgeFacts(facts: Facts, { allow, require }: SweepSettings): Judgement {
  const missed = (facts.missed && `the case did not happen: ${facts.missed}`) ?? facts.unreadable;
  const breaker = breakerIn(facts);
  const judgement: Judgement = {
    breaches: [],
    checks: 0,
    missed,
    policies: {},
    breaker,
    isHang: facts.flaws.some((flaw) => flaw && flaw.isHang),
    isSpent: breaker !== 'no' || facts.slots !== undefined || facts.sweepCase.kind === 'shutdown',
    slots: facts.slots,
    usedStores: [...(facts.usedStores ?? [])],
    notes: facts.notes,
  };
  const { upstream } = headingOf(facts.sweepCase);
  for (const [invariant, rule] of [...RULES, ...meterRules(facts)]) {
    if (allow.includes(invariant) || (facts.death && rule.needsLiveSubject)) continue;
    if (rule.isOfUpstream && facts.sweepCase.kind === 'store') continue;
    const answers = rule.judge(facts);
    const message = answers.find((answer) => answer !== false);
    const policy = POLICIES.find((name) => name === invariant);
    if (policy && answers.length > 0) judgement.policies[policy] = message === undefined;
    if (policy && !require.some((each) => each.policy === policy && (each.upstream ?? upstream) === upstream)) continue;
    judgement.checks += answers.filter((answer) => answer === false).length;
    if (message !== undefined)
      judgement.breaches.push({ verdict: 'fail', message: `${invariant}: ${message}`, invariant });
  }
  return judgement;
}

/** Each gauge and counter is an invariant of its own name. */
function meterRules({ gauges, counts, graceMs }: Facts): [string, InvariantRule][] {
  const answers = [
    ...gauges.map(({ name, value, rest, when }) => ({
      name,
      answer: value !== rest && `it rests at ${rest}, but stayed at ${value} for ${formatDuration(graceMs)} ${when}`,
    })),
    ...counts.map(({ name, rise, requests }) => ({
      name,
      answer: rise > requests && `it rose by ${rise} for ${plural(requests, 'request')}`,
    })),
  ];
  return [...groupBy(answers, ({ name }) => name)].map(([name, own]) => [
    name,
    { needsLiveSubject: true, judge: () => own.map(({ answer }) => answer) },
  ]);
}
