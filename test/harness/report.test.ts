import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { SaxesParser } from 'saxes';
import t from 'tap';
import { withoutTags } from '../../logs/hidden.ts';
import { Secrets } from '../../logs/secrets.ts';
import { project, ROOT, scenarioFile, soak } from '../support/cli.ts';
import { HOSTILE, SECRETS } from '../support/hostile.ts';

t.jobs = 2;

function parseXml(xml: string) {
  const seen = { tags: [] as { name: string; attributes: Record<string, string> }[], text: '' };
  const parser = new SaxesParser();
  parser.on('opentag', (tag) => seen.tags.push(tag as never));
  parser.on('text', (text) => (seen.text += text));
  parser.write(xml).close();
  return seen;
}

t.test('markup and control characters stay text, and credentials hidden, in every format', async (t) => {
  const folder = project(t, HOSTILE);
  const first = await soak(folder, ['--reporter', 'junit']);
  const texts = { junit: first.stdout } as Record<string, string>;
  for (const name of ['pretty', 'tap', 'markdown', 'html'])
    texts[name] = (await soak(folder, ['report', '.soak', '--reporter', name])).stdout;
  for (const file of readdirSync(join(folder, '.soak'), { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.includes('.'),
  ))
    texts[file] = readFileSync(join(folder, '.soak', file), 'utf8');
  for (const [name, text] of Object.entries(texts)) {
    t.same(
      SECRETS.filter((secret) => text.includes(secret)),
      [],
      `${name} has no credential`,
    );
    t.notMatch(text, /[^\P{Cc}\n]/u, `${name} has no control character`);
  }

  const { tags, text } = parseXml(texts.junit);
  t.match(tags[0], { name: 'testsuites', attributes: { tests: '2', failures: '1', errors: '0' } });
  t.same(Object.keys(tags[0].attributes), ['name', 'tests', 'failures', 'errors', 'time'], 'as junit-10.xsd allows');
  t.match(tags[1], { name: 'testsuite', attributes: { skipped: '0' } });
  t.notOk(tags.some(({ name }) => name === 'img'));
  t.match(text, '<img src=x onerror=alert(1)></pre>]]> ```');
  const rendered = await marked(texts.markdown);
  t.notMatch(rendered, /<img|<a |<strong>b/);
  t.match(
    rendered,
    '<td>&lt;img src=x onerror=alert(1)&gt;&lt;/pre&gt;]]&gt; ``` | **b** [l](http://a.test) www.a.test &amp;amp; \\u001b',
  );
  t.notMatch(texts.html, /<img|<script/);
});

t.test('a credential is hidden by its name, however it is written', async (t) => {
  const forms = [
    'Authorization: Basic c2VjcmV0',
    '{"cookie":"a=c2VjcmV0; b=\\"c2VjcmV0\\"","next":"kept"}',
    '"{\\"authorization\\":\\"c2VjcmV0\\",\\"next\\":\\"kept\\"}"',
    "{ 'set-cookie': [ 'a=c2VjcmV0',\n 'b=c2VjcmV0' ], next: 'kept' }",
    "Map { 'authorization' => 'c2VjcmV0', 'next' => 'kept' }",
    "soak sweep --header 'authorization: Token c2VjcmV0' -- kept",
    'got Bearer c2VjcmV0 and kept',
    '{"name":"cookie","value":"c2VjcmV0"}, kept',
  ];
  for (const form of forms) {
    const hidden = new Secrets().hide(form);
    t.same(
      [hidden.includes('c2Vj'), hidden.includes('kept'), new Secrets().hide(hidden)],
      [false, form.includes('kept'), hidden],
      hidden,
    );
  }
});

t.test('a value that was seen in a header is hidden wherever it stands', async (t) => {
  const secrets = new Secrets();
  for (const key of ['test-key', 'test-key-longer']) secrets.learn({ 'X-Api-Key': key });
  secrets.learn({ cookie: 'a=s%3Aencoded.1; b=1', authorization: `Token ${'long'.repeat(99)}` });
  t.equal(
    withoutTags(secrets.hide('test-key-longer, s:encoded.1, 1, longlonglong…')),
    '[hidden], [hidden], 1, [hidden]…',
  );
});

t.test('shards merge to the same results as one run, or not at all', async (t) => {
  const ids = ['A', 'B', 'C', 'D', 'E'];
  const folder = project(
    t,
    Object.fromEntries(
      ids.map((id) => [`${id}.soak.ts`, scenarioFile(id, `run.equal('${id}' === 'D', false);`, '{ quiet: 0 }')]),
    ),
  );
  const run = (out: string, flags: string[], env = {}) =>
    soak(folder, ['--seed', '1', '--out', out, ...flags], { SOAK_COMMIT: 'aaa', ...env });
  const whole = await run('whole', []);
  for (const index of [1, 2, 3]) await run(`shards/${index}`, ['--shard', `${index}/3`, '--jobs', String(index)]);
  const merged = await soak(folder, ['report', 'shards', '--out', 'merged']);
  const timeless = ({ results }) => results.map((each) => ({ ...each, durationMs: 0, timeline: [] }));
  t.same([merged.code, merged.record.plan, timeless(merged.record)], [1, whole.record.plan, timeless(whole.record)]);

  await run('plan', ['--shard', '3/3', '--cycles', '2']);
  await run('commit', ['--shard', '3/3'], { SOAK_COMMIT: 'bbb' });
  writeFileSync(join(folder, 'torn.json'), '{ "format": 1, "resu');
  writeFileSync(join(folder, 'other.json'), '{ "name": "app" }');
  const refusals = {
    'shards/1 shards/3': /missing shard 2\/3/,
    'shards shards/2': /shard 2\/3 is repeated/,
    'shards/1 shards/2 plan': /different plans.*\n.*\n.*--cycles 2/,
    'shards/1 shards/2 commit': /different commits/,
    'torn.json': /^soak: torn.json: it is not a whole result file/,
    'other.json': /other.json: it is not a result of soak; name the folder/,
    nowhere: /no result.json in nowhere; name the folder that a run wrote/,
  };
  for (const [folders, stderr] of Object.entries(refusals))
    t.match(await soak(folder, ['report', ...folders.split(' ')]), { code: 2, stderr }, folders);
  t.match(await soak(folder, ['--shard', '0/3']), { code: 2, stderr: /count from 1/ });
});

t.test("a sweep's cases are sharded too, and its header is hidden", async (t) => {
  const proxy = join(ROOT, 'test/support/proxies/http1.js');
  const args = [
    'sweep',
    '--shard',
    '2/20',
    '--header',
    `Authorization: Bearer ${SECRETS[0]}`,
    '--reporter',
    'html',
    '--',
    process.execPath,
    proxy,
  ];
  const { code, stdout, record } = await soak(project(t), args);
  t.same([code, record.results.length], [0, 6]);
  t.match(stdout, '<table class="grid">');
  t.notMatch(stdout + JSON.stringify(record), SECRETS[0]);
});

t.test('gates', async (t) => {
  const result = (id, more = {}) => ({ id, verdict: 'pass', durationMs: 1, cycles: 3, clock: 'virtual', ...more });
  const run = (results, more = {}) =>
    JSON.stringify({
      format: 1,
      command: 'run',
      verdict: 'pass',
      complete: true,
      startedAt: JSON.stringify(results),
      durationMs: 1,
      results,
      ...more,
    });
  const suite = [1, 2, 6, 7, 8, 10, 11, 12, 13, 14]
    .map((n) => result(`SOAK-${n}`))
    .concat([1, 2, 3].map((n) => result(`RACE-${n}`)));
  const shipped = readFileSync(join(ROOT, 'scenarios/detach/gates.yaml'), 'utf8');
  const folder = project(t, {
    'virtual/result.json': run(suite),
    'real/result.json': run([result('SOAK-2', { clock: 'real' })]),
    'table/result.json': run([result('M1', { outcome: 'caught' })], {
      command: 'mutate',
      input: 'scenarios/detach/mutations.json',
    }),
    'one-mutant/result.json': run([result('M1')], {
      command: 'mutate',
      input: 'scenarios/detach/mutations.json',
      case: 'M1',
    }),
    'failed/result.json': run([result('SOAK-7', { verdict: 'fail', clock: 'real' })]),
    'other/result.json': run([result('X', { verdict: 'vacuous' })]),
    'gates.yaml': shipped,
    'signed.yaml': shipped.replaceAll(/^ +manual: .*/gm, '$&\n    signed: { by: the release team, on: 2026-01-02 }'),
    'unsigned.yaml': shipped.replaceAll(/^ +manual: .*/gm, '$&\n    signed: false'),
    'vague.yaml': shipped.replaceAll(/^ +manual: .*/gm, '$&\n    signed: not yet'),
    'empty.yaml': 'gates:\n  - name: nothing\n',
  });
  const judged = async (gates: string, ...folders: string[]) => {
    const { code, stdout } = await soak(folder, ['report', ...folders, '--gates', gates]);
    return [
      code,
      [...stdout.matchAll(/^(MET|PARTIAL|NOT MET) +\d/gm)].map(([, status]) => status[0]).join(''),
      /^(NO-)?GO/m.exec(stdout)?.[0],
    ];
  };
  const all = ['virtual', 'real', 'table'];
  t.same(await judged('gates.yaml', ...all), [1, 'NMMMNPM', 'NO-GO']);
  t.same(await judged('unsigned.yaml', 'virtual', 'one-mutant'), [1, 'NNMNNPM', 'NO-GO']);
  t.same(await judged('signed.yaml', ...all), [0, 'MMMMMMM', 'GO']);
  t.same(await judged('signed.yaml', ...all, 'failed'), [1, 'MMMMMMN', 'NO-GO']);
  t.same(await judged('signed.yaml', ...all, 'other'), [1, 'MMMMMMM', 'NO-GO']);
  t.match(await soak(folder, ['report', 'real', '--gates', 'empty.yaml']), {
    code: 2,
    stderr: /empty.yaml:2:\d+: .*met by nothing/,
  });
  t.match(await soak(folder, ['report', 'real', '--gates', 'vague.yaml']), {
    code: 2,
    stderr: /vague.yaml:5:5: signed: expected/,
  });
  const { stdout } = await soak(folder, ['report', ...all, '--gates', 'gates.yaml', '--reporter', 'junit']);
  t.match(parseXml(stdout).tags[0].attributes, { tests: '23', failures: '4' });
});
