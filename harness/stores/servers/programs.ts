// Finds and starts a store's server among the machine's own programs.
import { accessSync, constants, mkdtempSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { InputError } from '../../../basics/input/input-error.ts';
import type { Waiter } from '../../../basics/time/waiter.ts';
import { freePort } from '../../process/free-port.ts';
import { makeScratch } from '../../process/leftovers.ts';
import { ProcessHost, type HostSettings } from '../../process/process-host.ts';

export const SERVER_START_MS = 60_000;
const ATTEMPTS = 3;

/** The first of these programs that is on the PATH, or in one of the other folders. */
export function findProgram(names: string[], otherFolders: string[] = []): string | undefined {
  return findPrograms(names, otherFolders)[0];
}

export function findPrograms(names: string[], otherFolders: string[]): string[] {
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), ...otherFolders];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).filter(isExecutable);
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** A scenario's process has a folder and children that the command clears away, however that process ends. */
export function serverFolder(): string {
  const { SOAK_SCRATCH: scratch } = process.env;
  return scratch ? mkdtempSync(join(scratch, 'store-')) : makeScratch();
}

export type Launch = Pick<HostSettings, 'command' | 'cwd' | 'user' | 'onLine'> & {
  descriptors?: number[];
  env?: Record<string, string>;
};

/** It gets none of the user's variables, which may name a real server or its folder. */
export function launchProgram({ descriptors = [], env, ...launch }: Launch): ProcessHost {
  const { PATH, LD_LIBRARY_PATH, SOAK_SCRATCH } = process.env;
  return new ProcessHost({
    ...launch,
    env: { PATH, LD_LIBRARY_PATH, LC_ALL: 'C', TZ: 'UTC', ...env },
    outputs: ['pipe', 'pipe', ...descriptors],
    ifKilled: SOAK_SCRATCH ? 'leave' : 'end-now',
  });
}

export async function runProgram(
  what: string,
  program: ProcessHost,
  waiter: Waiter,
  deadlineMs: number,
): Promise<void> {
  await waiter.until(`${what} to end`, () => program.death, { deadlineMs }).finally(() => program.kill());
  if (program.exitCode !== 0) throw failureOf(what, program);
}

/** Its own word that it is ready shows that the port is its own, and not that of a server which we did not start. */
export async function startServer(
  what: string,
  launchAt: (port: number) => Launch,
  waiter: Waiter,
): Promise<{ program: ProcessHost; port: number }> {
  for (let attempt = 1; ; attempt++) {
    const port = await freePort();
    let isReady = false;
    const onLine = (line: string): unknown => (isReady ||= /ready to accept connections/i.test(line));
    const program = launchProgram({ ...launchAt(port), onLine });
    await waiter
      .until(`${what} to start`, () => isReady || program.death, { deadlineMs: SERVER_START_MS })
      .catch((error: unknown) => program.kill().then(() => Promise.reject(error)));
    if (program.death === undefined) return { program, port };
    if (attempt === ATTEMPTS || !/already in use/i.test(program.lastLines.join())) throw failureOf(what, program);
  }
}

function failureOf(what: string, { death, lastLines }: ProcessHost): InputError {
  return new InputError(
    [`${what} ${death}${lastLines.length > 0 ? ', after printing:' : ''}`, ...lastLines].join('\n'),
  );
}
