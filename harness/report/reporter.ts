import type { Result, RunRecord } from './result.ts';

/** Each method returns the text to print. */
export interface Reporter {
  /** The record holds a placeholder for every result to come, in order. */
  start(planned: RunRecord): string;
  /** Results come in the order in which they finish. */
  result(result: Result, index: number): string;
  end(record: RunRecord): string;
}

export const REPORTERS = {
  pretty: async (command: string): Promise<Reporter> => {
    if (command === 'sweep') return (await import('./pretty-sweep.ts')).prettySweepReporter();
    if (command === 'mutate') return (await import('./pretty-mutate.ts')).prettyMutateReporter();
    return (await import('./pretty.ts')).prettyReporter();
  },
  tap: async (): Promise<Reporter> => (await import('./tap.ts')).tapReporter(),
};

export type ReporterName = keyof typeof REPORTERS;
