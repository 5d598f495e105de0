// How long the default sweep takes on a correct proxy, and on one that hangs on every fault.
import { join } from 'node:path';
import { ROOT, soak } from '../support/cli.ts';

const seconds: number[] = [];
for (const [name, subject, exitCode] of [
  ['clean', 'http1.js', 0],
  ['hanging', 'hangs.js', 1],
] as const) {
  const command = [process.execPath, join(ROOT, 'test/support/proxies', subject)];
  const { code, record, stdout } = await soak(ROOT, [
    'sweep',
    '--upstream',
    'http1',
    '--out',
    '.soak/bench',
    '--',
    ...command,
  ]);
  if (code !== exitCode) throw new Error(`the ${name} subject gave exit code ${code}:\n${stdout}`);
  seconds.push(record.durationMs / 1000);
  const failed = record.results.filter(({ verdict }) => verdict === 'fail').length;
  const serial = record.results.reduce((sum, { durationMs }) => sum + durationMs, 0);
  const overlap = (serial / record.durationMs).toFixed(1);
  console.log(
    `${name}: ${record.results.length} cases, ${failed} failing, in ${seconds.at(-1)?.toFixed(1)} s; ${overlap} cases ran at once`,
  );
}
console.log(
  `the hanging subject takes ${(seconds[1] / seconds[0]).toFixed(1)} times as long; the targets are about 10 s and 30 s`,
);
