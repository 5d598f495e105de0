import { spawn } from 'node:child_process';

/** Ends the process group that a child leads, if it leads one and anything is left of it. */
export function killGroupOf(pid: number | undefined): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL');
  } catch {
    // There is no such group.
  }
}

/** Has a shell run `script` if this process dies, even by SIGKILL, before the returned function is called. */
function ifKilled(script: string, argument: string): () => void {
  // The shell's input closes when this process ends.
  const watcher = spawn('sh', ['-c', `read _ || ${script}`, 'sh', argument], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watcher.on('error', () => {}).unref();
  watcher.stdin.on('error', () => {});
  return () => void watcher.stdin.end('\n');
}

export function killIfKilled(pid: number | undefined): () => void {
  return pid ? ifKilled('kill -9 "-$1"', String(pid)) : () => {};
}

/** It waits a moment, for the processes that write there to be killed first. */
export function removeIfKilled(folder: string): () => void {
  return ifKilled('{ sleep 3; rm -rf -- "$1"; }', folder);
}

export function describeExit(code: number | null, signal: string | null): string {
  return signal ? `was killed by ${signal}` : `exited with code ${code}`;
}
