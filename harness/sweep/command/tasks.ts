// Turns the cases and audits of `soak sweep` into tasks for the pool.
import { findingOf } from '../../../assertions/verdict.ts';
import type { Task } from '../../pool/pool.ts';
import { defineTask, type Judged } from '../../pool/task.ts';
import { findingOfUnmet, isMetBy, type Audit } from '../audits.ts';
import type { Baseline } from '../learning/baseline.ts';
import type { CaseHeading } from '../cases/case.ts';
import type { CommandTestbeds } from './command-testbeds.ts';
import { controlsOf, entryOf, placeOf } from './entries.ts';
import { SweepDriver, type CaseResult } from '../driver.ts';
import type { Plan } from '../plan.ts';
import type { SweepSettings } from '../settings.ts';

interface Setting {
  testbeds: CommandTestbeds;
  baseline: Baseline;
  settings: SweepSettings;
  replayOf: (id: string) => string;
}

export function sweepTasks({ cases, audits }: Plan, { testbeds, baseline, settings, replayOf }: Setting): Task[] {
  const driver = new SweepDriver(testbeds, settings);
  const results = new Map<string, Promise<CaseResult>>();
  const indexes = new Map(cases.map(({ id }, index) => [id, index]));
  const resultOf = (id: string, onWait?: () => void): Promise<CaseResult> => {
    const index = indexes.get(id) ?? -1;
    const judging =
      results.get(id) ??
      driver.judge(cases[index] as CaseHeading, index, onWait).catch((error: unknown) => failed(id, error));
    results.set(id, judging);
    return judging;
  };
  testbeds.unstartedCases = cases.length;
  const countOff = (): void => {
    testbeds.unstartedCases--;
  };
  const controls = controlsOf(settings, baseline);

  const caseTasks = cases.map(({ id, story }, index) => {
    const sweepCase = baseline.cases.named(id);
    const place = placeOf(sweepCase);
    const heading = {
      id,
      title: story,
      ...place,
      replay: replayOf(id),
      broke: [],
      controls: index === 0 ? controls : [],
    };
    const task = defineTask(heading, async (_, { stepAside }) => {
      countOff();
      const result = await resultOf(id, stepAside);
      return { ...entryOf(result), replayCase: result.replayCase, replay: replayOf(result.replayCase ?? id) };
    });
    // A repeated fault keeps its place, or it would often confirm a cause that a simpler case must confirm again.
    const isLong =
      testbeds.hasSubjectsToSpare && sweepCase.isRepeated && sweepCase.isDefault && sweepCase.kind !== 'fault';
    return { ...task, isLong, drop: countOff };
  });
  /** The cases have all begun by now, but for those of other shards, which it plays itself if it has to. */
  const judgeAudit = async (audit: Audit, signal: AbortSignal): Promise<Judged> => {
    const seen: CaseResult[] = [];
    for (const id of audit.cases.toSorted((a, b) => Number(results.has(b)) - Number(results.has(a)))) {
      if (signal.aborted) break;
      const result = await resultOf(id);
      if (isMetBy(audit, result)) return { checks: 1, findings: [] };
      seen.push(result);
    }
    return { findings: [findingOfUnmet(audit, seen)] };
  };
  const auditTasks = audits.map((audit) =>
    defineTask({ id: audit.id, title: audit.title, replay: replayOf(audit.id), broke: [] }, (signal) =>
      judgeAudit(audit, signal),
    ),
  );
  return [...caseTasks, ...auditTasks];
}

function failed(id: string, error: unknown): CaseResult {
  return { id, checks: 0, broke: [], known: [], findings: [findingOf(error, 'error')] };
}
