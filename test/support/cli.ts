// Runs the real command, in a project of its own outside the checkout.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Waiter } from '../../basics/time/waiter.ts';

export const ROOT = resolve(import.meta.dirname, '../..');
const MAIN = join(ROOT, 'harness/cli/main.ts');

export const patience = new Waiter(30_000);

export function project(t, files: Record<string, string | Buffer> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'soak-project-')));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** The text of a scenario file whose body starts on line 3. */
export function scenarioFile(id: string, body: string, options = '{}', imports = '') {
  return `import { scenario } from 'soak-harness'; ${imports}\nexport default scenario('${id}', ${options}, async (run) => {\n${body}\n});\n`;
}

export function startSoak(cwd: string, args: string[], env = {}) {
  // tap puts its loaders into the environment of every child. Going through env(1) takes them out again.
  const variables = Object.entries({ NODE_OPTIONS: '', npm_lifecycle_event: '', ...env }).map((pair) => pair.join('='));
  const child = spawn('env', [...variables, process.execPath, MAIN, ...args], { cwd, timeout: 600_000 });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const finished = once(child, 'close').then(([code]) => {
    const file = join(cwd, args.includes('--out') ? args[args.indexOf('--out') + 1] : '.soak', 'result.json');
    const record = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
    return {
      code,
      ...output,
      record,
      byId: Object.fromEntries(record?.results.map((result) => [result.id, result]) ?? []),
    };
  });
  return { child, output, finished };
}

export function soak(cwd: string, args: string[], env = {}) {
  return startSoak(cwd, args, env).finished;
}

export function isAlive(pid: number) {
  try {
    // A killed process that no one has waited for yet still has an id.
    return process.kill(pid, 0) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
