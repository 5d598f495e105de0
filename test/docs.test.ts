import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { project, ROOT, soak } from './support/cli.ts';

const pages = globSync(['README.md', 'docs/*.md', 'scenarios/*/README.md'], { cwd: ROOT }).map((file) => ({
  file,
  text: readFileSync(join(ROOT, file), 'utf8'),
}));

t.test('every whole scenario in the docs passes', async (t) => {
  const examples = pages.flatMap(({ text }) => [...text.matchAll(/```ts\n\/\/ (\S+\.soak\.ts)\n(.*?)```/gs)]);
  const { record } = await soak(project(t, Object.fromEntries(examples.map(([, name, code]) => [name, code]))), []);
  t.ok(examples.length > 0);
  t.same(
    record.results.map(({ findings }) => findings),
    examples.map(() => []),
  );
});

t.test('every link leads to a file', async (t) => {
  const links = pages.flatMap(({ file, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, link]) => join(dirname(file), link)),
  );
  t.ok(links.length > 0);
  t.same(
    links.filter((link) => !existsSync(join(ROOT, link))),
    [],
  );
});

t.test("the sweep's page: its proxy has the finding, and the mended one has not", async (t) => {
  const { text } = pages.find(({ file }) => file === 'docs/sweeps.md');
  const id = /--case (\S+)/.exec(text)?.[1];
  const broke = [];
  for (const [, code] of text.matchAll(/```js\n(.*?)```/gs)) {
    const args = ['sweep', '--grace', '250ms', '--case', id, '--', process.execPath, 'proxy.mjs'];
    broke.push((await soak(project(t, { 'proxy.mjs': code }), args)).byId[id].broke);
  }
  t.same(broke, [['settle'], []]);
});

t.test("the race's page: its service bills twice in the order shown, until it is mended", async (t) => {
  const { text } = pages.find(({ file }) => file === 'docs/races.md');
  const [, service] = /```js\n\/\/ shop.mjs\n(.*?)```/s.exec(text);
  const [, scenario] = /```ts\n\/\/ pay-twice.soak.ts, beside shop.mjs\n(.*?)```/s.exec(text);
  const [, before, after] = /```diff\n-(.*?)\n\+(.*?)\n```/s.exec(text);
  const runOn = (shop: string) => soak(project(t, { 'shop.mjs': shop, 'pay-twice.soak.ts': scenario }), []);
  const { byId } = await runOn(service);
  t.match(byId['PAY-1'], { verdict: 'fail', findings: [{ case: /--case (\S+)/.exec(text)[1] }] });
  t.match((await runOn(service.replace(before, after))).byId['PAY-1'], { verdict: 'pass' });
});

t.test("the corpus page's format passes its gate, with the one known loss", async (t) => {
  const { text } = pages.find(({ file }) => file === 'docs/corpus.md');
  const files = [...text.matchAll(/```\w+\n(?:\/\/|#) (\S+)\n(.*?)```/gs)].map(([, name, code]) => [name, code]);
  const { code, stdout } = await soak(project(t, Object.fromEntries(files)), ['corpus', 'catalog.yaml']);
  t.equal(code, 0);
  t.match(stdout, /```text\n(.*?)```/s.exec(text)[1]);
});
