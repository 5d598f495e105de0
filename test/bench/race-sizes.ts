// How a race's time and memory grow with the rows that each request updates, as ratios to the smallest, and how soon it
// ends after SIGTERM. It needs Linux.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startSoak } from '../support/cli.ts';
import { appOf } from '../support/stores.ts';

const SIZES = [500, 5000, 50_000];
/** The shares of a whole run at which the signal is sent. */
const MOMENTS = [0.1, 0.25, 0.4];
const FLAGS = ['--store', 'postgres', '--request', 'POST /x', '--request', 'POST /x', '--deadline', '1m'];

function start(rows: number) {
  const code = `await pool.query('insert into entries (id) select generate_series(1, ${rows})');
    serve(() => pool.query('update entries set at = now()').then(() => add(pool, 'ann', 1)).then(() => 200));`;
  const folder = appOf({ teardown: (clean) => process.on('exit', clean) }, code);
  return startSoak(folder, ['race', '--seed', '1', ...FLAGS, '--', process.execPath, 'app.mjs']);
}

/** The command starts itself again inside its enclosure, so the peak is that of its largest Node process. */
function peakMibOf(pid: number | string): number {
  try {
    const own = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    return Math.max(own, ...children.map(peakMibOf));
  } catch {
    return 0;
  }
}

let [first, last] = [undefined, undefined];
for (const rows of SIZES) {
  const [{ child, finished }, startedAt] = [start(rows), performance.now()];
  let mib = 0;
  const watch = setInterval(() => (mib = Math.max(mib, peakMibOf(child.pid))), 200);
  const { code, stdout, stderr } = await finished.finally(() => clearInterval(watch));
  if (code !== 0) throw new Error(`a correct service gave exit code ${code}:\n${stdout}${stderr}`);
  last = { seconds: (performance.now() - startedAt) / 1000, mib };
  first ??= last;
  const ratio = (key: string) => `${(last[key] / first[key]).toFixed(1)} times`;
  console.log(
    `${rows} rows: ${last.seconds.toFixed(1)} s (${ratio('seconds')}), ${mib.toFixed(0)} MiB (${ratio('mib')})`,
  );
}
for (const share of MOMENTS) {
  const { child, finished } = start(SIZES.at(-1));
  await sleep(1000 * share * last.seconds);
  const signalledAt = performance.now();
  child.kill('SIGTERM');
  await finished;
  console.log(`the largest ends ${((performance.now() - signalledAt) / 1000).toFixed(1)} s after SIGTERM`);
}
