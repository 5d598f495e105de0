// Sweeps published packages with known bugs, and their fixed versions: node test/field/bugs.ts [WORD...]
import { join } from 'node:path';
import { project, ROOT, scenarioFile, soak } from '../support/cli.ts';

const POST = ['--request', 'POST /x'];
const UPLOAD = ['--request', 'GET /upload', '--messages', '1'];

/** The buggy subject, the fixed one, the upstream, what breaks, the cases that show it, and further flags. */
// prettier-ignore
const BUGS = [
  ['http-proxy.js http-proxy', 'http-proxy.js http-proxy-3', 'http1', 'cancel', /^client\/close\/after-2\/streams-on$/, POST],
  ['http-proxy.js httpxy-buggy', 'http-proxy.js httpxy-fixed', 'http1', 'settle', /^upstream\/close\/after-2\/once$/],
  ['node-fetch.js node-fetch-buggy', 'node-fetch.js node-fetch-fixed', 'http1', 'settle', /^upstream\/close\/after-2\/once$/],
  ['http-proxy-middleware.js', 'http-proxy-middleware.js fixed', 'http1', 'honest', /^upstream\/reset\/after-2\/once$/],
  ['reply-from.js reply-from-buggy', 'reply-from.js reply-from-fixed', 'http1', 'alive', /^client\/close\/start\/finishes$/],
  ['reply-from.js reply-from-buggy http2', 'reply-from.js reply-from-fixed http2', 'h2c', 'recover', /^upstream\/goaway-NO_ERROR\/after-2\/second$/],
  ['connect.js connect-1.4.0', 'connect.js connect-1.5.0', 'grpc', 'honest', /^upstream\/(omit-trailers|rst-NO_ERROR)\/after-2\/once$/],
  ['grpc-js.js grpc-js-1.8.2', 'grpc-js.js grpc-js-1.8.4', 'grpc', 'drain', /^upstream\/goaway-NO_ERROR\/after-2\/once$/],
  ['grpc-js.js grpc-js-1.10.9', 'grpc-js.js grpc-js-1.10.10', 'grpc', 'settle', /^upstream\/duplicate\/after-1\/once$/, UPLOAD],
] as const;

const words = process.argv.slice(2);
const isAsked = (name: string) => words.length === 0 || words.some((word) => name.includes(word));
const tally = { passed: 0, failed: 0 };

async function sweep(subject: string, upstream: string, flags: readonly string[] = []) {
  const [file, ...args] = subject.split(' ');
  const command = [
    file.endsWith('.sh') ? 'sh' : process.execPath,
    join(import.meta.dirname, 'subjects', file),
    ...args,
  ];
  const out = `.soak/field/${subject.replaceAll(' ', '_')}`;
  const { record, stderr } = await soak(ROOT, [
    'sweep',
    '--upstream',
    upstream,
    ...flags,
    '--out',
    out,
    '--',
    ...command,
  ]);
  const unjudged = record.results.filter(({ verdict }) => verdict !== 'pass' && verdict !== 'fail').map(({ id }) => id);
  if (record.error || unjudged.length > 0)
    report(false, `${subject} was not judged in full: ${unjudged.join(', ')} ${stderr}`);
  const causes = Object.entries(
    Object.groupBy(
      record.results.filter(({ cause }) => cause),
      ({ cause }) => cause,
    ),
  );
  console.log(`# ${subject}: ${record.results.length} cases in ${(record.durationMs / 1000).toFixed(1)} s`);
  for (const [cause, results] of causes) console.log(`#   ${results.length} × ${cause}, first ${results[0].id}`);
  return record.results;
}

function report(isOk: boolean, text: string) {
  tally[isOk ? 'passed' : 'failed']++;
  console.log(`${isOk ? 'ok    ' : 'NOT OK'}  ${text}`);
}

for (const [buggy, fixed, upstream, invariant, ids, flags] of BUGS.filter(([name]) => isAsked(name))) {
  for (const subject of [buggy, fixed]) {
    const cases = (await sweep(subject, upstream, flags)).filter(({ id }) => ids.test(id));
    const isRight = cases.length > 0 && cases.every(({ broke }) => broke.includes(invariant) === (subject === buggy));
    report(
      isRight,
      `${subject} ${subject === buggy ? 'breaks' : 'keeps'} ${invariant} in ${cases.map(({ id }) => id).join(', ')}`,
    );
  }
}
for (const proxy of ['nginx.sh', 'haproxy.sh'].filter(isAsked)) {
  report(
    (await sweep(proxy, 'http1', POST)).every(({ verdict }) => verdict === 'pass'),
    `${proxy} is clean`,
  );
}
for (const version of ['openai-buggy', 'openai-fixed'].filter(isAsked)) {
  const command = JSON.stringify([process.execPath, join(import.meta.dirname, 'subjects/openai.js'), version]);
  const body = `const upstream = await run.upstream({ protocol: 'http1', preset: 'openai' });
    const service = await run.spawn(${command}, { upstream });
    await run.cycles(async () => run.match((await service.call('GET /')).text, 'scripted'));`;
  const folder = project(
    { teardown: (remove) => process.on('exit', remove) },
    { 'a.soak.ts': scenarioFile('A', body, '{ quiet: 0 }') },
  );
  const { verdict, findings } = (await soak(folder, ['--leaks', '--cycles', '2000'])).byId.A;
  const told = findings.map(({ message, actual }) => `${message}\n${actual}`).join('\n');
  report(
    version === 'openai-fixed' ? verdict === 'pass' : /^heap.*AbortController/s.test(told),
    `${version}: ${told || verdict}`,
  );
}
console.log(`${tally.passed} passed, ${tally.failed} failed`);
process.exitCode = tally.failed > 0 || tally.passed === 0 ? 1 : 0;
