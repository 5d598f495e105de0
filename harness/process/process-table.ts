// What `ps` and `lsof` tell of processes, for a system with no /proc, such as macOS. Each answer takes tens of milliseconds.
import { spawnSync } from 'node:child_process';

const ANSWER_MS = 5000;
const LARGEST_ANSWER_BYTES = 64 * 2 ** 20;

export interface TableRow {
  pid: number;
  parent: number;
  group: number;
  /** In bytes. */
  rss: number;
  isZombie: boolean;
  command: string;
}

/** It is empty if there is no `ps`. */
export function readProcessTable(): TableRow[] {
  const columns = ['pid', 'ppid', 'pgid', 'rss', 'state', 'args'].flatMap((name) => ['-o', `${name}=`]);
  const { text, pid: own } = run('ps', ['-A', '-ww', ...columns]);
  return [...text.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\d+) +(\S+) +(.*)$/gm)]
    .map(([, pid, parent, group, kib, state = '', command = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      rss: 1024 * Number(kib),
      isZombie: state.startsWith('Z'),
      command,
    }))
    .filter(({ pid }) => pid !== own);
}

/** It is 0 if there is no `lsof`, or if they are another user's. */
export function countDescriptorsOf(pids: readonly number[]): number {
  // It also lists what is open without a descriptor, as `fcwd` and `ftxt`.
  return pids.length > 0 ? (lsof(['-p', pids.join(), '-F', 'f']).match(/^f\d/gm)?.length ?? 0) : 0;
}

export function listenersOn(port: number): number[] {
  return (lsof(['-t', `-iTCP:${port}`, '-sTCP:LISTEN']).match(/\d+/g) ?? []).map(Number);
}

function lsof(args: string[]): string {
  // It must not look up the names of hosts and ports.
  return run('lsof', ['-n', '-P', '-w', ...args]).text;
}

/** Both exit 1 if one of the processes has gone, and still tell of the others. */
function run(program: string, args: string[]): { text: string; pid: number } {
  const { error, stdout, pid } = spawnSync(program, args, {
    // macOS keeps lsof there, which a CI job's PATH may lack.
    env: { PATH: `${process.env.PATH}:/usr/sbin`, LC_ALL: 'C' },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: ANSWER_MS,
    maxBuffer: LARGEST_ANSWER_BYTES,
  });
  return { text: error ? '' : stdout, pid };
}
