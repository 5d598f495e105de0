import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';

// Each spinner stops by itself if this process goes away.
const SPIN = 'const parent = process.ppid; while (process.ppid === parent);';

/** Keeps every core busy until the returned function is called. */
export function busyCores() {
  const spinners = Array.from({ length: availableParallelism() }, () => spawn(process.execPath, ['-e', SPIN]));
  return () => spinners.forEach((spinner) => spinner.kill());
}
