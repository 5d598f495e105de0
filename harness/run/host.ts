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
  /** The one case that --case names. */
  onlyCase?: string;
  /** The race that an earlier process left unfinished. */
  journal?: Journal;
  onRaceEvent: (event: RaceEvent) => void;
  timeline: Timeline;
  ledger: Ledger;
  loader: Loader;
  /** Absent inside another runner's test. */
  ownProcess?: OwnProcess;
  /** Called once the subject has been judged. It is torn down when this resolves. */
  onJudged(): Promise<void> | void;
}

/** What a scenario has only in a process of its own. */
export interface OwnProcess {
  guardPolicy: GuardPolicy;
  virtualClock: VirtualClock | undefined;
  openHandles: OpenHandles;
  /** The file that its output goes to. */
  outputFile: string;
}
