// Sweeps a small service that a test has written.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { project, ROOT, soak } from './cli.ts';

/** What each such service starts with. `relay` is a correct proxy, and `serve` aborts its signal when the client leaves. */
const KIT = `
import http from 'node:http';
import { pipeline } from 'node:stream/promises';
const { PORT, UPSTREAM } = process.env;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
async function call(url, signal, init) {
  const answer = await fetch(url, { signal, ...init });
  if (answer.ok) return answer;
  await answer.body?.cancel();
  throw new Error('status ' + answer.status);
}
const relay = async (response, signal, url = UPSTREAM) => pipeline((await call(url, signal)).body, response);
const serve = (handler) => http.createServer(async (request, response) => {
  const left = new AbortController();
  response.on('close', () => left.abort());
  try {
    await handler(request, response, left.signal);
  } catch {
    if (response.headersSent) response.destroy();
    else response.writeHead(502).end();
  }
}).listen(PORT, '127.0.0.1');
`;

export const NODE = JSON.stringify(process.execPath);

export function serviceFiles(code: string, service = '', files = {}) {
  return { 'app.mjs': KIT + code, 'service.yaml': `command: [${NODE}, app.mjs]\n${service}`, ...files };
}

/** A flag may be given only once. */
export const orElse = (args: string[], flag: string, value: string) =>
  args.includes(flag) ? args : [flag, value, ...args];

/** `broke` is what any case broke, and `verdicts` what any result got. */
export async function sweepOf(t, files, args: string[] = [], env = {}) {
  const folder = project(t, files);
  const outcome = await soak(folder, ['sweep', '--service', 'service.yaml', ...orElse(args, '--grace', '500ms')], env);
  t.comment(outcome.stderr);
  const results = outcome.record?.results ?? [];
  const distinct = (words: string[]) => [...new Set(words)].sort();
  return {
    ...outcome,
    folder,
    broke: distinct(results.flatMap(({ broke }) => broke)),
    verdicts: distinct(results.map(({ verdict }) => verdict)),
    notes: results.flatMap(({ notes }) => notes).join('\n'),
  };
}

export const only = (...globs: string[]) => globs.flatMap((glob) => ['--case', glob]);

/** The files of the example in docs/services.md. */
export function documentedService(): Record<string, string> {
  const page = readFileSync(join(ROOT, 'docs/services.md'), 'utf8');
  const files = [...page.matchAll(/```\w+\n(?:\/\/|#) (\S+)\n(.*?)```/gs)];
  return Object.fromEntries(files.map(([, name, text]) => [name, text.replace('[node,', `[${NODE},`)]));
}

export function mendedProxy(): string {
  return /```js\n(\/\/ my-proxy.mjs, fixed.*?)```/s.exec(readFileSync(join(ROOT, 'docs/sweeps.md'), 'utf8'))[1];
}
