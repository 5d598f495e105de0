import pLimit from 'p-limit';
import type { Result } from '../report/result.ts';

/** One line of the results, not yet worked out. */
export interface Task {
  /** Its result if the run ends before its turn. */
  readonly unstarted: Result;
  run(signal: AbortSignal): Promise<Result>;
}

export interface PoolOptions {
  jobs: number;
  signal: AbortSignal;
  onResult: (result: Result, index: number) => void;
}

export async function runPool(tasks: readonly Task[], { jobs, signal, onResult }: PoolOptions): Promise<void> {
  await pLimit(jobs).map(tasks, async (task, index) =>
    onResult(signal.aborted ? task.unstarted : await task.run(signal), index),
  );
}
