// Hands copies of logs to readers. A process reads many, and is replaced once it has crashed or hung.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../basics/input/input-error.ts';
import { IdlePool } from '../pool/idle-pool.ts';
import { GuardPolicy } from '../subject/guard-policy.ts';
import { GuardProxy } from '../subject/proxy.ts';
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
  readonly #pools = new Map<string, IdlePool<FormatProcess>>();
  readonly #proxy: Promise<GuardProxy>;
  #isClosed = false;

  constructor(settings: Omit<ProcessSettings, 'isPrivate'>, deadlineMs: number) {
    this.#settings = settings;
    this.#deadlineMs = deadlineMs;
    this.#proxy = GuardProxy.start(new GuardPolicy(settings.scratch));
  }

  /** A process for the format's encoders, in which no reader runs. */
  start(): Promise<FormatProcess> {
    return this.#poolOf(undefined, false).take();
  }

  async read(reader: string, log: LogFile, isPrivate = false): Promise<Reading> {
    const pool = this.#poolOf(reader, isPrivate);
    // A death may be the late effect of an earlier log, so it counts only in a new process.
    for (let running = await pool.take(); ; running = await pool.take({ isFresh: true })) {
      const { isFresh } = running;
      if (isFresh) await running.ask('describe', []);
      const reading = await this.#readWith(running, reader, log, isPrivate);
      if (reading.death) await pool.discard(running);
      else pool.giveBack(running);
      if (!reading.death || isFresh) return reading;
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const pool of this.#pools.values()) void pool.close();
    void this.#proxy.then((proxy) => proxy.close());
  }

  #poolOf(reader: string | undefined, isPrivate: boolean): IdlePool<FormatProcess> {
    const key = JSON.stringify([reader, isPrivate]);
    const start = async (): Promise<FormatProcess> => {
      const { url } = await this.#proxy;
      // Closing looks like a crash to a read under way, which would try again.
      if (this.#isClosed) throw new InputError('the run was interrupted');
      return new FormatProcess({ ...this.#settings, isPrivate }, url);
    };
    const pool = this.#pools.get(key) ?? new IdlePool(start, (running) => running.kill());
    this.#pools.set(key, pool);
    return pool;
  }

  async #readWith(running: FormatProcess, reader: string, log: LogFile, isPrivate: boolean): Promise<Reading> {
    const { path, bytes } = log;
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
