// A process that runs the user's format module, as the command sees it.
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '../../basics/input/input-error.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import { ProcessHost } from '../process/process-host.ts';
import { guardedEnvironment } from '../subject/environment.ts';
import { proxyVariables } from '../subject/proxy-variables.ts';
import type { Operations } from './format-worker.ts';

const WORKER = fileURLToPath(new URL(`format-worker${extname(import.meta.url)}`, import.meta.url));
const LOAD_MS = 30_000;
const KEPT_OUTPUT = 2000;

type Answer = { value?: unknown; error?: string };

/** The process ended, or was ended at its deadline, before it had answered. */
export class Death extends Error {
  readonly outcome: 'crashed' | 'hung';

  constructor(outcome: Death['outcome'], message: string) {
    super(message);
    this.outcome = outcome;
  }
}

export interface ProcessSettings {
  module: string;
  scratch: string;
  nodeArgs: readonly string[];
  /** Nothing that it prints is read. */
  isPrivate: boolean;
}

export class FormatProcess {
  /** Whether it has been asked nothing yet. */
  isFresh = true;
  readonly #host: ProcessHost;
  #settle: (outcome: Answer | Death) => void = () => {};

  constructor({ module, scratch, nodeArgs, isPrivate }: ProcessSettings, proxyUrl: string) {
    this.#host = new ProcessHost({
      command: [process.execPath, ...nodeArgs, WORKER, module],
      env: { ...guardedEnvironment(scratch), ...proxyVariables(proxyUrl) },
      outputs: ['ignore', isPrivate ? 'ignore' : 'pipe', 'ipc'],
      serialization: 'advanced',
      onMessage: (answer: Answer) => this.#settle(answer),
    });
    void this.#host.exited.then(() => this.#settle(this.#crash()));
  }

  /** One question at a time. */
  async ask<Name extends keyof Operations>(
    name: Name,
    args: Parameters<Operations[Name]>,
    deadlineMs = LOAD_MS,
  ): Promise<Awaited<ReturnType<Operations[Name]>>> {
    this.isFresh = false;
    if (this.#host.death) throw this.#crash();
    this.#host.send([name, ...args]);
    const timer = setTimeout(() => {
      if (this.#host.isDying) return;
      this.kill();
      this.#settle(new Death('hung', `it had not answered after ${formatDuration(deadlineMs)}`));
    }, deadlineMs);
    const outcome = await new Promise<Answer | Death>((resolve) => (this.#settle = resolve));
    clearTimeout(timer);
    if (outcome instanceof Death) throw outcome;
    if (outcome.error !== undefined) throw new InputError(outcome.error);
    return outcome.value as never;
  }

  kill(): void {
    void this.#host.kill();
  }

  #crash(): Death {
    const output = this.#host.lastLines.join('\n').slice(-KEPT_OUTPUT).trim();
    return new Death('crashed', `its process ${this.#host.death}${output && `:\n${output}`}`);
  }
}
