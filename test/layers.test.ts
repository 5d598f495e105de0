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
    exclude: ['**/node_modules', '**/starter-files.ts'],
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

t.test('no import is circular, not even one of types', async (t) => {
  const files = globSync(`{${Object.keys(MAY_IMPORT).join(',')}}/**/*.ts`, { cwd: ROOT, exclude: ['**/node_modules'] });
  const importsOf = (file: string) =>
    [...readFileSync(join(ROOT, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']*\.ts)'/g)].map(([, path]) =>
      join(dirname(file), path),
    );
  const [done, circles] = [new Set<string>(), [] as string[]];
  const visit = (file: string, way: string[]) => {
    if (way.includes(file)) circles.push([...way.slice(way.indexOf(file)), file].join(' > '));
    else if (!done.has(file) && files.includes(file)) for (const next of importsOf(file)) visit(next, [...way, file]);
    done.add(file);
  };
  for (const file of files) visit(file, []);
  t.same(circles, []);
});
