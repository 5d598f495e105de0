// What passes between the command and its worker processes.
import type { Finding } from '../../assertions/verdict.ts';
import type { TimelineEvent } from '../../logs/timeline.ts';
import type { Journal, RaceEvent } from '../explore/race/journal.ts';
import type { Evidence } from '../report/result.ts';
import type { ClockKind } from './clock.ts';
import type { CycleRange } from './cycles.ts';

/** A scenario as the listing found it. */
export interface Listed {
  id: string;
  file: string;
  title?: string;
  cycles: number;
  clock: ClockKind | 'virtual-only';
  freshProcess: boolean;
  timeoutMs: number;
  known?: { reason: string; symptom: [source: string, flags: string] };
}

export type Job =
  | { kind: 'list'; files: string[] }
  | { kind: 'run'; file: string; seed: number; range: CycleRange; onlyCase?: string; journal?: Journal };

export type FromWorker =
  | { type: 'heartbeat' }
  | { type: 'child'; pid: number; isRunning: boolean }
  | { type: 'listed'; scenario: Listed }
  | { type: 'unloadable'; finding: Finding }
  | { type: 'event'; event: TimelineEvent }
  | { type: 'race'; event: RaceEvent }
  | { type: 'evidence'; evidence: Evidence };

export type ToWorker = { type: 'job'; job: Job } | { type: 'stop' };

export const OUTPUT_FILE = 'output';
