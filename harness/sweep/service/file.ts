// Reads a service file, as a script file is read.
import { dirname, resolve } from 'node:path';
import { readDataFile, shownPath } from '../../../basics/input/data-file.ts';
import { InputError, type InputPath } from '../../../basics/input/input-error.ts';
import { validate, withoutEditorKeys } from '../../../basics/input/validate.ts';
import { isText as isTextOfScript } from '../../../upstreams/start.ts';
import { serviceSchema, type Description } from './schema.ts';
import { resolveService } from './service.ts';

const TEXT_PLACES =
  /^(command\/\d+|store(\/\d+)?\/schema\/\d+|ignore(\/\d+)?|secrets(\/.+)?|(env|files)\/.+|known\/\d+\/why|(request|counters|(setup|race\/(requests|then))(\/\d+)?)\/(headers\/.+|body))$/;
const INLINE_SCRIPT = /^(?:upstream|upstreams\/[^/]+)\/script\/(.+)$/;

/** It is resolved once as it is, so that a mistake gets its line. */
export async function readServiceFile(file: string): Promise<{ description: Description; folder: string }> {
  const path = resolve(file);
  const folder = dirname(path);
  const data = await readDataFile(shownPath(path), isText);
  try {
    const description = validate(serviceSchema, withoutEditorKeys(data.value));
    await resolveService(description, folder);
    return { description, folder };
  } catch (error) {
    throw error instanceof InputError ? data.locate(error) : error;
  }
}

function isText(path: InputPath): boolean {
  const place = path.join('/').toLowerCase();
  const [, inScript] = INLINE_SCRIPT.exec(place) ?? [];
  return inScript === undefined ? TEXT_PLACES.test(place) : isTextOfScript([inScript]);
}
