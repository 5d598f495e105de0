// Starts, talks to and ends a child. Each leads a process group of its own, so that what it starts ends with it.
import { spawn, type ChildProcess, type Serializable } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { LineSplitter } from '../../basics/line-splitter.ts';
import { plainLine, shorten } from '../../basics/text.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { endGroup, killFamilyOf, tieGroup, untieGroup, type IfKilled } from './leftovers.ts';

const KEPT_LINES = 30;
/** How long its pipes are read after its exit, since a descendant may keep them open. */
const LAST_WORDS_MS = { groupLivesOn: 100, groupEnded: 1000 };

export interface HostSettings {
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
  user?: { uid: number; gid: number };
  /** Its descriptors from 1 on. Each pipe is read by lines. */
  outputs: ('pipe' | 'ignore' | 'ipc' | number)[];
  serialization?: 'json' | 'advanced';
  /** Its group lives on after its own exit, until `kill()`, as that of a launcher must. */
  groupLivesOn?: boolean;
  ifKilled?: IfKilled;
  onLine?(line: string, fd: number): void;
  onMessage?(message: unknown, handle: unknown): void;
}

export class ProcessHost {
  /** It is 0 if it could not be run. */
  readonly pid: number;
  /** How it ended, in words, once it has. */
  death: string | undefined;
  /** Resolves to `death`, once its last words have been read. */
  readonly exited: Promise<string>;
  /** Of its standard output and error. */
  lastLines: string[] = [];
  readonly #settings: HostSettings;
  readonly #process: ChildProcess;
  readonly #pipes: { stream: Readable; lines: LineSplitter }[] = [];
  readonly #groups = new Set<number>();

  constructor(settings: HostSettings) {
    const { command, env, cwd, user, outputs, serialization } = settings;
    const [program = '', ...args] = command;
    this.#settings = settings;
    this.#process = spawn(program, args, {
      ...user,
      cwd,
      env,
      stdio: ['ignore', ...outputs],
      serialization,
      detached: true,
    });
    this.pid = this.#process.pid ?? 0;
    this.exited = this.#awaitEnd().then((death) => (this.death = death));
    if (!this.pid) return;
    this.adoptGroup(this.pid);
    this.#process.on('message', (message, handle) => settings.onMessage?.(message, handle));
    this.#process.stdio.forEach((stream, fd) => stream && this.#read(stream as Readable, fd));
  }

  get exitCode(): number | null {
    return this.#process.exitCode;
  }

  /** It has exited, and its last output is still being read. */
  get isDying(): boolean {
    return this.death === undefined && this.#hasExited;
  }

  get #hasExited(): boolean {
    return (this.exitCode ?? this.#process.signalCode) !== null;
  }

  /** A message to a child that has gone is dropped: `exited` tells of that. */
  send(message: Serializable): void {
    if (this.#process.connected) this.#process.send(message, () => {});
  }

  signal(name: NodeJS.Signals): void {
    this.#process.kill(name);
  }

  /** Hands over a last line that has no line end. */
  flushOutput(): void {
    for (const { lines } of this.#pipes) lines.flush();
  }

  forgetOutput(): void {
    this.lastLines = [];
  }

  /** The group that this descendant leads, if any, is ended with the child's own. */
  adoptGroup(pid: number): void {
    this.#groups.add(pid);
    tieGroup(pid, this.#settings.ifKilled ?? 'end-now');
  }

  releaseGroup(pid: number): void {
    if (this.#groups.delete(pid)) untieGroup(pid);
  }

  async kill(): Promise<void> {
    if (!this.#hasExited) killFamilyOf(this.pid);
    this.#endGroups();
    await this.exited;
    this.#release();
  }

  #read(stream: Readable, fd: number): void {
    const lines = new LineSplitter((line) => {
      if (fd <= 2 && this.lastLines.push(shorten(plainLine(line), 300)) > KEPT_LINES) this.lastLines.shift();
      this.#settings.onLine?.(line, fd);
    });
    stream.on('data', (chunk: Buffer) => lines.write(chunk)).on('end', () => lines.flush());
    this.#pipes.push({ stream, lines });
  }

  async #awaitEnd(): Promise<string> {
    const { command, groupLivesOn } = this.#settings;
    const closed = new Promise((resolve) => this.#process.once('close', resolve));
    try {
      await once(this.#process, 'exit');
    } catch (error) {
      return `could not be run: ${explainSpawn(error as NodeJS.ErrnoException, command[0] ?? '')}`;
    }
    if (!groupLivesOn) this.#endGroups();
    await new Promise<void>((resolve) => {
      // Only pipes are given up on. Messages are read to the last, since their channel closes with the child.
      const limitMs = LAST_WORDS_MS[groupLivesOn ? 'groupLivesOn' : 'groupEnded'];
      // If this process was busy, the timer comes before what waits in the pipes.
      const giveUp = (): void => resolve(realTime.nextTurn());
      const timer = this.#pipes.length > 0 ? realTime.setTimeout(giveUp, limitMs) : undefined;
      void closed.then(() => resolve(realTime.clear(timer)));
    });
    if (!groupLivesOn) this.#release();
    const { signalCode } = this.#process;
    return signalCode ? `was killed by ${signalCode}` : `exited with code ${this.exitCode}`;
  }

  #endGroups(): void {
    for (const pid of this.#groups) endGroup(pid);
    this.#groups.clear();
  }

  #release(): void {
    // Its last messages may have told of more groups.
    this.#endGroups();
    this.flushOutput();
    for (const { stream } of this.#pipes) stream.destroy();
  }
}

/** No shell reads the command, which is what most of these mistakes expect. */
function explainSpawn({ code, message }: NodeJS.ErrnoException, program: string): string {
  if (code === 'EACCES') return `${message}; make it executable, or put the program that runs it first`;
  if (code !== 'ENOENT') return message;
  const missing = `there is no ${program}`;
  if (/^\w+=/.test(program)) return `${missing}; to set a variable, put env before it`;
  if (program.includes(' ')) return `${missing}; give the program and each argument as a word of its own`;
  if (/\.([cm]?[jt]s|py|rb|sh)$/.test(program))
    return `${missing}; check its path, and put the program that runs it first`;
  return `${missing}; install it, or give its path`;
}
