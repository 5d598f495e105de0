// Hands copies of logs to readers. A process reads many, and is replaced once it has crashed or hung.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Death, FormatProcess, type ProcessSettings } from './format-process.ts';
import type { Digest } from './format-worker.ts';

export interface LogFile {
  /** Under the reader's folder. */
  path: string;
  bytes: Buffer;
}

export interface Reading {
  /** Absent unless the reader accepted the log. */
  events?: Digest[];
  death?: Death['outcome'];
  error?: string;
  file: 'same' | 'changed' | 'shortened';
}

export class Readers {
  readonly #settings: Omit<ProcessSettings, 'isPrivate'>;
  readonly #deadlineMs: number;
  readonly #all = new Set<FormatProcess>();
  readonly #idle = new Map<string, FormatProcess[]>();

  constructor(settings: Omit<ProcessSettings, 'isPrivate'>, deadlineMs: number) {
    this.#settings = settings;
    this.#deadlineMs = deadlineMs;
  }

  start(isPrivate = false): FormatProcess {
    const started = new FormatProcess({ ...this.#settings, isPrivate });
    this.#all.add(started);
    return started;
  }

  async read(reader: string, log: LogFile, isPrivate = false): Promise<Reading> {
    const key = JSON.stringify([reader, isPrivate]);
    const idle = this.#idle.get(key) ?? [];
    this.#idle.set(key, idle);
    // A death may be the late effect of an earlier log, so it counts only in a new process.
    for (let used = idle.pop(); ; used = undefined) {
      const running = used ?? this.start(isPrivate);
      if (!used) await running.ask('describe', []);
      const reading = await this.#readWith(running, reader, log, isPrivate);
      if (!reading.death) idle.push(running);
      else this.#all.delete(running);
      if (!reading.death || !used) return reading;
    }
  }

  close(): void {
    for (const each of this.#all) each.kill();
  }

  async #readWith(
    running: FormatProcess,
    reader: string,
    { path, bytes }: LogFile,
    isPrivate: boolean,
  ): Promise<Reading> {
    const folder = mkdtempSync(join(this.#settings.scratch, 'copy-'));
    const file = join(folder, path);
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, bytes);
      const answer: Omit<Reading, 'file'> = await running
        .ask('read', [reader, file, folder, isPrivate], this.#deadlineMs)
        .catch((error: unknown) => {
          if (!(error instanceof Death)) throw error;
          return { death: error.outcome, error: error.message };
        });
      const after = statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : Buffer.alloc(0);
      return {
        ...answer,
        error: answer.error?.replaceAll(`${folder}/`, ''),
        file: after.equals(bytes) ? 'same' : after.length >= bytes.length ? 'changed' : 'shortened',
      };
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}
