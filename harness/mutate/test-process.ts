// Runs one process of the user's tests, in a group of its own, and ends the whole group afterwards.
import { formatDuration } from '../../basics/time/milliseconds.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { ProcessHost } from '../process/process-host.ts';
import { startGuard } from '../subject/guarded-program.ts';
import { allowNamedIn } from '../subject/machine-servers.ts';
import { textsOf } from '../subject/named.ts';
import type { Attempt } from './tally.ts';

const KEPT_LINES = 20;
/** A run that reports results without end is given this many timeouts. */
const MOST_TIMEOUTS = 10;

export interface TestProcess {
  name: string;
  command: string[];
  env?: NodeJS.ProcessEnv;
  /** The descriptor that carries its results. */
  resultsFd: 1 | 3;
  /** Returns whether the line was a result, which starts the timeout again. */
  onLine: (line: string) => boolean;
}

/** Resolves to how it ended, in words, unless that was with code 0. */
export async function runTestProcess(test: TestProcess, attempt: Attempt): Promise<string | undefined> {
  const { copy, tally, timeoutMs, signal } = attempt;
  const giveUpAt = realTime.now() + MOST_TIMEOUTS * timeoutMs;
  allowNamedIn(textsOf(test.command));
  const guard = await startGuard();
  const child = new ProcessHost({
    command: test.command,
    cwd: copy.root,
    env: guard.environmentWith({}, { ...attempt.env, ...test.env }),
    outputs: ['pipe', 'pipe', test.resultsFd === 3 ? 'pipe' : 'ignore'],
    onLine(line, fd) {
      if (fd === test.resultsFd && test.onLine(line) && realTime.now() < giveUpAt) timer.refresh();
    },
  });
  const kill = (): void => void child.kill();
  const timer = realTime.setTimeout(() => {
    if (child.isDying) return;
    tally.hung ??= `${test.name} had not ended ${formatDuration(timeoutMs)} after its last result`;
    kill();
  }, timeoutMs);
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();
  const death = await child.exited;
  guard.close();
  realTime.clear(timer);
  signal.removeEventListener('abort', kill);
  if (child.exitCode === 0) return undefined;
  tally.output = child.lastLines.slice(-KEPT_LINES);
  return death;
}
