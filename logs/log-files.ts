// A scenario's log and timeline on disk, at a bounded size, and the cycles that led to its first finding.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { startOf } from '../basics/file-start.ts';
import { ACTOR_NAMES } from './events.ts';
import { Secrets } from './secrets.ts';

const LARGEST_BYTES = 4 * 1024 * 1024;
const FLUSH_MS = 250;
const KEPT_CYCLES = 3;
/** Of a cycle with more, this many lines are kept from each end. */
const KEPT_LINES = 500;

const EVENT_FILES = ['timeline.log', 'timeline.log.1', 'first-failure.log'];
const SUBJECT_FILES = ['subject.log', 'subject.log.1'];
const EVENT_LINE = new RegExp(`^ *\\d+\\.\\d ms {2}(?:${ACTOR_NAMES.join('|')}) `);

/**
 * Removes the logs that a run wrote to this folder. Events are known by their form, and a subject's lines by standing
 * beside them. A file that only has the name of one is `foreign`, and stays.
 */
export function removeLogs(folder: string): { removed: string[]; foreign: string[] } {
  const named = readdirSync(folder).filter((name) => [...EVENT_FILES, ...SUBJECT_FILES].includes(name));
  const events = named.filter(
    (name) => EVENT_FILES.includes(name) && EVENT_LINE.test(startOf(join(folder, name)) ?? ''),
  );
  const lines = named.filter((name) => SUBJECT_FILES.includes(name) && startOf(join(folder, name)) !== undefined);
  const removed = events.length > 0 ? [...lines, ...events] : [];
  for (const name of removed) rmSync(join(folder, name));
  return { removed, foreign: named.filter((name) => !removed.includes(name)) };
}

/** When it is full it becomes NAME.1, in place of the one before. */
class RotatingFile {
  readonly #path: string;
  #unwritten = '';
  #bytes = 0;

  constructor(path: string) {
    this.#path = path;
  }

  write(line: string): void {
    this.#unwritten += `${line}\n`;
    if (this.#unwritten.length > LARGEST_BYTES / 64) this.flush();
  }

  flush(): void {
    const bytes = Buffer.from(this.#unwritten);
    this.#unwritten = '';
    if (bytes.length === 0) return;
    if (this.#bytes + bytes.length > LARGEST_BYTES) {
      this.#bytes = 0;
      renameSync(this.#path, `${this.#path}.1`);
    }
    appendFileSync(this.#path, bytes);
    this.#bytes += bytes.length;
  }
}

export class LogFiles {
  /** Why the files are not whole, if they are not. A full disk is no reason to end a long run. */
  problem: unknown;
  readonly #folder: string;
  readonly #timeline: RotatingFile;
  readonly #log: RotatingFile;
  readonly #timer = setInterval(() => this.#flush(), FLUSH_MS).unref();
  #cycles: { head: string[]; tail: string[]; count: number }[] = [];
  #secrets: Secrets | undefined;
  #hasFailure = false;
  #isBarred = false;

  constructor(folder: string) {
    this.#folder = folder;
    this.#timeline = new RotatingFile(join(folder, 'timeline.log'));
    this.#log = new RotatingFile(join(folder, 'subject.log'));
    this.#attempt(() => {
      mkdirSync(folder, { recursive: true });
      const [foreign] = removeLogs(folder).foreign;
      if (foreign) throw new Error(`soak did not write ${join(folder, foreign)}, so it left that folder alone`);
    });
    this.#isBarred = this.problem !== undefined;
  }

  addLogLine(line: string): void {
    this.#attempt(() => this.#log.write(line));
  }

  addEvent(line: string, { startsCycle }: { startsCycle: boolean }): void {
    this.#attempt(() => this.#timeline.write(line));
    // The first event marks the folder as ours, however soon the run is killed.
    if (this.#cycles.length === 0) this.#flush();
    if (startsCycle || this.#cycles.length === 0)
      this.#cycles = [...this.#cycles.slice(1 - KEPT_CYCLES), { head: [], tail: [], count: 0 }];
    const cycle = this.#cycles.at(-1);
    if (cycle && (cycle.count++ < KEPT_LINES ? cycle.head : cycle.tail).push(line) > KEPT_LINES) cycle.tail.shift();
  }

  /** Only the first call counts. */
  keepFailure(): void {
    if (this.#hasFailure) return;
    this.#hasFailure = true;
    const lines = this.#cycles.flatMap(({ head, tail, count }) => {
      const dropped = count - head.length - tail.length;
      return [...head, ...(dropped > 0 ? [`… ${dropped} events left out`] : []), ...tail];
    });
    this.#attempt(() => writeFileSync(join(this.#folder, 'first-failure.log'), `${lines.join('\n')}\n`));
  }

  /** A subject may log a token before its reply shows that to be one. */
  hideAtClose(secret: string): void {
    (this.#secrets ??= new Secrets()).learnValue(secret);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#flush();
    const secrets = this.#secrets;
    for (const path of secrets ? [...EVENT_FILES, ...SUBJECT_FILES].map((name) => join(this.#folder, name)) : [])
      this.#attempt(() => existsSync(path) && writeFileSync(path, secrets?.hide(readFileSync(path, 'utf8')) ?? ''));
  }

  #flush(): void {
    for (const file of [this.#timeline, this.#log]) this.#attempt(() => file.flush());
  }

  #attempt(write: () => void): void {
    try {
      if (!this.#isBarred) write();
    } catch (error) {
      this.problem ??= error;
    }
  }
}
