import pLimit, { type LimitFunction } from 'p-limit';
import { turnGiver } from '../../basics/time/turns.ts';
import type { Result } from '../result/result.ts';

/** One line of the results, not yet worked out. */
export interface Task {
  /** Its result if the run ends before its turn. */
  readonly unstarted: Result;
  /** It may take far longer than the others, so it begins before them. */
  readonly isLong?: boolean;
  run(signal: AbortSignal, turn: Turn): Promise<Result>;
  /** Called in place of `run` if it falls to another shard. */
  drop?(): void;
}

export interface Turn<SoFar = Result> {
  /** In how many rounds the jobs can do this task and those after it. */
  rounds: number;
  /** Takes what is known so far, as a result that is not finished. */
  onProgress: (soFar: SoFar) => void;
  /** Lets the next task have its job, while it only waits for another task. */
  stepAside?: () => void;
}

export interface PoolOptions {
  jobs: number;
  signal: AbortSignal;
  onResult: (result: Result, index: number) => void;
  onProgress?: (soFar: Result, index: number) => void;
}

export async function runPool(
  tasks: readonly Task[],
  { jobs, signal, onResult, onProgress }: PoolOptions,
): Promise<void> {
  const queue = [...tasks.entries()].sort(([, a], [, b]) => Number(b.isLong ?? false) - Number(a.isLong ?? false));
  const limit = pLimit(jobs);
  const giveTurn = turnGiver();
  const runInTurn = async ([index, task]: [number, Task], place: number): Promise<void> => {
    const stepAside = await takeJob(limit);
    // After an interrupt no task waits for anything, and thousands in a row would keep timers from their turn.
    if (signal.aborted) await giveTurn();
    const turn: Turn = {
      rounds: Math.ceil((tasks.length - place) / jobs),
      onProgress: (soFar) => onProgress?.(soFar, index),
      stepAside,
    };
    try {
      onResult(signal.aborted ? task.unstarted : await task.run(signal, turn), index);
    } finally {
      stepAside();
    }
  };
  await Promise.all(queue.map(runInTurn));
}

/** Resolves, once a job is free, to the function that frees it again. */
function takeJob(limit: LimitFunction): Promise<() => void> {
  return new Promise((resolve) => void limit(() => new Promise<void>((free) => resolve(free))));
}
