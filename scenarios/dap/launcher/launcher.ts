// Launches a program under a debug adapter, up to its first breakpoint. If that stalls, it says where.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { extname } from 'node:path';

export interface LaunchOptions {
  /** An executable that takes the arguments of Ruby's rdbg. */
  adapter: string;
  program: string;
  line: number;
  logFile: string;
  deadlineMs: number;
}

/** From the worker. */
export interface Report {
  adapterPid?: number;
  /** What it now waits for. */
  stage?: string;
  warning?: string;
  failure?: string;
  isPaused?: true;
}

/** Resolves to nothing if the program paused, and otherwise to why not. Either way, its processes have ended. */
export async function launch(options: LaunchOptions): Promise<string | undefined> {
  const { logFile, deadlineMs } = options;
  const worker = fork(new URL(`worker${extname(import.meta.url)}`, import.meta.url), [JSON.stringify(options)]);
  const exited = once(worker, 'exit');
  const log = (text: string): void => appendFileSync(logFile, `${text}\n`);
  const stages: string[] = [];
  let pid: number | undefined;
  let deadline: NodeJS.Timeout | undefined;

  const describeStall = (): string => {
    const [stalled, done] = [stages.at(-1), stages.slice(0, -1)];
    if (stalled === 'connect') return `the adapter started as pid ${pid}, but never connected`;
    return `the adapter, pid ${pid}, stalled at ${stalled}, after ${done.join(', ')}`;
  };
  const failure = await new Promise<string | undefined>((resolve) => {
    worker.on('message', (report: Report) => {
      pid ??= report.adapterPid;
      if (report.warning) log(`WARN ${report.warning}`);
      if (report.failure ?? report.isPaused) resolve(report.failure);
      if (!report.stage) return;
      stages.push(report.stage);
      log(`INFO waiting for ${report.stage}`);
      // Each stage has the deadline to itself.
      clearTimeout(deadline);
      deadline = setTimeout(() => resolve(describeStall()), deadlineMs);
    });
    void exited.then(() => resolve('the worker exited'));
  });
  clearTimeout(deadline);
  if (worker.removeAllListeners('message').connected) worker.disconnect();
  await exited;
  return failure && `${failure}; see ${logFile}`;
}
