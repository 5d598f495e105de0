// A worker in a process group of its own: starts it, watches it at its one job, and ends the whole group afterwards.
import { closeSync, openSync, readSync, fstatSync } from 'node:fs';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import { makeScratch, removeScratch } from '../process/leftovers.ts';
import { ProcessHost } from '../process/process-host.ts';
import type { Door } from '../subject/doors.ts';
import { Enclosure } from '../subject/enclosure.ts';
import { guardedEnvironment } from '../subject/environment.ts';
import { MessageReader } from './message-file.ts';
import { OUTPUT_FILE, type FromWorker, type Job, type ToWorker } from './messages.ts';

const WORKER = fileURLToPath(new URL(`worker${extname(import.meta.url)}`, import.meta.url));
const WATCH_MS = 100;
/** A slow machine gets this long to start Node, whatever the scenario's own timeout. */
const START_MS = 30_000;
const TEARDOWN_GRACE_MS = 3000;

/** Where a worker runs, if not as this process does. */
export interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** How a worker is started, and what interrupts it. */
export interface Launch {
  nodeArgs: readonly string[];
  place?: Place;
  signal: AbortSignal;
}

interface Watching {
  signal: AbortSignal;
  /** It is killed if it shows no sign of life for this long. */
  silenceMs: number;
  /** Returns whether the message counts as a sign of life. */
  onMessage(message: FromWorker): boolean;
}

export interface WorkerExit {
  /** How it ended, in words. */
  how: string;
  wasSilent: boolean;
  /** Set if the network guard ended it. */
  stoppedBecause: string | undefined;
  /** The end of what it printed. */
  output: string;
}

export class WorkerProcess {
  readonly #scratch = makeScratch();
  readonly #output = openSync(join(this.#scratch, OUTPUT_FILE), 'a+');
  readonly #posted = new MessageReader(this.#scratch, (message) => this.#hear(message));
  readonly #enclosure: Enclosure;
  readonly #host: ProcessHost;
  #stoppedBecause: string | undefined;
  #hear = (_message: FromWorker): void => {};

  constructor({ nodeArgs, place }: Omit<Launch, 'signal'>) {
    const enclosure = (this.#enclosure = new Enclosure(this.#scratch, place?.env ?? process.env, nodeArgs));
    this.#host = new ProcessHost({
      command: enclosure.commandFor([process.execPath, ...nodeArgs, WORKER]),
      cwd: place?.cwd,
      env: {
        NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
        ...enclosure.environmentWith(guardedEnvironment(this.#scratch, place?.env)),
        SOAK_WORKER: '1',
      },
      outputs: [this.#output, this.#output, 'ipc'],
      ifKilled: 'end-later',
      onMessage: (message: FromWorker, door) => {
        if (message.type === 'door') return enclosure.keepDoor(door as Door | undefined);
        this.#posted.drain();
        // The worker's detached children lead groups of their own, and it may die before it can end them.
        if (message.type === 'child') this.#host[message.isRunning ? 'adoptGroup' : 'releaseGroup'](message.pid);
        else this.#hear(message);
      },
    });
    enclosure.watch(this.#host.pid, (message) => {
      this.#stoppedBecause = message;
      void this.#host.kill();
    });
  }

  get isAlive(): boolean {
    return this.#host.death === undefined && !this.#host.isDying;
  }

  /** Has it load what every scenario needs, and none of the user's code. */
  prepare(): void {
    this.#send({ type: 'prepare' });
  }

  async run(job: Job, watching: Watching): Promise<WorkerExit> {
    const { signal, silenceMs } = watching;
    const kill = (): void => void this.#host.kill();
    // Counted in looks rather than by the clock, so that a suspended machine does not look like a hung worker.
    let looksLeft = START_MS / WATCH_MS;
    let graceLeft = TEARDOWN_GRACE_MS / WATCH_MS;
    this.#hear = (message) => {
      if (watching.onMessage(message)) looksLeft = Math.ceil(silenceMs / WATCH_MS) + 1;
    };
    const watch = setInterval(() => {
      this.#posted.drain();
      if (--looksLeft < 0 || (signal.aborted && --graceLeft < 0)) kill();
    }, WATCH_MS);
    const stop = (): void => (job.kind === 'run' ? this.#send({ type: 'stop' }) : kill());
    signal.addEventListener('abort', stop);
    this.#send({ type: 'job', job });

    try {
      const death = await this.#host.exited;
      const wasSilent = looksLeft < 0;
      const how = wasSilent ? `did not respond for ${formatDuration(silenceMs)}` : death;
      return { how, wasSilent, stoppedBecause: this.#stoppedBecause, output: tailOf(this.#output) };
    } finally {
      clearInterval(watch);
      signal.removeEventListener('abort', stop);
      this.#clearAway();
    }
  }

  /** Ends one that got no job. */
  async dismiss(): Promise<void> {
    await this.#host.kill();
    this.#clearAway();
  }

  #send(message: ToWorker): void {
    this.#host.send(message);
  }

  #clearAway(): void {
    this.#enclosure.close();
    this.#posted.close();
    closeSync(this.#output);
    removeScratch(this.#scratch);
  }
}

function tailOf(fd: number): string {
  const buffer = Buffer.alloc(3000);
  const length = readSync(fd, buffer, 0, buffer.length, Math.max(0, fstatSync(fd).size - buffer.length));
  const text = buffer.toString('utf8', 0, length);
  // The end of a credential whose start was cut off could not be recognised.
  return (length < buffer.length ? text : text.replace(/^.*\n(?=\s*\S)/, '')).trim();
}
