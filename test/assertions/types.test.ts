import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import t from 'tap';
import { project, ROOT } from '../support/cli.ts';

t.test('a negative with no control is a type error', async (t) => {
  const lines = [
    "await (await since.counted('admit', 1)).without('bills');",
    "await (await since.counted('admit', 1)).counted('bills', 0);",
    "await since.without('bills');",
    "await since.counted('bills', 0);",
    "await since.gauge('leases', 0);",
  ];
  const folder = project(t, {
    'checks.mts': `import type { Window } from 'soak-harness'; declare const since: Window;\n${lines.join('\n')}`,
    'tsconfig.json': JSON.stringify({
      extends: join(ROOT, 'tsconfig.json'),
      compilerOptions: { noEmit: true, rootDir: '/', typeRoots: [join(ROOT, 'node_modules/@types')] },
      include: ['checks.mts'],
    }),
  });
  const { stdout } = spawnSync('env', ['NODE_OPTIONS=', join(ROOT, 'node_modules/.bin/tsc'), '--pretty', 'false'], {
    cwd: folder,
    encoding: 'utf8',
  });
  t.same(stdout.match(/^\S+\(\d+/gm), ['checks.mts(4', 'checks.mts(5', 'checks.mts(6']);
});
