// Finds the user's line behind a check or an error.
import { readFileSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { shorten } from './text.ts';

/** Cheap to take: the stack is only formatted if something fails. */
export interface CallSite {
  readonly stack?: string;
}

export interface SourceLine {
  file: string;
  line: number;
  text?: string;
}

const OWN_FOLDERS = ['harness', 'assertions', 'upstreams', 'logs', 'basics'].map((name) =>
  fileURLToPath(new URL(`../${name}/`, import.meta.url)),
);
const PACKAGE_ROOT = fileURLToPath(new URL('..', import.meta.url));
const FRAME = /^\s+at (?:async )?(?:[^(]*\()?((?:file:\/\/|\/|[A-Z]:\\).*?):(\d+):\d+\)?$/;

export function callSite(): CallSite {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 30;
  const site = new Error();
  Error.stackTraceLimit = limit;
  return site;
}

/** The frames that lie in files, innermost first. */
export function framesOf({ stack = '' }: CallSite): SourceLine[] {
  return stack.split('\n').flatMap((frame) => {
    const [, file, line] = FRAME.exec(frame) ?? [];
    return file ? [{ file: file.startsWith('file:') ? fileURLToPath(file) : file, line: Number(line) }] : [];
  });
}

export function isHarnessFile(file: string): boolean {
  return OWN_FOLDERS.some((folder) => file.startsWith(folder));
}

/** The bundled scenarios count as the user's, though they are installed under node_modules. */
function isUserFile(file: string): boolean {
  return !isHarnessFile(file) && !file.replace(PACKAGE_ROOT, sep).includes(`${sep}node_modules${sep}`);
}

/** The innermost line in each of the first three files of the user's: a helper, then the scenario that called it. */
export function userLines(site: CallSite): SourceLine[] {
  const frames = framesOf(site).filter(({ file }) => isUserFile(file));
  return frames
    .filter((frame) => frame === frames.find(({ file }) => file === frame.file))
    .slice(0, 3)
    .map(withText);
}

/** For example `, from src/app.ts:12`. */
export function describeOrigin(site: CallSite): string {
  const frames = framesOf(site).filter(({ file }) => !isHarnessFile(file));
  const line = frames.find(({ file }) => isUserFile(file)) ?? frames[0];
  return line ? `, from ${relative(process.cwd(), line.file)}:${line.line}` : '';
}

export function withText({ file, line }: SourceLine): SourceLine {
  try {
    const text = readFileSync(file, 'utf8').split('\n')[line - 1]?.trim();
    return { file, line, text: text && shorten(text, 200) };
  } catch {
    return { file, line };
  }
}
