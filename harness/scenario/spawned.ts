// Joins a child process to a scenario: its output, its metrics, its clock and its death.
import { basename } from 'node:path';
import * as v from 'valibot';
import { vacuous } from '../../assertions/verdict.ts';
import { fields, oneOf, pattern, validate } from '../../basics/input/validate.ts';
import { Waiter } from '../../basics/time/waiter.ts';
import type { OnLine } from '../../logs/log-feed.ts';
import type { Counts, Question } from '../agent/census.ts';
import { sumOfCounts } from '../leaks/watched.ts';
import { groupOf, processFolders } from '../process/proc.ts';
import { Child, type ChildSettings } from '../subject/child.ts';
import { withPreload } from '../subject/environment.ts';
import { allowNamedIn } from '../subject/machine-servers.ts';
import { textsOf, withoutInherited } from '../subject/named.ts';
import { withoutWithheld } from '../subject/withheld.ts';
import { Calls } from './calls.ts';
import type { Scope } from './scope.ts';
import type { Subject } from './served.ts';
import type { Services } from './services.ts';
import type { Upstream } from './upstream.ts';

export interface SpawnOptions {
  /** Its URL becomes `UPSTREAM`, and `{upstream}` in the arguments. */
  upstream?: Upstream;
  env?: Record<string, string | number | undefined>;
  /** By default, the scenario's folder. */
  cwd?: string;
  /** A pattern for a line of its output, or a path that answers 2xx. By default, it is ready when its port accepts. */
  ready?: RegExp | string;
  /** What the scenario's calls speak. By default `http1`. */
  protocol?: 'http1' | 'h2c';
}

export interface ChildOutput {
  readonly name: string;
  readonly lines: number;
}

/** A subject in a process of its own, from `run.spawn()`. */
export interface ChildSubject extends Subject {
  readonly pid: number;
  /** Its output, for `run.logs()`. Its warnings and errors are noticed either way. */
  readonly output: ChildOutput;
  /** Signals it, by default with SIGTERM, and waits for it to end. Any other end fails the scenario. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

const readySchema = v.optional(
  v.union([pattern, v.pipe(v.string(), v.startsWith('/', 'expected a path such as /health, or a pattern'))]),
);

const commandSchema = v.pipe(
  v.array(v.string(), "expected a list, as in ['node', 'server.js']"),
  v.nonEmpty('is empty'),
);
const optionsSchema = fields({
  upstream: v.optional(v.looseObject({ url: v.string() })),
  env: v.optional(v.record(v.string(), v.optional(v.union([v.string(), v.number()]))), {}),
  cwd: v.optional(v.string()),
  ready: readySchema,
  protocol: v.optional(oneOf('protocol', ['http1', 'h2c']), 'http1'),
});

const terminators = new WeakMap<Subject, () => () => boolean>();

/** Like a child's `stop()`, but it does not wait, and gives the function that says whether the child has ended. */
export function terminatorOf(subject: Subject): (() => () => boolean) | undefined {
  return terminators.get(subject);
}

export async function spawnSubject(
  given: unknown,
  options: unknown,
  services: Services,
  scope: Scope,
  folder: string,
  start: Pick<ChildSettings, 'port' | 'readyPort' | 'startMs' | 'ifKilled'> = {},
): Promise<ChildSubject> {
  const { ledger, log, waiter, clock, windows, agents, timers } = services;
  const command = validate(commandSchema, given, 'run.spawn');
  const { upstream, env, cwd = folder, ready, protocol } = validate(optionsSchema, options ?? {}, 'run.spawn');
  services.timeline.secrets.learnCommand(command);
  services.timeline.secrets.learnVariables(env);
  let onLine: OnLine = () => {};
  let flush = (): void => {};
  const output = log.attach(`the output of ${command[0]}`, (listener) => {
    onLine = listener;
    return { drain: () => {}, flush: () => flush(), close: () => (onLine = () => {}) };
  });
  scope.defer(() => output.close());

  const own = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value?.toString()]));
  // A service's start has been given a port, and has said what the user named.
  if (start.port === undefined) allowNamedIn(textsOf(command, withoutInherited(own)));
  // A worker has had the shell's variables withheld, and has only the scenario's. Another runner's process has not.
  const inherited = process.env.SOAK_SCRATCH ? process.env : withoutWithheld(process.env);
  const [number, { jumpedMs }] = [services.nextChildNumber(), clock];
  const settings = {
    ...start,
    command,
    cwd,
    ready,
    waiter: new Waiter(waiter.deadlineMs),
    upstream: upstream?.url,
    env: { ...withPreload(inherited), SOAK_LINK: String(agents.port), SOAK_CHILD: `${number}+${jumpedMs}`, ...own },
  };
  // A worker's children are followed by the command. Under `startRun()`, the process is another runner's.
  const starting = Child.start({ ifKilled: 'leave', ...settings, onLine: (line) => onLine(line) });
  // The scope may close before the child is ready, as on Ctrl-C.
  scope.defer(() => {
    settings.waiter.abandon();
    return starting.then(
      (started) => started.kill(),
      () => {},
    );
  });
  // The start has a deadline of its own, on a waiter of its own, and does not use up the scenario's.
  await waiter.excuse(starting.then(() => {}));
  const child = await starting;
  let isExpectedToEnd = false;
  services.childGroups.add(child.pid);
  scope.defer(() => services.childGroups.delete(child.pid));
  flush = () => child.flushOutput();
  const forgetServer = timers.addServer({
    name: basename(command[0] ?? ''),
    port: child.port,
    depth: ledger.depth,
    group: child.pid,
  });
  scope.defer(forgetServer);
  // A subject that ends with its cycle has no time to leak.
  if (services.watched && ledger.depth === 0) {
    const name = `${services.watched?.length ? `child ${services.watched.length + 1}` : 'the child'} (${basename(command.at(-1) ?? '').slice(0, 30)})`;
    const folders = (): string[] => processFolders().filter((each) => groupOf(each) === child.pid);
    const ask = (question: Question): Promise<Counts> =>
      sumOfCounts(
        agents.children.filter((member) => member.child === number),
        question,
      );
    services.watched?.push({ name, folders, ask });
  }
  void child.exited.then(() => {
    forgetServer();
    if (isExpectedToEnd || scope.isClosing) return;
    ledger.enter({
      verdict: 'fail',
      message: `the subject's process ${child.death}`,
      actual: child.lastLines.join('\n'),
      process: 'ended',
    });
  });
  scope.defer(() => clock.followers.delete(number));
  scope.judge(() => {
    if (clock.jumpedMs > jumpedMs && !clock.followers.has(number))
      throw vacuous(`the clock jumped, but ${command[0]} is no Node process and did not; use --clock real`);
  });

  const calls = await Calls.to({ port: child.port, protocol, isRemote: true }, services);
  scope.defer(() => calls.dispose());
  scope.judge(() => calls.judge());
  scope.defer(windows.quiet.require(() => calls.whatIsBusy() ?? (child.isDying ? 'its process is ending' : undefined)));
  const subject: ChildSubject = {
    url: `http://127.0.0.1:${child.port}`,
    protocol,
    pid: child.pid,
    output,
    call: (request, callOptions) => calls.call(request, callOptions),
    start: (request, callOptions) => calls.start(request, callOptions),
    stop: (signal = 'SIGTERM') =>
      ledger.track(async () => {
        isExpectedToEnd = true;
        child.signal(signal);
        await waiter.within(`the subject to end on ${signal}`, child.exited);
      }),
  };
  terminators.set(subject, () => {
    isExpectedToEnd = true;
    child.signal('SIGTERM');
    return () => child.death !== undefined;
  });
  return subject;
}
