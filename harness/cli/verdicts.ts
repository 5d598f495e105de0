// What every command with a verdict shares: its flags, its pool, its reporter, its result file and its exit code.
import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import * as v from 'valibot';
import { messageOf } from '../../input/input-error.ts';
import { oneOf, wholeNumber } from '../../input/validate.ts';
import { Secrets } from '../../logs/secrets.ts';
import { originOf } from '../report/origin.ts';
import { ProgressLine } from '../report/progress.ts';
import { forgetReports, loadReporter, REPORTER_NAMES, saveRecord, saveReport } from '../report/reporters.ts';
import { EXIT_CODES, verdictOf, type RunRecord } from '../report/result.ts';
import { formatCommand } from '../report/text.ts';
import { runPool, type Task } from '../run/pool.ts';
import { isInShard, shardSchema } from '../run/shard.ts';
import { flagsToReplay, seedFlag, type TypedFlag, type Values } from './flags.ts';

const SAVE_EVERY_MS = 2000;
/** They say how a host does its part, and not what the run is. */
const HOST_FLAGS = ['shard', 'jobs', 'out', 'reporter', 'seed', 'metrics-port', 'root', 'keep-going'];

export const verdictFlags = {
  seed: seedFlag,
  case: { takes: 'ID', help: 'run only this case, as a failure names it', schema: v.optional(v.string()) },
  jobs: {
    takes: 'N',
    help: 'how many run at once; by default one for each core',
    schema: v.optional(wholeNumber(1), availableParallelism),
  },
  shard: {
    takes: '1/4',
    help: 'run this share of the whole; soak report merges the shares',
    schema: v.optional(shardSchema),
  },
  reporter: {
    takes: 'NAME',
    help: `how results are printed: ${REPORTER_NAMES.join(', ')}; by default pretty`,
    schema: v.optional(oneOf('reporter', REPORTER_NAMES), 'pretty'),
  },
  out: { takes: 'DIR', help: 'where result.json goes; by default .soak', schema: v.optional(v.string(), '.soak') },
};

export interface Invocation {
  command: string;
  flags: Values<typeof verdictFlags>;
  typed: TypedFlag[];
  positionals: string[];
  signal: AbortSignal;
  /** The folder whose commit is tested. */
  folder?: string;
  /** Set where the run has a time to fill. */
  untilEpochMs?: number;
  secrets?: Secrets;
}

/** `plan` may add to the record. What it puts in `plan` there is part of what shards must agree on. */
export async function runForVerdict(
  invocation: Invocation,
  plan: (record: RunRecord) => Promise<Task[]>,
): Promise<number> {
  const { command, flags, typed, positionals, signal, secrets = new Secrets() } = invocation;
  const { seed, out, shard } = flags;
  const startedAt = new Date();
  const words = ['soak', command, ...flagsToReplay(typed), ...(command === 'sweep' ? ['--'] : []), ...positionals];
  const record: RunRecord = {
    format: 1,
    command,
    line: formatCommand(words.map((word) => secrets.hide(word))),
    verdict: 'error',
    complete: false,
    seed,
    case: flags.case,
    shard,
    startedAt: startedAt.toISOString(),
    durationMs: 0,
    node: process.version,
    results: [],
  };
  let savedAt = 0;
  // Written from the first moment, so that an earlier run's pass is never left standing for this one.
  const save = (): void => {
    savedAt = Date.now();
    record.durationMs = savedAt - startedAt.getTime();
    record.verdict = verdictOf(record);
    saveRecord(out, record);
  };
  save();
  forgetReports(out);

  const [reporter, origin] = await Promise.all([
    loadReporter(flags.reporter, command),
    originOf(invocation.folder ?? '.'),
  ]);
  Object.assign(record, origin);
  const finish = (): string => {
    save();
    const text = reporter.end(record);
    saveReport(out, flags.reporter, text);
    return text;
  };
  const planned = await plan(record).catch((error: unknown) => {
    record.plan = undefined;
    record.error = secrets.hide(messageOf(error));
    if (reporter.isDocument) process.stdout.write(finish());
    else save();
    if (error instanceof Error) error.message = record.error;
    throw error;
  });
  const tasks = planned.filter((task, position) => isInShard(position, shard) || task.drop?.());
  const settings = typed.filter(([name]) => !HOST_FLAGS.includes(name)).map((flag) => secrets.hide(String(flag)));
  const ids = planned.map(({ unstarted }) => unstarted.id);
  record.plan = createHash('sha256')
    .update(JSON.stringify([command, record.plan, settings.sort(), ids]))
    .digest('hex')
    .slice(0, 16);
  record.results = tasks.map(({ unstarted }) => secrets.hideIn(unstarted));
  save();

  const progress = new ProgressLine(record, invocation.untilEpochMs);
  progress.print(reporter.start(record));
  await runPool(tasks, {
    jobs: flags.jobs,
    signal,
    onProgress: (soFar, index) => {
      record.results[index] = soFar;
      if (Date.now() - savedAt > SAVE_EVERY_MS) save();
    },
    onResult: (result, index) => {
      const safe = (record.results[index] = secrets.hideIn(result));
      // A table of thousands of quick results must not be written out once for each.
      if (tasks.length < 200 || Date.now() - savedAt > SAVE_EVERY_MS / 10) save();
      progress.print(reporter.result(safe, index));
    },
  }).finally(() => progress.close());
  record.complete = !signal.aborted;
  process.stdout.write(finish());
  return EXIT_CODES[record.verdict];
}
