import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, messageOf } from '../../input/input-error.ts';
import type { RunRecord } from './result.ts';

/** Replaces the file in one step, so that a reader never sees half of it. */
export function writeResultFile(folder: string, record: RunRecord): void {
  const file = join(folder, 'result.json');
  const draft = `${file}.${process.pid}`;
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(draft, `${JSON.stringify(record, undefined, 2)}\n`);
    renameSync(draft, file);
  } catch (error) {
    throw new InputError(`cannot write ${file}: ${messageOf(error)}`);
  }
}
