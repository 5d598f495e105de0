import type { Result, RunRecord } from './result.ts';

/** Each method returns the text to print. */
export interface Reporter {
  /** `planned` holds a placeholder for every result to come, in order. */
  start(planned: readonly Result[]): string;
  /** Results come in the order in which they finish. */
  result(result: Result, index: number): string;
  end(record: RunRecord): string;
}

export const REPORTERS = {
  pretty: async (command: string): Promise<Reporter> =>
    command === 'sweep'
      ? (await import('./pretty-sweep.ts')).prettySweepReporter()
      : (await import('./pretty.ts')).prettyReporter(),
  tap: async (): Promise<Reporter> => (await import('./tap.ts')).tapReporter(),
};

export type ReporterName = keyof typeof REPORTERS;
