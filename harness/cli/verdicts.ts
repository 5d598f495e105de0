// What every command with a verdict shares: its flags, its pool, its reporter, its result file and its exit code.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { worstOf } from '../../assertions/verdict.ts';
import { messageOf } from '../../input/input-error.ts';
import { oneOf, wholeNumber } from '../../input/validate.ts';
import { REPORTERS, type ReporterName } from '../report/reporter.ts';
import { replaceFile } from '../report/replace-file.ts';
import { EXIT_CODES, type RunRecord } from '../report/result.ts';
import { runPool, type Task } from '../run/pool.ts';
import { seedFlag, type Values } from './flags.ts';

const REPORTER_NAMES = Object.keys(REPORTERS) as ReporterName[];

export const verdictFlags = {
  seed: seedFlag,
  case: { takes: 'ID', help: 'run only this case, as a failure names it', schema: v.optional(v.string()) },
  jobs: {
    takes: 'N',
    help: 'how many run at once; by default one for each core',
    schema: v.optional(wholeNumber(1), availableParallelism),
  },
  reporter: {
    takes: REPORTER_NAMES.join('|'),
    help: 'how results are printed; by default pretty',
    schema: v.optional(oneOf('reporter', REPORTER_NAMES), 'pretty'),
  },
  out: { takes: 'DIR', help: 'where result.json goes; by default .soak', schema: v.optional(v.string(), '.soak') },
};

export async function runForVerdict(
  command: string,
  { seed, jobs, out, reporter: reporterName }: Values<typeof verdictFlags>,
  signal: AbortSignal,
  plan: (record: RunRecord) => Promise<Task[]>,
): Promise<number> {
  const startedAt = new Date();
  const record: RunRecord = {
    format: 1,
    command,
    verdict: 'error',
    complete: false,
    seed,
    startedAt: startedAt.toISOString(),
    durationMs: 0,
    node: process.version,
    results: [],
  };
  // Written from the first moment, so that an earlier run's pass is never left standing for this one.
  const save = (): void => {
    record.durationMs = Date.now() - startedAt.getTime();
    record.verdict = worstOf([...record.results, { verdict: record.complete ? 'pass' : 'error' }]);
    replaceFile(join(out, 'result.json'), `${JSON.stringify(record, undefined, 2)}\n`);
  };
  save();

  const [tasks, reporter] = await Promise.all([plan(record), REPORTERS[reporterName](command)]).catch(
    (error: unknown) => {
      record.error = messageOf(error);
      save();
      throw error;
    },
  );
  record.results = tasks.map(({ unstarted }) => unstarted);
  save();
  process.stdout.write(reporter.start(record));
  await runPool(tasks, {
    jobs,
    signal,
    onResult: (result, index) => {
      record.results[index] = result;
      save();
      process.stdout.write(reporter.result(result, index));
    },
  });
  record.complete = !signal.aborted;
  save();
  process.stdout.write(reporter.end(record));
  return EXIT_CODES[record.verdict];
}
