// The entry of a worker process. It lists scenario files, or runs one scenario, and exits.
import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { Ledger } from '../../assertions/ledger.ts';
import { findingOf, FindingError } from '../../assertions/verdict.ts';
import { messageOf } from '../../basics/input/input-error.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { actorOf } from '../../logs/events.ts';
import { Timeline } from '../../logs/timeline.ts';
import { killFamilyOf } from '../process/leftovers.ts';
import { NO_EVIDENCE } from '../result/result.ts';
import type { Host } from '../run/host.ts';
import { loaderFor } from '../run/loader.ts';
import { settingsOf } from '../run/scenario.ts';
import { openDoors, type Door } from '../subject/doors.ts';
import { agent, guardPolicy, sendToCommand } from '../subject/preload.ts';
import { messageWriter } from './message-file.ts';
import { OUTPUT_FILE, type FromWorker, type Job, type Listed, type RunJob, type ToWorker } from './messages.ts';

const HEARTBEAT_MS = 100;
/** A subject that floods the timeline must not fill memory with messages that the command has yet to read. */
const MOST_UNSENT = 1000;
const ORPHAN_GRACE_MS = 2000;

const scratch = process.env.SOAK_SCRATCH ?? '';
const outputFile = join(scratch, OUTPUT_FILE);
const exit = process.exit.bind(process);
const nextTick = process.nextTick.bind(process);

let unsent = 0;
function send(message: FromWorker, door?: Door): Promise<void> {
  unsent++;
  return new Promise((resolve) =>
    sendToCommand?.(message, door, {}, () => {
      unsent--;
      resolve();
    }),
  );
}

const writeToFile = messageWriter(scratch);
/** For what the command need not hear at once. These keep their order among themselves. */
function post(message: FromWorker): void {
  if (!writeToFile(message)) return void send(message);
  unsent++;
  nextTick(() => unsent--);
}

const timeline = new Timeline();
timeline.onEvent = (event) => {
  // These tell the command where cycles start and what failed.
  if (unsent < MOST_UNSENT || actorOf(event.what) === 'scenario' || event.what.kind === 'finding')
    post({ type: 'event', event });
};
// If this process dies, the command quotes its last output.
timeline.secrets.onLearn = (value) => void send({ type: 'secret', value });
const ledger = new Ledger(timeline);
let isStopped = false;
void ledger.halted.then(() => {
  if (!isStopped && !ledger.findings[0]?.isHandOver) post({ type: 'halted' });
});
let onStray = (_error: unknown, _context: string): void => {};

process.on('uncaughtException', (error) => onStray(error, 'uncaught exception: '));
process.on('unhandledRejection', (error) => onStray(error, 'unhandled rejection: '));
process.exit = (code) => {
  const finding = findingOf(new Error(`process.exit(${code ?? ''}) was called`), ledger.exercised ? 'fail' : 'error');
  const error = new FindingError({ ...finding, process: 'ended' });
  onStray(error, '');
  throw error;
};
syncBuiltinESMExports();
let sentResources: unknown;
realTime.setInterval(() => {
  if (unsent > 0) return;
  const { checks, cycles, resources } = ledger;
  void send({ type: 'heartbeat', progress: { checks, cycles, ...(resources !== sentResources && { resources }) } });
  sentResources = resources;
}, HEARTBEAT_MS);

function stop(): void {
  isStopped = true;
  ledger.enter({ verdict: 'error', message: 'the run was interrupted', unfinished: true });
}
const loadExecute = (): Promise<typeof import('../run/execute.ts')> => import('../run/execute.ts');
process.on('message', (message: ToWorker) => {
  if (message.type === 'stop') stop();
  else if (message.type === 'job') void work(message.job);
  // If that fails, the job will meet the same error and report it.
  else loadExecute().catch(() => {});
});
// The command was killed, so no one else will end this process group.
process.on('disconnect', () => {
  stop();
  realTime.setTimeout(leave, ORPHAN_GRACE_MS);
});

// A detached child has left this process group, so it is ended by its id, here or by the command.
const children = new Set<ChildProcess>();
subscribe('child_process', (message) => {
  const child = (message as { process: ChildProcess }).process;
  const report = (isRunning: boolean): void => void (child.pid && send({ type: 'child', pid: child.pid, isRunning }));
  children.add(child.once('spawn', () => report(true)));
  child.once('exit', () => {
    children.delete(child);
    report(false);
  });
});

function leave(): void {
  for (const { pid } of children) if (pid) killFamilyOf(pid);
  if (process.connected) exit(0);
  process.kill(-process.pid, 'SIGKILL');
}

const doorsOpened = openDoors((door) => send({ type: 'door' }, door));

async function work(job: Job): Promise<void> {
  await doorsOpened;
  if (job.kind === 'list') await list(job.files);
  else await run(job);
  leave();
}

async function list(files: string[]): Promise<void> {
  for (const file of files) {
    try {
      const scenario = await loaderFor(file).scenario();
      const { title, cycles = 1, concurrency, clock, fresh, timeout: timeoutMs, known } = settingsOf(scenario);
      const { id } = scenario;
      const listed: Listed = { id, file, title, cycles, concurrency, clock, freshProcess: !!fresh, timeoutMs };
      if (known) listed.known = { reason: known.reason, symptom: [known.symptom.source, known.symptom.flags] };
      await send({ type: 'listed', scenario: listed });
    } catch (error) {
      await send({ type: 'unloadable', finding: findingOf(error, 'error') });
    }
  }
}

async function run(job: RunJob): Promise<void> {
  timeline.startNow();
  onStray = (error, context) => ledger.enterError(error, undefined, context);
  const onJudged = (): void => {
    // Pulling the upstreams away may well upset a subject. That is no finding.
    onStray = (error, context) =>
      ledger.findings.length === 0 && ledger.note(`during teardown, ${context}${messageOf(error)}`);
  };
  try {
    const { execute } = await loadExecute();
    if (!agent || !guardPolicy) throw new Error('this process was not started by soak');
    const { GuardProxy } = await import('../subject/proxy.ts');
    const proxy = await GuardProxy.start(guardPolicy);
    process.env.SOAK_PROXY = proxy.url;
    const loader = loaderFor(job.file);
    const scenario = await loader.scenario();
    const host: Host = {
      ...job,
      onRaceEvent: (event) => post({ type: 'race', event }),
      timeline,
      ledger,
      loader,
      agent,
      ownProcess: { guardPolicy, clock: job.clock, outputFile },
      onLink: (port) => (process.env.SOAK_LINK = String(port)),
      onJudged,
    };
    const evidence = await execute(scenario, settingsOf(scenario), host);
    proxy.close();
    // A scenario that stopped half-way leaves things open as a matter of course.
    if (evidence.findings.length === 0) evidence.notes.push(...(await agent.leftOpen()));
    await send({ type: 'evidence', evidence });
  } catch (error) {
    await send({ type: 'evidence', evidence: { ...NO_EVIDENCE, findings: [findingOf(error, 'error')] } });
  }
}
