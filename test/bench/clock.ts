// Times SOAK-1 to SOAK-7 on both clocks. The real clock takes two minutes, so it runs once, between the virtual runs.
import { ROOT, soak } from '../support/cli.ts';

async function seconds(clock: string) {
  const startedAt = performance.now();
  const { code, stdout, record } = await soak(ROOT, ['SOAK-[1-7]', 'SOAK-3', '--clock', clock, '--out', '.soak/bench']);
  if (code !== 0 || record.results.length !== 9) throw new Error(`the nine scenarios did not pass:\n${stdout}`);
  return (performance.now() - startedAt) / 1000;
}

const times = { virtual: [] as number[], real: [] as number[] };
for (const clock of ['virtual', 'virtual', 'virtual', 'real', 'virtual', 'virtual'] as const)
  times[clock].push(await seconds(clock));
const [real] = times.real;
const median = times.virtual.toSorted((a, b) => a - b)[2];
console.log(`real ${real.toFixed(1)} s; virtual ${times.virtual.map((time) => time.toFixed(1)).join(', ')} s`);
console.log(`the median virtual run takes 1/${(real / median).toFixed(1)} of the real one; the target is 1/20`);
process.exitCode = real / median >= 20 ? 0 : 1;
