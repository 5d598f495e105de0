import { InputError } from '../../basics/input/input-error.ts';
import { visible } from '../../basics/text.ts';
import { abandoned } from '../../basics/time/waiter.ts';
import type { Task } from '../pool/pool.ts';
import type { RunRecord } from '../result/result.ts';
import { mostJobsFor } from '../sweep/answer-load.ts';
import { CommandTestbeds } from '../sweep/command/command-testbeds.ts';
import { planLongRun, type LongPlan } from '../sweep/long-run/long-plan.ts';
import { longRunTasks } from '../sweep/long-run/tasks.ts';
import { planSweep, type Plan } from '../sweep/plan.ts';
import { untriedIn } from '../sweep/command/entries.ts';
import { POLICIES } from '../sweep/policies/list.ts';
import { sweepTasks } from '../sweep/command/tasks.ts';
import { defineCommand, flagsToReplay, typedAsWords, type TypedFlag } from './flags.ts';
import { endPromptlyAtSignal } from './prompt-end.ts';
import { formatSafeCommand, secrets, warn } from './secrets.ts';
import { serviceOf } from './service.ts';
import { CONCURRENCY, sweepFlags, withFlags, type SweepValues } from './sweep-flags.ts';
import { runForVerdict, supersedeLastRun } from './verdicts.ts';

export default defineCommand({
  usage:
    'soak sweep [flags] -- COMMAND...\n       soak sweep --service FILE [flags]\n       soak sweep --url URL --upstream-port N [flags]',
  about:
    'Starts a service, and tries each way for its client to leave and its upstreams and stores to fail.\n' +
    'The command gets PORT and UPSTREAM in its environment, and {port} and {upstream} in its arguments.\n' +
    'With --store it gets REDIS_URL or DATABASE_URL, and has an upstream only if one is named.\n' +
    'With --duration it is a soak: one subject gets the cases for that long, and is watched for leaks.\n' +
    '`soak init --service` writes a service file to start from.',
  example: "soak sweep --upstream http1 --request 'POST /chat' -- node my-proxy.js",
  flags: sweepFlags,
  onBadFlags: supersedeLastRun('sweep'),
  async run(command, values, signal, typed) {
    endPromptlyAtSignal();
    let testbeds: CommandTestbeds | undefined;
    let { jobs } = values;
    const { duration: durationMs, concurrency = CONCURRENCY, seed } = values;
    if (!durationMs && values.concurrency) throw new InputError('--concurrency is for a long run; add --duration');
    const untilEpochMs = durationMs && Date.now() + durationMs;
    const commandWith = (flags: string[]): string =>
      formatSafeCommand(['soak', 'sweep', ...flags, ...(command.length > 0 ? ['--', ...command] : [])]);
    const longReplayOf = (shown?: { id: string; seconds: number }): string =>
      commandWith(
        shown
          ? [
              ...flagsToReplay(typed, ['full', 'duration', 'metrics-port']),
              '--duration',
              `${shown.seconds}s`,
              '--case',
              shown.id,
            ]
          : [...typedAsWords(typed, ['seed', 'jobs', 'out', 'reporter', 'metrics-port']), '--seed', String(seed)],
      );
    const prepare = async (record?: RunRecord): Promise<{ plan: Plan | LongPlan; tasks: Task[] }> => {
      const { service, description } = await sweptService(values, command);
      if (signal.aborted) throw abandoned();
      const { settings, upstreams, address, isFull } = service;
      // The scripts' paths differ between the hosts of a sharded run.
      const agreed = [
        secrets.hideCommand(service.command ?? []),
        settings.known,
        settings.require,
        settings.allow,
        settings.gauges,
        settings.atMostOnce,
        description.files,
        service.allowedRefusals,
      ];
      const policies = POLICIES.filter((name) => (name === 'atomic' ? service.stores : upstreams).length > 0).map(
        (name) => {
          const places = settings.require.filter(({ policy }) => policy === name).map(({ upstream }) => upstream ?? '');
          const isRequired = places.length > 0;
          return { name, isRequired, onlyAt: isRequired && !places.includes('') ? places : undefined };
        },
      );
      if (record)
        Object.assign(record, { input: values.service, policies, plan: secrets.hide(JSON.stringify(agreed)) });
      const hasJobs = typed.some(([name]) => name === 'jobs');
      // Each subject has a store of its own, or a share of one server's connections.
      if (service.stores.length > 0 && !hasJobs) jobs = 8;
      // A port has room for one.
      if (durationMs || address || upstreams.some(({ port }) => port !== undefined)) jobs = 1;
      testbeds = new CommandTestbeds({ service, seed, secrets, isWatched: Boolean(durationMs) }, jobs, signal);
      if (hasJobs) testbeds.allowMany();
      const baseline = await testbeds.baseline();
      if (record && values.case.length === 0) record.untried = untriedIn(settings, baseline);
      const noted = <Planned extends { notes: string[] }>(plan: Planned): Planned => {
        for (const note of [...baseline.notes, ...(testbeds?.notes ?? []), ...plan.notes]) warn(`note: ${note}`);
        return plan;
      };
      const choice = { isFull, wanted: values.case, signal };
      if (durationMs && untilEpochMs) {
        const plan = noted(await planLongRun(baseline, settings, choice));
        const long = { seed, concurrency, durationMs, untilEpochMs, shards: values.shard?.count ?? 1 };
        const tasks = longRunTasks(plan, { ...long, testbeds, baseline, settings, replayOf: longReplayOf });
        jobs = tasks.length;
        return { plan, tasks };
      }
      const plan = noted(await planSweep(baseline, settings, choice));
      if (!hasJobs) jobs = Math.min(jobs, mostJobsFor(baseline));
      const replayOf = replayMaker(typed, commandWith);
      return { plan, tasks: sweepTasks(plan, { testbeds, baseline, settings, replayOf }) };
    };
    try {
      if (values.list) return printList((await prepare()).plan);
      const flags = { ...values, case: values.case.join(' ') || undefined };
      const invocation = {
        command: 'sweep',
        flags,
        typed,
        positionals: command,
        signal,
        untilEpochMs,
        jobs: () => jobs,
      };
      return await runForVerdict(invocation, async (record) => (await prepare(record)).tasks);
    } finally {
      await testbeds?.close();
    }
  },
});

/** The rest of the line is searched for secrets once, and not for each of thousands of cases. */
function replayMaker(typed: TypedFlag[], commandWith: (flags: string[]) => string): (id: string) => string {
  const [ofCase = '', ofAudit = ''] = [['full'], []].map((leftOut) =>
    commandWith([...flagsToReplay(typed, leftOut), '--case', 'ID']),
  );
  return (id) => {
    const own = formatSafeCommand(['soak', 'sweep', '--case', id]).replace('soak sweep', '');
    return (/^(known|policy)\//.test(id) ? ofAudit : ofCase).replace(' --case ID', () => own);
  };
}

async function sweptService(values: SweepValues, command: string[]): ReturnType<typeof serviceOf> {
  const { service, description } = await serviceOf(values, command, (given) => withFlags(given, values, command));
  const { address, upstreams, settings } = service;
  if (!settings.counters && settings.gauges.length + settings.atMostOnce.length > 0)
    throw new InputError(`${values.service}: "gauges" and "at-most-once" need "counters", the page that shows them`);
  const portless = address && upstreams.find(({ port }) => port === undefined);
  if (portless)
    throw new InputError(
      `a running service cannot be told where ${portless.name || 'its upstream'} is; give the port that it calls, as --upstream-port ${portless.name && `${portless.name}=`}9000`,
    );
  return { service, description };
}

/** What is piped on has only the ids, one a line. */
function printList({ cases, audits }: Plan | LongPlan): number {
  const rows = secrets.hideIn([...cases.map(({ id, story }) => ({ id, title: story })), ...audits]);
  const width = rows.reduce((most, { id }) => Math.max(most, id.length), 0);
  console.log(
    rows.map(({ id, title }) => visible(process.stdout.isTTY ? `${id.padEnd(width)}  ${title}` : id)).join('\n'),
  );
  return 0;
}
