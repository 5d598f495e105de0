#!/usr/bin/env node
import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import module from 'node:module';
import { tmpdir } from 'node:os';
import { inspect } from 'node:util';
import { isOneSlip } from '../../basics/input/nearest.ts';
import type { Command } from './flags.ts';

// Workers load the same modules again and again. Node 22 and later can keep them compiled.
// The cache would make a TMPDIR that is missing, or spin where it cannot.
const compiler = module as { enableCompileCache?: () => { directory?: string } };
const cache = existsSync(tmpdir()) ? compiler.enableCompileCache?.() : undefined;
if (cache?.directory) process.env.NODE_COMPILE_CACHE ??= cache.directory;

// A command's modules are loaded only if it runs.
const COMMANDS = new Map<string, () => Promise<{ default: Command }>>([
  ['run', () => import('./run.ts')],
  ['serve', () => import('./serve.ts')],
  ['record', () => import('./record.ts')],
  ['sweep', () => import('./sweep.ts')],
  ['race', () => import('./race.ts')],
  ['mutate', () => import('./mutate.ts')],
  ['corpus', () => import('./corpus.ts')],
  ['report', () => import('./report.ts')],
  ['init', () => import('./init.ts')],
  ['list', () => import('./list.ts')],
]);

/** Their messages say all that a user needs. Any other error is a bug here, and gets its stack. */
const PLAIN_ERRORS = ['InputError', 'FindingError', 'DeadlineError', 'AbandonedError'];

const interruption = new AbortController();
setMaxListeners(0, interruption.signal);
process.setMaxListeners(0);
let interruptedCode: number | undefined;
const interrupt = (code: number): void => {
  // npm passes a terminal's Ctrl-C on, so one key press can arrive twice. Teardown has a deadline of its own.
  interruptedCode ??= code;
  interruption.abort();
};
process.on('SIGHUP', () => interrupt(129));
process.on('SIGINT', () => interrupt(130));
process.on('SIGTERM', () => interrupt(143));
// A reader that has seen enough, as `head` does, changes neither the run nor its exit code.
process.stdout.on('error', () => {});

function printVersion(): number {
  console.log((module.createRequire(import.meta.url)('soak-harness/package.json') as { version: string }).version);
  return 0;
}

/** A first word that is no command goes to `soak run`, whose refusal knows nothing of commands. */
function commandHint(word: string, refusal: string): string {
  if (!/^(unknown (flag|scenario)|there is no \*\.soak)/.test(refusal)) return '';
  const typed = word.toLowerCase();
  const meant = [...COMMANDS.keys()].find((name) => name === typed || isOneSlip(typed, name));
  return meant ? `did you mean the command "soak ${meant}"?` : '';
}

const typed = process.argv.slice(2);
const words = typed[0] === 'help' ? [...typed.slice(1), '--help'] : typed;
const [first = '', ...rest] = words;
const named = COMMANDS.get(first);
const load = named ?? (() => import('./run.ts'));

async function runHere(): Promise<number> {
  if (first === '--version') return printVersion();
  const [{ runCommand }, { default: command }] = await Promise.all([import('./flags.ts'), load()]);
  const code = await runCommand(command, named ? rest : words, interruption.signal);
  return command.endsBySignal ? code : (interruptedCode ?? code);
}

const enclosed = await import('./enclosed.ts');
try {
  const code = await enclosed.enclose(first, rest, interruption.signal, () => interrupt(2), load);
  process.exitCode = code === undefined ? await runHere() : (interruptedCode ?? code);
} catch (error) {
  const { secrets, warn } = await import('./secrets.ts');
  if (error instanceof Error && PLAIN_ERRORS.includes(error.name))
    secrets
      .hide(`${error.message}\n${commandHint(named ? '' : first, error.message)}`)
      .split('\n')
      .filter(Boolean)
      .forEach(warn);
  else console.error(secrets.hide(inspect(error)));
  process.exitCode = interruptedCode ?? 2;
}
if (enclosed.stoppedBecause) (await import('./secrets.ts')).warn(enclosed.stoppedBecause);
