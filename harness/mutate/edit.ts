// One replacement in one file. It works on bytes, so the rest of the file stays as it is, whatever its encoding.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { InputError } from '../../basics/input/input-error.ts';
import { isInside } from '../../basics/paths.ts';

const LARGEST_BYTES = 32 * 1024 * 1024;

export interface Edit {
  /** From the root, with links resolved. */
  file: string;
  line: number;
  /** The whole file and the new text, each character a byte. */
  source: string;
  replacement: string;
  start: number;
  end: number;
}

const bytesOf = (text: string): string => Buffer.from(text.replaceAll('\r\n', '\n')).toString('latin1');
const textOf = (bytes: string): string => Buffer.from(bytes, 'latin1').toString().replaceAll('\r\n', '\n');

export function locateEdit(root: string, given: { file: string; anchor: string; replacement: string }): Edit {
  const path = realFile(root, given.file);
  const source = readFileSync(path, 'latin1');
  const [anchor, replacement] = [bytesOf(given.anchor), bytesOf(given.replacement)];
  if (anchor === replacement) throw new InputError('it is the same as the anchor', ['replacement']);

  const plain = source.replaceAll('\r\n', '\n');
  const lineAt = (offset: number): number => plain.slice(0, offset).split('\n').length;
  const found: number[] = [];
  for (let at = plain.indexOf(anchor); at !== -1 && found.length < 6; at = plain.indexOf(anchor, at + 1))
    found.push(at);
  const [at] = found;
  if (at === undefined) {
    const bare = (text: string): string => text.replaceAll(/[ \t\r\n]+/g, '');
    const hint = bare(plain).includes(bare(anchor)) ? ', though it is with other white space' : '';
    throw new InputError(`it is not in ${given.file}${hint}`, ['anchor']);
  }
  if (found.length > 1) {
    const lines = found.slice(0, 5).map(lineAt).join(', ') + (found[5] ? ' and more' : '');
    throw new InputError(
      `it is in ${given.file} more than once, at lines ${lines}; add the text around the one that you mean`,
      ['anchor'],
    );
  }

  const start = skip(source, 0, at);
  const isCrlf = source[source.indexOf('\n', start) - 1] === '\r';
  return {
    file: relative(root, path),
    line: lineAt(at),
    source,
    replacement: isCrlf ? replacement.replaceAll('\n', '\r\n') : replacement,
    start,
    end: skip(source, start, anchor.length),
  };
}

/** The offset that is `count` characters on, where CRLF counts as one. */
function skip(source: string, from: number, count: number): number {
  let offset = from;
  for (let left = count; left > 0; left--) offset += source.startsWith('\r\n', offset) ? 2 : 1;
  return offset;
}

function realFile(root: string, file: string): string {
  const refuse = (reason: string): InputError => new InputError(`${file} ${reason}`, ['file']);
  const typed = resolve(root, file.replaceAll('\\', '/'));
  const stats = statSync(typed, { throwIfNoEntry: false });
  if (!isInside(root, stats ? realpathSync(typed) : typed)) throw refuse(`lies outside the root, ${root}`);
  if (!stats?.isFile()) throw refuse(`is no file in the root, ${root}; --root sets it`);
  if (stats.size > LARGEST_BYTES) throw refuse(`is over the limit of ${LARGEST_BYTES / 2 ** 20} MiB`);
  return realpathSync(typed);
}

export function refuseOverlap(edits: readonly Edit[]): void {
  const overlap = (a: Edit, b: Edit): boolean => a !== b && a.file === b.file && a.start < b.end && b.start < a.end;
  if (edits.some((a) => edits.some((b) => overlap(a, b))))
    throw new InputError('two of its anchors overlap; join them into one edit');
}

/** The bytes of each file that the edits change. */
export function applyEdits(edits: readonly Edit[]): Map<string, string> {
  const files = new Map<string, string>();
  for (const { file, source, start, end, replacement } of [...edits].sort((a, b) => b.start - a.start)) {
    const before = files.get(file) ?? source;
    files.set(file, before.slice(0, start) + replacement + before.slice(end));
  }
  return files;
}

export function diffOf(edits: readonly Edit[]): string {
  const patches = [...applyEdits(edits)].map(([file, mutated]) => {
    const [before, after] = [textOf(edits.find((edit) => edit.file === file)?.source ?? ''), textOf(mutated)];
    const options = { context: 2, headerOptions: FILE_HEADERS_ONLY };
    return createTwoFilesPatch(`a/${file}`, `b/${file}`, before, after, undefined, undefined, options);
  });
  return patches.join('').trimEnd();
}
