// Installs the package as a stranger would, and uses it there.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { patience, project, ROOT } from '../support/cli.ts';
import { copyOfCheckout, pack, shell } from '../support/stranger.ts';

const NODE_20 = `node-${process.platform}-${process.arch}`;
const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const examples = [...readFileSync(join(ROOT, 'docs/runners.md'), 'utf8').matchAll(/```\w+\n\/\/ (\S+)\n(.*?)```/gs)];
const FILES = {
  ...Object.fromEntries(examples.map(([, name, code]) => [name, code])),
  'proxy.mjs': readFileSync(join(ROOT, 'test/support/proxies/http1.js')),
  'script.yaml': 'routes: [{ match: GET /, steps: [{ send: hello }] }]',
  'add.cjs': 'exports.add = (a, b) => a + b;',
  'add.test.cjs': "require('node:test')('add', () => require('node:assert').equal(require('./add.cjs').add(1, 2), 3));",
  'spec.json': JSON.stringify({
    tests: ['add.test.cjs'],
    mutations: [{ name: 'm', file: 'add.cjs', anchor: '+', replacement: '-' }],
  }),
  'service/tsconfig.json': JSON.stringify({
    compilerOptions: { experimentalDecorators: true, paths: { '@/*': ['./*'] } },
  }),
  'service/user.ts': `export const columns: string[] = [];
    const column = (_: object, name: string) => void columns.push(name);
    export class User { @column name!: string; }`,
  'service/user.soak.cjs': `module.exports = require('soak-harness').scenario('USER', {}, async (run) =>
    run.equal((await run.import('@/user')).columns, ['name']));`,
  'typed.ts': `import { scenario, startRun, type Run } from 'soak-harness';
    export default scenario('T', {}, async (run: Run) => {
      // @ts-expect-error a negative needs a control
      await (await run.mark()).without('bills');
      await using inner = await startRun();
    });`,
  'tsconfig.json': JSON.stringify({
    compilerOptions: { module: 'node16', target: 'es2022', strict: true, noEmit: true, types: ['node'] },
    files: ['typed.ts', 'soak/relay.soak.mts'],
  }),
};

t.setTimeout(1_200_000);
const works = (t, ...args: Parameters<typeof shell>) =>
  shell(...args).then(
    ({ stdout }) => t.pass(args[1]) && stdout,
    ({ stdout, stderr }) => t.fail(args[1], { stdout, stderr }),
  );

const tools = project(t, { 'package.json': '{}' });
t.plan(4);
await shell(tools, `npm install --no-audit --ignore-scripts ${NODE_20}@20`);
const node20 = join(tools, 'node_modules', NODE_20, 'bin/node');
const tarball = await pack(t);

const repository = copyOfCheckout(t);
await shell(
  repository,
  'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm all',
);

await t.test('the tarball', async (t) => {
  await works(t, ROOT, `npx publint --strict ${tarball}`);
  await works(t, ROOT, `npx attw ${tarball} --entrypoints .`);
});

t.jobs = 2;
for (const source of [`git+file://${repository}`, tarball]) {
  // Both give the same files, so one is enough for CommonJS.
  for (const type of source === tarball ? ['module', 'commonjs'] : ['module']) {
    t.test(`from ${source === tarball ? 'npm pack' : 'a git URL'}, as ${type}`, { timeout: 900_000 }, async (t) => {
      const folder = project(t, { ...FILES, 'package.json': JSON.stringify({ type }) });
      await shell(folder, `npm install --no-audit ${source}`);
      const unwanted = ['tap', 'node', '@deepseek-ai', 'mockttp', 'mountebank', 'wiremock', 'typescript'];
      t.same(
        unwanted.filter((name) => existsSync(join(folder, 'node_modules', name))),
        [],
      );
      await works(t, folder, 'npx soak init');

      for (const [major, node] of [
        [20, node20],
        [24, process.execPath],
      ] as const) {
        t.match(await works(t, folder, 'node --version', node), `v${major}.`);
        await works(t, folder, 'npx soak --bundled SOAK-4 DAP-1', node);
        await works(t, folder, 'npx soak', node);
        await works(t, folder, 'npx soak sweep --upstream http1 --shard 1/8 -- node proxy.mjs', node);
        t.match(await works(t, folder, 'npx soak mutate spec.json', node), '1 caught');
        await works(t, folder, 'npx soak report .soak --reporter html', node);
        await works(t, folder, `node -e "require('soak-harness').startRun().then((run) => run.close())"`, node);
        const serving = shell(folder, 'exec node_modules/.bin/soak serve script.yaml', node);
        let printed = '';
        serving.child.stdout!.on('data', (text) => (printed += text));
        await patience.until('the URL', () => printed.includes('\n'));
        t.equal(await (await fetch(printed.split('\n')[0])).text(), 'hello');
        serving.child.kill();
        await serving.catch(() => {});
      }
      if (source !== tarball) return;

      const { typescript, tap, '@types/node': nodeTypes } = manifest.devDependencies;
      await shell(
        folder,
        `npm install --no-audit typescript@${typescript} @types/node@${nodeTypes} ${type === 'module' ? `tap@${tap} vitest@4` : ''}`,
      );
      await works(t, folder, 'npx tsc');
      if (type !== 'module') return;
      const runners = ['node --test node.test.mjs', 'node tap.test.mjs', 'npx vitest run vitest.test.mts'];
      for (const line of runners) await works(t, folder, line);
      await works(t, folder, 'node tap.test.mjs', node20);
      const handler = join(folder, 'soak/relay.mjs');
      writeFileSync(
        handler,
        readFileSync(handler, 'utf8').replace('stats.aborts++;', 'stats.aborts++; stats.bills++; stats.slots++;'),
      );
      for (const line of runners) {
        const failure = await shell(folder, line).then(
          () => 'it passed',
          ({ stdout, stderr }) => stdout + stderr,
        );
        t.match(failure, /bills moved, and must not/, `${line} fails on a broken handler, and says why`);
      }
    });
  }
}
