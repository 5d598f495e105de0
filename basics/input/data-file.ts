// Reads a YAML file, or JSON with comments, and can later name the line of any value in it.
import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { isAlias, isCollection, isMap, isScalar, isSeq, parseDocument, type Document } from 'yaml';
import { InputError, messageOf, type InputPath } from './input-error.ts';
import { spelledAs } from './nearest.ts';
import { DEEPEST, plainValue, startOf, TOO_DEEP, type ValueRules } from './yaml-value.ts';

export const LARGEST_FILE_BYTES = 1024 * 1024;

export interface DataFile {
  value: unknown;
  /** The same error, with the file, line and column of its path. */
  locate(error: InputError): InputError;
}

export async function readDataFile(file: string, isText: ValueRules['isText']): Promise<DataFile> {
  return parseData(file, readText(file), /\.json[c5]?$/i.test(file), isText);
}

/** From the working folder, if it lies inside that. */
export function shownPath(path: string): string {
  const shown = relative('.', path);
  return shown.startsWith('..') || shown === '' ? path : shown;
}

/** Reads the text of an environment variable as a file. */
export function readDataVariable(name: string, isText: ValueRules['isText']): Promise<DataFile> {
  const text = process.env[name] ?? '';
  return parseData(`$${name}`, text, /^\s*(\/[/*]|\{\s*["/])/.test(text), isText);
}

async function parseData(
  file: string,
  typed: string,
  isJson: boolean,
  isText: ValueRules['isText'],
): Promise<DataFile> {
  const original = typed.replaceAll(/\r\n?/g, '\n');
  const at = (offset: number, reason: string): InputError => {
    const before = original.slice(0, offset);
    return new InputError(`${file}:${before.split('\n').length}:${offset - before.lastIndexOf('\n')}: ${reason}`);
  };
  const text = isJson ? await jsonAsYaml(original, at) : original;
  // The parser's own check for repeated keys takes quadratic time.
  const document = parseDocument(text, { uniqueKeys: false, prettyErrors: false });
  const problem = document.errors[0] ?? document.warnings[0];
  const oddSpace = problem ? text.search(/(?<=^|[:-])[ ]*\u00a0/m) : -1;
  if (oddSpace !== -1) throw at(oddSpace, 'this is a no-break space; type a plain one');
  if (problem) throw at(problem.pos[0], EXPLANATIONS[problem.code] ?? problem.message);
  if (document.contents === null) throw new InputError(`${file}: it is empty`);
  return {
    value: plainValue(document.contents, { isText, errorAt: at }),
    locate: ({ path, reason }) => {
      const key = !reason.startsWith('unknown') && path.findLast((step) => typeof step === 'string');
      return at(offsetOf(document, path), [key, reason].filter(Boolean).join(': '));
    },
  };
}

const EXPLANATIONS: Record<string, string> = {
  MULTIPLE_DOCS: 'a second document starts here, and the file takes one',
  RESOURCE_EXHAUSTION: TOO_DEEP,
  BLOCK_AS_IMPLICIT_KEY: 'text that holds ": " needs quotes',
  UNEXPECTED_TOKEN: 'this cannot stand here; text that starts with "{" or "[" needs quotes',
  BAD_ALIAS: 'text that starts with "*" or "&" needs quotes',
};

function readText(file: string): string {
  const bytes = readBytes(file, LARGEST_FILE_BYTES);
  if (!isUtf8(bytes)) throw new InputError(`${file}: it is not UTF-8; save it as UTF-8`);
  return new TextDecoder().decode(bytes);
}

const kept = new Map<string, Buffer>();

/** Later reads of the file get these bytes. It is for a pipe, which can be read only once. */
export function keepBytes(file: string, bytes: Buffer): Buffer {
  kept.set(resolve(file), bytes);
  return bytes;
}

export function readBytes(file: string, largestBytes: number): Buffer {
  const known = kept.get(resolve(file));
  if (known) return known;
  try {
    if (statSync(file).size > largestBytes) throw new Error(`it is over the limit of ${largestBytes / 2 ** 20} MiB`);
    return readFileSync(file);
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    const causes: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };
    throw new InputError(`${file}: ${causes[code] ?? messageOf(error)}`);
  }
}

/** JSON is YAML once its comments are blanked, so one tree serves both. It is checked as JSON first. */
async function jsonAsYaml(text: string, at: ValueRules['errorAt']): Promise<string> {
  const { visit, printParseErrorCode } = await import('jsonc-parser');
  const parts: string[] = [];
  let copiedTo = 0;
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > DEEPEST) throw at(offset, TOO_DEEP);
  };
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: () => depth--,
      onArrayEnd: () => depth--,
      onComment: (offset, length) => {
        parts.push(text.slice(copiedTo, offset), ' '.repeat(length));
        copiedTo = offset + length;
      },
      onError: (code, offset) => {
        const words = printParseErrorCode(code).replaceAll(/\B[A-Z]/g, ' $&');
        throw at(offset, `not JSON: ${words.toLowerCase()}`);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  // YAML has rules for white space that JSON lacks. Offsets stay as they were.
  return [...parts, text.slice(copiedTo)].join('').replaceAll(/[\t\n]/g, ' ');
}

/** The offset of the deepest key or item along `path` that the file has. */
function offsetOf(document: Document, path: InputPath): number {
  let node: unknown = document.contents;
  let offset = startOf(node);
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    if (!isCollection(node)) break;
    const pair =
      isMap(node) && node.items.find(({ key }) => isScalar(key) && spelledAs(String(key.value), [String(step)]));
    node = pair ? pair.value : isSeq(node) ? node.items[Number(step)] : undefined;
    if (pair || node) offset = startOf(pair ? pair.key : node);
  }
  return offset;
}
