// Runs scenarios again and again while every core is kept busy: node test/slow/flake.ts [RUNS] [ID...]
import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { ROOT, soak } from '../support/cli.ts';

const [runs = '100', ...named] = process.argv.slice(2);
const ids = named.length > 0 ? named : ['SOAK-4', 'SOAK-5'];
// Each spinner stops by itself if this process goes away.
const SPIN = 'const parent = process.ppid; while (process.ppid === parent);';
const spinners = Array.from({ length: availableParallelism() }, () => spawn(process.execPath, ['-e', SPIN]));

let failed = 0;
for (let run = 1; run <= Number(runs); run++) {
  const { code, stdout, stderr } = await soak(ROOT, [...ids, '--out', '.soak/flake']);
  if (code === 0) continue;
  failed++;
  console.log(`run ${run} exited ${code}\n${stdout}${stderr}`);
}
for (const spinner of spinners) spinner.kill();
console.log(`${Number(runs) - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
