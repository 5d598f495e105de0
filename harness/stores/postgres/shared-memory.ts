// A PostgreSQL that is killed leaves its System V segment behind, and so does each of the servers that initdb runs.
import { spawn, spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ignore } from '../../../upstreams/wire/wire.ts';
import { SERVER_START_MS } from '../servers/programs.ts';

// Its input closes with no line if the start fails, or this process dies. The servers are killed meanwhile.
const SWEEPER = `
read -r _ && exit
sleep 2
while read -r key id _ _ _ _ users _; do [ "$key $users" = "$1 0" ] && ipcrm -m "$id"; done < /proc/sysvipc/shm`;

/** Leaves no segment, if a server of the folder `data` is killed during `start`. */
export async function withTiedMemory<Started>(data: string, start: () => Promise<Started>): Promise<Started> {
  // The key is the folder's inode. No other folder can get that while the shell stands in this one.
  const key = String(BigInt.asIntN(32, statSync(data, { bigint: true }).ino));
  const shell = spawn('sh', ['-c', SWEEPER, 'sh', key], {
    cwd: data,
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  shell.on('error', ignore).unref();
  shell.stdin.on('error', ignore);
  try {
    const started = await start();
    shell.stdin.write('\n');
    return started;
  } finally {
    shell.stdin.end();
  }
}

/** The segment of a running server then goes with the last process that uses it. */
export function markForRemoval(data: string): void {
  const [, id] = readFileSync(join(data, 'postmaster.pid'), 'utf8').split('\n')[6]?.trim().split(/\s+/) ?? [];
  if (id) spawnSync('ipcrm', ['-m', id], { stdio: 'ignore', timeout: SERVER_START_MS });
}
