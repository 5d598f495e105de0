// Loads users' files, TypeScript or not, ESM or CommonJS, with `soak-harness` meaning the harness that is running.
import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { createJiti } from 'jiti';
import { findingOf, FindingError } from '../../assertions/verdict.ts';
import { messageOf } from '../../input/input-error.ts';
import { withText } from '../../logs/call-site.ts';
import { scenarioIn, type Scenario } from './scenario.ts';

const ENTRY = fileURLToPath(new URL(`../index${extname(import.meta.url)}`, import.meta.url));

export interface Loader {
  scenario(): Promise<Scenario>;
  /** A relative path starts from the scenario's file. */
  import(specifier: string | URL): Promise<unknown>;
}

export function loaderFor(file: string): Loader {
  const jiti = createJiti(file, { alias: { 'soak-harness': ENTRY } });
  const ready = import(pathToFileURL(ENTRY).href).then((exports: unknown) => {
    jiti.cache[ENTRY] ??= { exports, loaded: true } as (typeof jiti.cache)[string];
  });
  return {
    import: (specifier) =>
      ready.then(() => jiti.import(specifier instanceof URL ? fileURLToPath(specifier) : specifier)),
    scenario: async () => {
      await ready;
      try {
        // Left to itself, jiti hands plain JavaScript to Node, which would find the project's own copy of the harness.
        const options = { filename: file, async: true, forceTranspile: true };
        return scenarioIn(await jiti.evalModule(readFileSync(file, 'utf8'), options));
      } catch (error) {
        throw loadFailure(error, file);
      }
    },
  };
}

const PARSE_ERROR = /^\w*Error: (?:[A-Z]:\\.*?: )?(.*?)\s*\n\s*(.+):(\d+):\d+\s*$/s;

function loadFailure(error: unknown, file: string): FindingError {
  const [, cause, brokenFile, line] = PARSE_ERROR.exec(messageOf(error)) ?? [];
  const finding = findingOf(error, 'error');
  const at = brokenFile ? [withText({ file: brokenFile, line: Number(line) })] : finding.at;
  const message = (cause ?? finding.message).replace(/\nRequire stack:.*/s, '');
  return new FindingError({ verdict: 'error', message: `it does not load: ${message}`, at: at ?? [{ file, line: 1 }] });
}
