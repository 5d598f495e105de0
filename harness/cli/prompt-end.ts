// A command ends soon after a signal, even if something that it waits for does not give up.
import { constants } from 'node:os';
import { realTime } from '../../basics/time/real-time.ts';

/** It leaves the exit itself the rest of 3 s. */
const TEARDOWN_MS = 2500;

/** The exit kills every child and removes the temporary folder, and `result.json` is incomplete until the run's end. */
export function endPromptlyAtSignal(): void {
  for (const name of ['SIGHUP', 'SIGINT', 'SIGTERM'] as const)
    process.once(name, () =>
      realTime.setTimeout(() => process.exit(128 + constants.signals[name]), TEARDOWN_MS).unref(),
    );
}
