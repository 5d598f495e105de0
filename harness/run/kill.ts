import type { ChildProcess } from 'node:child_process';

/** Ends a child, with its whole process group if it leads one. */
export function killGroupOf(child: ChildProcess): void {
  try {
    if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
  } catch {
    child.kill('SIGKILL');
  }
}
