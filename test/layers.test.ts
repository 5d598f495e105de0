import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { ROOT } from './support/cli.ts';

const MAY_IMPORT = {
  input: [],
  logs: ['input'],
  assertions: ['input', 'logs'],
  upstreams: ['input', 'logs'],
  harness: ['input', 'logs', 'assertions', 'upstreams'],
  scenarios: ['soak-harness'],
};

t.test('imports run one way', async (t) => {
  const crossings = globSync(`{${Object.keys(MAY_IMPORT).join(',')}}/**/*.ts`, {
    cwd: ROOT,
    exclude: ['**/node_modules'],
  }).flatMap((file) =>
    [...readFileSync(join(ROOT, file), 'utf8').matchAll(/^(?!\s*\/?\*).*?(?:from |import\()'(\.[^']*|soak-harness)'/gm)]
      .map(([, path]) => ({
        file,
        from: file.split('/')[0],
        to: path.startsWith('.') ? join(dirname(file), path).split('/')[0] : path,
      }))
      .filter(({ from, to }) => from !== to),
  );
  t.ok(crossings.length > 50);
  t.same(
    crossings.filter(({ file, from, to }) => !MAY_IMPORT[from].includes(to) || /\/(gateway|launcher)\//.test(file)),
    [],
  );
});
