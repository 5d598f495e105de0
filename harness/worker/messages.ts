// What passes between the command and its worker processes.
import type { Finding } from '../../assertions/verdict.ts';
import type { TimelineEvent } from '../../logs/timeline.ts';
import type { Journal } from '../cases/hand-over.ts';
import type { ClockKind } from '../clock/clock.ts';
import type { RaceEvent } from '../race/journal.ts';
import type { Evidence } from '../result/result.ts';
import type { CycleRange } from '../scenario/cycles.ts';

/** A scenario as the listing found it. */
export interface Listed {
  id: string;
  file: string;
  title?: string;
  cycles: number;
  concurrency?: number;
  clock: ClockKind | 'virtual-only';
  freshProcess: boolean;
  timeoutMs: number;
  known?: { reason: string; symptom: [source: string, flags: string] };
}

export interface RunJob {
  kind: 'run';
  file: string;
  clock: ClockKind;
  seed: number;
  range: CycleRange;
  onlyCase?: string;
  journal?: Journal;
  requiresLeakVerdict?: boolean;
}

export type Job = { kind: 'list'; files: string[] } | RunJob;

/** `resources` is there only when it has changed. */
export type Progress = Pick<Evidence, 'checks' | 'cycles' | 'resources'>;

export type FromWorker =
  /** It comes with a listener; see subject/enclosure.ts. */
  | { type: 'door' }
  | { type: 'heartbeat'; progress: Progress }
  | { type: 'halted' }
  | { type: 'secret'; value: string }
  | { type: 'child'; pid: number; isRunning: boolean }
  | { type: 'listed'; scenario: Listed }
  | { type: 'unloadable'; finding: Finding }
  | { type: 'event'; event: TimelineEvent }
  | { type: 'race'; event: RaceEvent }
  | { type: 'evidence'; evidence: Evidence };

export type ToWorker = { type: 'prepare' } | { type: 'job'; job: Job } | { type: 'stop' };

export const OUTPUT_FILE = 'output';
