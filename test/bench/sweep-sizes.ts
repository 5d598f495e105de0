// How a sweep's time and memory grow with its script, as ratios to the smallest, and how soon it ends after SIGTERM.
// Usage: node test/bench/sweep-sizes.ts [KIND...]. It needs Linux.
import { readFileSync } from 'node:fs';
import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { project, ROOT, startSoak } from '../support/cli.ts';
import { LARGE_SCRIPTS } from '../support/large-scripts.ts';

const SIZES = { messages: [50, 500, 5000], 'bytes a message': [2500, 25_000, 250_000], routes: [50, 500, 5000] };
/** The shares of a whole run at which the signal is sent. */
const MOMENTS = [0.02, 0.1, 0.5];
const PROXY = [process.execPath, join(ROOT, 'test/support/proxies/http1.js')];

function start(script: string) {
  const folder = project({ teardown: (clean) => process.on('exit', clean) }, { 'up.yaml': script });
  return startSoak(folder, ['sweep', '--seed', '1', '--script', 'up.yaml', '--', ...PROXY]);
}

/** The processor time and the peak memory are those of the command's own process. */
async function measure(script: string): Promise<{ seconds: number; cpu: number; mib: number }> {
  const { child, finished } = start(script);
  const startedAt = performance.now();
  let [cpu, mib] = [0, 0];
  const watch = setInterval(() => {
    if (child.exitCode !== null) return;
    const [status, stat] = ['status', 'stat'].map((name) => readFileSync(`/proc/${child.pid}/${name}`, 'utf8'));
    const [user, system] = stat.split(') ')[1].split(' ').slice(11, 13).map(Number);
    cpu = (user + system) / 100;
    mib = Math.max(mib, Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? 0) / 1024);
  }, 100);
  const { code, stdout, stderr } = await finished.finally(() => clearInterval(watch));
  if (code !== 0) throw new Error(`a correct proxy gave exit code ${code}:\n${stdout.slice(-2000)}${stderr}`);
  return { seconds: (performance.now() - startedAt) / 1000, cpu, mib };
}

async function secondsToEnd(script: string, afterSeconds: number): Promise<number> {
  const { child, finished } = start(script);
  await sleep(1000 * afterSeconds);
  const signalledAt = performance.now();
  child.kill('SIGTERM');
  await finished;
  return (performance.now() - signalledAt) / 1000;
}

console.log(`${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}`);
for (const kind of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SIZES)) {
  if (!(kind in SIZES)) throw new Error(`there is no kind "${kind}"; choose from ${Object.keys(SIZES).join(', ')}`);
  let [first, last] = [undefined, undefined];
  for (const size of SIZES[kind]) {
    last = await measure(LARGE_SCRIPTS[kind](size));
    first ??= last;
    const ratio = (key: string) => `${(last[key] / first[key]).toFixed(1)} times`;
    console.log(
      `${size} ${kind}: ${last.seconds.toFixed(1)} s (${ratio('seconds')}), ${last.cpu.toFixed(1)} s of CPU (${ratio('cpu')}), ${last.mib.toFixed(0)} MiB (${ratio('mib')})`,
    );
  }
  const lags = [];
  for (const share of MOMENTS)
    lags.push(await secondsToEnd(LARGE_SCRIPTS[kind](SIZES[kind].at(-1)), share * last.seconds));
  console.log(`  the largest ends ${lags.map((lag) => lag.toFixed(1)).join(', ')} s after SIGTERM`);
}
