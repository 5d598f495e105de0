// Working with the one record that every command with a verdict produces.
import { mergeRaces, type ControlRecord, type CorroborationRecord } from '../../assertions/ledger.ts';
import { worstOf, type Finding, type Verdict } from '../../assertions/verdict.ts';
import type { Evidence, Result, RunRecord } from './schema.ts';

export type * from './schema.ts';

export const NO_EVIDENCE: Evidence = {
  checks: 0,
  cycles: 0,
  findings: [],
  notes: [],
  controls: [],
  corroborations: [],
};
export const NOT_FINISHED: Finding = {
  verdict: 'error',
  message: 'the run ended before this had finished',
  unfinished: true,
};

/** The id of a long sweep's entry for the run as a whole, and for its healthy requests. Shards add their number. */
export const LONG_RUN = 'long-run';

export const EXIT_CODES: Record<Verdict, number> = { pass: 0, known: 0, fail: 1, vacuous: 2, error: 2 };

export function isFinished({ findings }: Result): boolean {
  return !findings[0]?.unfinished;
}

export function hasRun({ durationMs }: Result): boolean {
  return durationMs > 0;
}

export function verdictOf(record: RunRecord): Verdict {
  const { results, complete } = record;
  const whole: Verdict = !complete ? 'error' : results.length > 0 ? 'pass' : 'vacuous';
  return worstOf([...results, ...guardFindings(record), { verdict: whole }]);
}

/** What the network guard holds against a run as a whole, whatever its results say. */
export function guardFindings(record: RunRecord): Finding[] {
  return (record.runs ?? [record]).flatMap(({ guard: { stopped, unexpected } = {} }): Finding[] => [
    ...(stopped ? [{ verdict: 'error', message: stopped } as const] : []),
    ...(unexpected ? [{ verdict: 'vacuous', message: unexpected } as const] : []),
  ]);
}

/** Gates cover only what they name, so a failure or an unfinished run beside them is NO-GO too. */
export function isGo({ gates = [], verdict }: RunRecord): boolean {
  return gates.every(({ status }) => status === 'MET') && EXIT_CODES[verdict] === 0;
}

export function runsOf(record: RunRecord): RunRecord[] {
  if (!record.runs) return [record];
  let end = 0;
  return record.runs.map(({ count, ...header }) => ({ ...header, results: record.results.slice(end, (end += count)) }));
}

export function addEvidence(earlier: Evidence, later: Evidence): Evidence {
  const controls = new Map<string, ControlRecord>();
  for (const { control, times } of [...earlier.controls, ...later.controls]) {
    controls.set(control, { control, times: times + (controls.get(control)?.times ?? 0) });
  }
  const corroborations = new Map<string, CorroborationRecord>();
  for (const record of [...earlier.corroborations, ...later.corroborations]) {
    const key = `${record.series}\n${record.pattern}`;
    const { counter = 0, log = 0 } = corroborations.get(key) ?? {};
    corroborations.set(key, { ...record, counter: counter + record.counter, log: log + record.log });
  }
  const races = mergeRaces([...(earlier.races ?? []), ...(later.races ?? [])]);
  return {
    checks: earlier.checks + later.checks,
    cycles: earlier.cycles + later.cycles,
    cases: (earlier.cases ?? 0) + (later.cases ?? 0) || undefined,
    races: races.length > 0 ? races : undefined,
    resources: later.resources ?? earlier.resources,
    findings: [...earlier.findings, ...later.findings],
    knownFindings: earlier.knownFindings ?? later.knownFindings,
    notes: [...new Set([...earlier.notes, ...later.notes])],
    controls: [...controls.values()],
    corroborations: [...corroborations.values()],
    timeline: later.timeline ?? earlier.timeline,
  };
}
