// Runs scenarios again and again while every core is kept busy: node test/slow/flake.ts [RUNS] [ID...]
import { busyCores } from '../support/busy-cores.ts';
import { ROOT, soak } from '../support/cli.ts';

const [runs = '100', ...named] = process.argv.slice(2);
const ids = named.length > 0 ? named : ['SOAK-4', 'SOAK-5'];
const rest = busyCores();

let failed = 0;
for (let run = 1; run <= Number(runs); run++) {
  const { code, stdout, stderr } = await soak(ROOT, [...ids, '--out', '.soak/flake']);
  if (code === 0) continue;
  failed++;
  console.log(`run ${run} exited ${code}\n${stdout}${stderr}`);
}
rest();
console.log(`${Number(runs) - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
