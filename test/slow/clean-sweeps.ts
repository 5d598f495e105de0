// A correct proxy on each protocol must come out clean every time: node test/slow/clean-sweeps.ts [RUNS] [FLAG...]
import { join } from 'node:path';
import { ROOT, soak } from '../support/cli.ts';

const [runs = '10', ...flags] = process.argv.slice(2);
const PROXIES = [
  ['http1', 'http1', 'http1.js', 'POST /x'],
  ['h2c', 'http1', 'h2.js', 'POST /x'],
  ['h2', 'h2c', 'h2.js', 'POST /x'],
  ['grpc', 'grpc', 'grpc.js', '/demo.Feed/Watch'],
  ['connect', 'http1', 'connect.js', 'GET /'],
];

let failed = 0;
for (const [upstream, client, file, request] of PROXIES) {
  const seconds: string[] = [];
  for (let run = 1; run <= Number(runs); run++) {
    const args = [
      'sweep',
      '--upstream',
      upstream,
      '--client',
      client,
      '--request',
      request,
      '--out',
      '.soak/clean',
      ...flags,
    ];
    const { code, stdout, stderr, record } = await soak(
      ROOT,
      [...args, '--', process.execPath, join(ROOT, 'test/support/proxies', file)],
      { CLIENT: client },
    );
    seconds.push(`${record.results.length} cases in ${(record.durationMs / 1000).toFixed(1)} s`);
    if (code === 0) continue;
    failed++;
    console.log(stdout, stderr);
  }
  console.log(`${client} to ${upstream}: ${seconds.join(', ')}`);
}
console.log(`${PROXIES.length * Number(runs) - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
