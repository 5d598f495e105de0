// What every command with a verdict shares: its flags, its pool, its reporter, its result file and its exit code.
import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import * as v from 'valibot';
import { messageOf } from '../../basics/input/input-error.ts';
import { oneOf, wholeNumber } from '../../basics/input/validate.ts';
import { withoutTags } from '../../logs/hidden.ts';
import type { Listener } from '../../upstreams/wire/listener.ts';
import { runPool, type Task } from '../pool/pool.ts';
import { tasksOfShard } from '../pool/shard-tasks.ts';
import { originOf } from '../report/origin.ts';
import { DEFAULT_OUT, OutFolder } from '../report/out-folder.ts';
import { ProgressLine } from '../report/progress.ts';
import { loadReporter, REPORTER_NAMES } from '../report/reporters.ts';
import { EXIT_CODES, verdictOf, type Result, type RunRecord } from '../result/result.ts';
import { shardSchema } from '../result/shard.ts';
import { publish, stoppedBecause } from './enclosed.ts';
import { flagsToReplay, seedFlag, type TypedFlag, type Values } from './flags.ts';
import { recordGuard } from './guard-record.ts';
import { newRecord, outNamedIn, recordRefusal } from './refusal.ts';
import { formatSafeCommand, secrets, warn } from './secrets.ts';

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
  out: { takes: 'DIR', help: `where result.json goes; by default ${DEFAULT_OUT}`, schema: v.optional(v.string()) },
};

export const metricsFlag = {
  takes: 'N',
  help: "serve the run's counters at /metrics on loopback",
  schema: v.optional(wholeNumber(0, 65_535)),
};

export function supersedeLastRun(command: string): (args: string[], error: unknown) => void {
  return (args, error) => recordRefusal(command, outNamedIn(args) ?? DEFAULT_OUT, error);
}

export interface Invocation {
  command: string;
  flags: Values<typeof verdictFlags> & { 'metrics-port'?: number };
  typed: TypedFlag[];
  positionals: string[];
  signal: AbortSignal;
  /** The folder whose commit is tested. */
  folder?: string;
  /** Set where the run has a time to fill. */
  untilEpochMs?: number;
  /** Asked after the plan, which may find that fewer can run at once than `--jobs` says. */
  jobs?: () => number;
}

/** It may add to the record. What it puts in `plan` there is part of what shards must agree on. */
type Planner = (record: RunRecord, outFolder: string) => Promise<Task[]>;

export async function runForVerdict(invocation: Invocation, plan: Planner): Promise<number> {
  const { command, flags } = invocation;
  const startedAt = new Date();
  const out = OutFolder.claim(flags.out);
  try {
    out.checkRoomFor(flags.reporter);
  } catch (error) {
    out.release();
    recordRefusal(command, out.path, error);
    throw error;
  }
  if (out.path !== (flags.out ?? DEFAULT_OUT))
    warn(`note: another run is writing to ${DEFAULT_OUT}, so this one writes to ${out.path}`);
  let metrics: Listener | undefined;
  const planWithMetrics: Planner = async (record, folder) => {
    if (flags['metrics-port'] !== undefined) {
      const { serveMetrics } = await import('../report/metrics.ts');
      const serve = async (at: number): Promise<Listener> =>
        (metrics = await serveMetrics(at, record, invocation.untilEpochMs));
      console.error(`soak: metrics at http://127.0.0.1:${await publish(flags['metrics-port'], serve)}/metrics`);
    }
    return plan(record, folder);
  };
  return runInto(out, startedAt, invocation, planWithMetrics).finally(() => {
    metrics?.goDown();
    out.release();
  });
}

async function runInto(out: OutFolder, startedAt: Date, invocation: Invocation, plan: Planner): Promise<number> {
  const { command, flags, typed, positionals, signal } = invocation;
  const { seed, shard } = flags;
  const words = [
    'soak',
    command,
    ...flagsToReplay(typed),
    ...(['sweep', 'race'].includes(command) && positionals.length > 0 ? ['--'] : []),
    ...positionals,
  ];
  const record: RunRecord = { ...newRecord(command, seed), line: formatSafeCommand(words), case: flags.case, shard };
  let [savedAt, saveMs] = [0, 0];
  // Written from the first moment, so that an earlier run's pass is never left standing for this one.
  const save = (): void => {
    savedAt = Date.now();
    record.durationMs = savedAt - startedAt.getTime();
    recordGuard(record);
    record.verdict = verdictOf(record);
    out.saveRecord(record);
    saveMs = Date.now() - savedAt;
  };
  save();
  out.forgetEarlierRuns(startedAt);

  const [reporter, origin] = await Promise.all([
    loadReporter(flags.reporter, command),
    originOf(invocation.folder ?? '.'),
  ]);
  Object.assign(record, origin);
  // A secret may show itself only after it has been written down, as one in a service file does.
  const hideAgain = (): void => {
    const { results, ...header } = record;
    Object.assign(record, secrets.hideIn(header), { line: formatSafeCommand(words), results: results.map(hiddenIn) });
  };
  const finish = (): string => {
    hideAgain();
    save();
    const text = reporter.end(record);
    out.saveReport(flags.reporter, text);
    return text;
  };
  const planned = await plan(record, out.path).catch((error: unknown) => {
    record.plan = undefined;
    record.error = secrets.hide(messageOf(error));
    hideAgain();
    if (reporter.isDocument) process.stdout.write(finish());
    else save();
    if (error instanceof Error) error.message = record.error;
    throw error;
  });
  const tasks = tasksOfShard(planned, shard);
  const settings = typed
    .filter(([name]) => !HOST_FLAGS.includes(name))
    .map((flag) => secrets.hideCommand(flag.map((word) => word ?? '')).join());
  const ids = planned.map(({ unstarted }) => secrets.hide(unstarted.id));
  record.plan = createHash('sha256')
    .update(withoutTags(JSON.stringify([command, record.plan, settings.map(withoutTags).sort(), ids])))
    .digest('hex')
    .slice(0, 16);
  record.results = tasks.map(({ unstarted }) => unstarted);
  hideAgain();
  save();

  const progress = new ProgressLine(record, invocation.untilEpochMs);
  progress.print(reporter.start(record));
  await runPool(tasks, {
    jobs: invocation.jobs?.() ?? flags.jobs,
    signal,
    onProgress: (soFar, index) => {
      record.results[index] = hiddenIn(soFar);
      if (Date.now() - savedAt > SAVE_EVERY_MS) save();
    },
    onResult: (result, index) => {
      const safe = (record.results[index] = hiddenIn(result));
      // A table of thousands of quick results must not be written out once for each.
      if (tasks.length < 200 || Date.now() - savedAt > SAVE_EVERY_MS / 10 + 20 * saveMs) save();
      progress.print(reporter.result(safe, index));
    },
  }).finally(() => progress.close());
  record.complete = !signal.aborted;
  process.stdout.write(finish());
  // The guard may yet stop the run while its subjects are being ended.
  signal.addEventListener('abort', () => stoppedBecause && save());
  return EXIT_CODES[record.verdict];
}

/** Its samples are many and are only numbers, so they are not copied. */
function hiddenIn({ resources, ...rest }: Result): Result {
  const series = resources?.series.map(({ values, ...names }) => ({ ...secrets.hideIn(names), values })) ?? [];
  return { ...secrets.hideIn(rest), ...(resources && { resources: { ...resources, series } }) };
}
