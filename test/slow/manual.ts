// Follows the README, getting started and each recipe, with nothing but the tarball: node test/slow/manual.ts [PAGE]...
import { copyFileSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { project, ROOT } from '../support/cli.ts';
import { brokenLinks, codeBlocks, fileOf, firstMissing, follow, pagesIn } from '../support/manual.ts';
import { copyOfCheckout, pack, shell } from '../support/stranger.ts';

t.setTimeout(2_400_000);
t.jobs = 2;
const tarball = await pack(t);
const blocksOf = (page: string) => codeBlocks(readFileSync(join(ROOT, page), 'utf8'));
const fileIn = (page: string, name: string) => blocksOf(page).find((block) => fileOf(block) === name);
const [install] = blocksOf('docs/getting-started.md');

function emptyFolder(t) {
  const folder = project(t);
  copyFileSync(tarball, join(folder, basename(tarball)));
  return folder;
}

function page(file: string, body) {
  const named = process.argv.slice(2);
  if (named.length === 0 || named.includes(file)) t.test(file, { timeout: 900_000 }, (t) => body(t, blocksOf(file)));
}

page('README.md', async (t, [checkout, ...blocks]) => {
  const [scenario, ...others] = checkout.text.split('\n');
  t.same(others, ['npm ci && npm test'], 'the other command for a checkout is the one that CI starts with');
  t.match((await shell(copyOfCheckout(t), scenario)).stdout, /^pass +SOAK-4/m);

  const services = [
    fileIn('docs/sweeps.md', 'my-proxy.mjs'),
    fileIn('docs/stores.md', 'wallet.mjs'),
    fileIn('docs/long-sweeps.md', 'leaky-proxy.mjs'),
  ];
  // The page on long sweeps has the README's command, and more of its output. One run of two minutes serves both.
  const [, soak, output] = blocksOf('docs/long-sweeps.md');
  const shorter = blocks[blocks.findIndex(({ text }) => text === soak.text) + 1];
  t.equal(firstMissing(shorter.text, output.text), undefined);
  const folder = emptyFolder(t);
  await t.resolves(follow([...services, ...blocks.map((block) => (block === shorter ? output : block))], folder));
  t.same(brokenLinks(join(folder, 'node_modules/soak-harness')), [], 'no link leaves the package');
});

page('docs/getting-started.md', async (t, blocks) => {
  const folder = emptyFolder(t);
  await t.resolves(follow(blocks, folder));

  const { steps } = parse(readFileSync(join(folder, '.github/workflows/soak.yml'), 'utf8')).jobs.sweep;
  const [ci, sweep, report] = steps.flatMap(({ run }) => run ?? []);
  await t.resolves(shell(folder, `${ci} && ${sweep}`), 'the workflow passes on the fixed gateway');
  await follow([fileIn('docs/getting-started.md', 'gateway.mjs')], folder);
  await t.rejects(shell(folder, sweep), { code: 1 }, 'and fails when the bug comes back');
  await t.rejects(shell(folder, `GITHUB_STEP_SUMMARY=summary.md; ${report}`), { code: 1 });
  t.match(readFileSync(join(folder, 'summary.md'), 'utf8'), 'honest: when model fails');
});

for (const { file } of pagesIn(ROOT).filter(({ file }) => file.startsWith('docs/recipes/')))
  page(file, (t, blocks) => t.resolves(follow([install, ...blocks], emptyFolder(t))));
