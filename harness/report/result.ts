// The one record that every command with a verdict produces, and that result.json holds.
import { mergeRaces, type ControlRecord, type CorroborationRecord, type RaceRecord } from '../../assertions/ledger.ts';
import type { Finding, Verdict } from '../../assertions/verdict.ts';
import type { TimelineEvent } from '../../logs/timeline.ts';

export interface Evidence {
  /** How many checks held. */
  checks: number;
  /** How many cycles ended. */
  cycles: number;
  /** How many cases ended, if it explored any. */
  cases?: number;
  races?: RaceRecord[];
  findings: Finding[];
  /** Worth a look, but no reason to fail. */
  notes: string[];
  controls: ControlRecord[];
  corroborations: CorroborationRecord[];
  /** What led up to the first finding. */
  timeline?: TimelineEvent[];
}

export type Outcome = 'caught' | 'survived' | 'invalid' | 'timeout';

export interface Result extends Evidence {
  id: string;
  verdict: Verdict;
  title?: string;
  file?: string;
  clock?: 'real' | 'virtual';
  durationMs: number;
  replay: string;
  /** Why it is expected to fail. */
  known?: string;
  /** The invariants that a sweep's case broke. */
  broke?: string[];
  /** Cases with one cause share this. */
  cause?: string;
  /** Whether it happened again on a fresh subject, if that was tried. */
  confirmed?: boolean;
  /** The subject's last lines of output. */
  log?: string[];
  /** A mutant's file and line, outcome, and why it is expected to survive. */
  place?: string;
  outcome?: Outcome;
  reason?: string;
  /** For each top-level test or scenario, how many checks failed, and the first of them. */
  caughtBy?: { test: string; count: number; checks: string[] }[];
  diff?: string;
}

export interface RunRecord {
  format: 1;
  command: string;
  verdict: Verdict;
  /** False until the run has reached its end by itself. */
  complete: boolean;
  seed: number;
  startedAt: string;
  durationMs: number;
  node: string;
  /** Why nothing could be run. */
  error?: string;
  /** Of a mutation table. `scenarios` are those that ran in full against every mutant. */
  baseline?: { passed: number; durationMs: number; scenarios?: string[] };
  shard?: { index: number; count: number };
  results: Result[];
}

export const NO_EVIDENCE: Evidence = {
  checks: 0,
  cycles: 0,
  findings: [],
  notes: [],
  controls: [],
  corroborations: [],
};
export const NOT_FINISHED: Finding = { verdict: 'error', message: 'the run ended before this had finished' };

export const EXIT_CODES: Record<Verdict, number> = { pass: 0, known: 0, fail: 1, vacuous: 2, error: 2 };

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
    findings: [...earlier.findings, ...later.findings],
    notes: [...new Set([...earlier.notes, ...later.notes])],
    controls: [...controls.values()],
    corroborations: [...corroborations.values()],
    timeline: later.timeline ?? earlier.timeline,
  };
}
