// What a release has promised: its types, and the files that it wrote. Add to these; do not rewrite them.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import semver from 'semver';
import t from 'tap';
import { readRecords } from '../harness/report/find-records.ts';
import { mergeRecords } from '../harness/report/merge.ts';
import { printWhole } from '../harness/report/reporter.ts';
import { loadReporter, REPORTER_NAMES } from '../harness/report/reporters.ts';
import { ROOT } from './support/cli.ts';
import { started } from './support/recording.ts';

t.test('the public types are those of the snapshot and of docs/api.md, which `npm run api` renews', async (t) => {
  const complaints = execFileSync('env', ['NODE_OPTIONS=', process.execPath, 'scripts/renew-api.js', '--check'], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  t.equal(complaints, '');
});

t.test('`engines` admits only a Node that can require an ES module', async (t) => {
  const { engines } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const versions = ['20.18.3', '20.19.0', '21.7.3', '22.11.0', '22.12.0', '24.0.0'];
  t.same(
    versions.filter((version) => semver.satisfies(version, engines.node)),
    ['20.19.0', '22.12.0', '24.0.0'],
  );
});

/** Each format escapes the punctuation in its own way. */
const lettersOf = (text: string) => text.replaceAll(/&#?\w+;|\W/g, '');

const STORED = join(ROOT, 'test/stored');
for (const name of readdirSync(STORED).filter((each) => each.startsWith('format-'))) {
  t.test(`${name} opens whole, in every reporter`, async (t) => {
    const { verdict, results } = JSON.parse(readFileSync(join(STORED, name), 'utf8'));
    const record = mergeRecords(await readRecords([join(STORED, name)], () => {}));
    t.strictSame([record.verdict, record.results], [verdict, results]);
    const failed = results.filter((result) => result.verdict === 'fail');
    const wanted = failed.flatMap(({ id, findings, replay }) => [
      id,
      ...findings.map(({ message }) => message),
      replay,
    ]);
    const missingFrom = (text: string) => wanted.filter((each) => !lettersOf(text).includes(lettersOf(each)));
    const withoutFailures = { ...record, results: record.results.filter((result) => result.verdict !== 'fail') };
    for (const reporterName of REPORTER_NAMES) {
      const print = async (given) => printWhole(await loadReporter(reporterName, record.command), given);
      t.same(missingFrom(await print(record)), [], `${reporterName} has each failure's id, findings and replay`);
      t.ok(missingFrom(await print(withoutFailures)).includes(failed[0].findings[0].message), 'and not by chance');
    }
  });
}

t.test('a script that `soak record` wrote gives the answers that it recorded', async (t) => {
  const { url } = await started(t, STORED, ['serve', 'recorded-script.yaml']);
  const answerTo = async (path: string, body?: object) => {
    const init = body && {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    };
    const answer = await fetch(url + path, init);
    return [
      answer.status,
      answer.headers.get('content-type'),
      Buffer.from(await answer.arrayBuffer()).toString('latin1'),
    ];
  };
  const events = 'data: {"text":"Hel"}\n\nevent: last\ndata: {"text":"lo"}\n\ndata: [DONE]\n\n';
  t.same(await answerTo('/chat', { stream: true }), [200, 'text/event-stream', events]);
  t.same(await answerTo('/chat', { stream: false }), [200, 'application/json', '{"text":"Hello"}']);
  t.same(await answerTo('/limit'), [429, 'application/json', '{"error":"slow down"}']);
  t.same(await answerTo('/logo'), [200, 'application/octet-stream', '\x00\xff\x01\xfe']);
  t.same(await answerTo('/whoami'), [200, 'application/json', '{"key":"[hidden]"}']);
  await t.rejects(answerTo('/cut'), /terminated/);
});
