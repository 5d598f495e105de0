// Whether anything is left to run, in this process or in the subject's. A busy machine delays the answer but does not
// change it: a write to a loopback socket makes its reader runnable at once, however long that then waits for a core.
import { nodeLoop } from '../../basics/node-internals.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { entriesOf, groupOf, hasProc, latestPid, processFolders, statOf } from './proc.ts';

/** Node's HTTP/2 takes a turn between one piece of work and the next, in which no socket is ready. */
const EMPTY_TURNS = 2;
const LOOK_MS = 50;
const RUNNABLE = /\) [RD] /;

export class IdleWatch {
  readonly #groups: ReadonlySet<number>;
  readonly #groupOf = new Map<string, number>();
  readonly #ignored = new Set([`/proc/${process.pid}/task/${process.pid}`]);
  #listed = { key: '', threads: [] as string[], rests: 0 };

  /** `groups` are the process groups of the scenario's children. */
  constructor(groups: ReadonlySet<number>) {
    this.#groups = groups;
  }

  async isIdle(): Promise<boolean> {
    const giveUpAt = realTime.now() + LOOK_MS;
    // One thread may wake another that was looked at just before, so children are looked at twice.
    const looks = this.#groups.size > 0 ? 2 : 1;
    for (let empty = 0; empty < EMPTY_TURNS + looks;) {
      if (empty === 0 && realTime.now() > giveUpAt) return false;
      const before = ioEvents();
      if (empty >= EMPTY_TURNS && this.#hasRunnableThread()) {
        // That thread may be waiting for this core.
        await realTime.sleep(1);
        empty = 0;
        continue;
      }
      await realTime.nextTurn();
      const isEmpty = ioEvents() === before && !nodeLoop.hasPendingWork();
      empty = isEmpty ? empty + 1 : 0;
    }
    return true;
  }

  #processes(): string[] {
    const isMember = (folder: string): boolean => {
      if (!this.#groupOf.has(folder)) this.#groupOf.set(folder, groupOf(folder));
      return this.#groups.has(this.#groupOf.get(folder) ?? 0);
    };
    const all = this.#groups.size > 0 ? processFolders() : [];
    return [`/proc/${process.pid}`, ...all.filter(isMember)];
  }

  #hasRunnableThread(): boolean {
    if (!hasProc()) return false;
    // To list the threads costs more than to look at them, so it is done only while there may be a new one.
    const pid = latestPid();
    const key = pid && [pid, ...this.#groups].join();
    const listed = (this.#listed = key && key === this.#listed.key ? this.#listed : { key, threads: [], rests: 0 });
    // A thread has its id before it is in the list. Once its maker has been seen at rest, the next list has it.
    if (listed.rests < 2) listed.threads = this.#processes().flatMap((folder) => entriesOf(`${folder}/task`));
    const isAnyRunnable = listed.threads.some((thread) => {
      if (this.#ignored.has(thread)) return false;
      const stat = statOf(thread);
      if (nodeLoop.isEngineThread(stat)) this.#ignored.add(thread);
      return !this.#ignored.has(thread) && RUNNABLE.test(stat);
    });
    if (!isAnyRunnable) listed.rests++;
    return isAnyRunnable;
  }
}

export function isRunnable(folder: string): boolean {
  return RUNNABLE.test(statOf(folder));
}

function ioEvents(): number {
  return performance.nodeTiming.uvMetricsInfo.events;
}
