import type { Ledger } from '../../assertions/ledger.ts';
import type { Timeline } from '../../logs/timeline.ts';
import type { Journal, RaceEvent } from '../explore/race/journal.ts';
import type { GuardPolicy } from '../subject/guard-policy.ts';
import type { CycleRange } from './cycles.ts';
import type { Loader } from './loader.ts';
import type { OpenHandles } from './open-handles.ts';
import type { VirtualClock } from './virtual-clock.ts';

/** What the process around a scenario provides. */
export interface Host {
  file: string;
  seed: number;
  range: CycleRange;
  /** Set by --leaks. */
  requiresLeakVerdict?: boolean;
  openHandles(): OpenHandles;
  /** The one case that --case names. */
  onlyCase?: string;
  /** The race that an earlier process left unfinished. */
  journal?: Journal;
  onRaceEvent: (event: RaceEvent) => void;
  timeline: Timeline;
  ledger: Ledger;
  loader: Loader;
  guardPolicy: GuardPolicy;
  virtualClock: VirtualClock | undefined;
  /** The file that this process's output goes to. */
  outputFile: string;
  /** Called once the subject has been judged, before it is torn down. */
  onJudged(): void;
}
