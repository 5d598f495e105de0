// Names what would keep a real process alive after teardown, and the line that opened it.
import { createHook } from 'node:async_hooks';
import { relative } from 'node:path';
import { formatDuration } from '../../input/duration.ts';
import { callSite, framesOf, isHarnessFile, userLines, type CallSite } from '../../logs/call-site.ts';
import { realTime } from '../../logs/real-time.ts';
import type { VirtualClock } from './virtual-clock.ts';

const KINDS: Record<string, string> = {
  Timeout: 'a timer',
  TCPWRAP: 'a socket',
  TCPSERVERWRAP: 'a server',
  PIPESERVERWRAP: 'a server',
  UDPWRAP: 'a UDP socket',
  PROCESSWRAP: 'a child process',
  FSEVENTWRAP: 'a file watcher',
  STATWATCHER: 'a file watcher',
  WORKER: 'a worker thread',
};
/** Sockets take a few turns to close after their owner has been told to. */
const GRACE_MS = 100;

/** The parts of Node's internal handles that are read. */
interface Handle {
  hasRef?(): boolean | undefined;
  getsockname?(address: object): void;
  getpeername?(address: object): void;
  pid?: number;
  _destroyed?: boolean;
  _idleTimeout?: number;
  _repeat?: unknown;
}

interface Opened {
  type: string;
  handle: WeakRef<Handle>;
  site: CallSite;
}

export class OpenHandles {
  readonly #virtualClock: VirtualClock | undefined;
  #opened: Opened[] = [];
  #pruneAt = 1000;

  constructor(virtualClock: VirtualClock | undefined) {
    this.#virtualClock = virtualClock;
    const init = (_: number, type: string, __: number, handle: Handle): void => {
      if (!(type in KINDS) || realTime.isSettingTimer) return;
      if (this.#opened.length >= this.#pruneAt) this.#prune();
      this.#opened.push({ type, handle: new WeakRef(handle), site: callSite() });
    };
    // A Node that knows `trackPromises` then leaves promises at full speed.
    const callbacks = { init, trackPromises: false };
    createHook(callbacks).enable();
  }

  async list(): Promise<string[]> {
    const giveUpAt = realTime.now() + GRACE_MS;
    while (this.#describeAll().length > 0 && realTime.now() < giveUpAt) await realTime.sleep(5);
    const all = this.#describeAll();
    return [...new Set(all)].slice(0, 20).map((text) => {
      const times = all.filter((other) => other === text).length;
      return `left open: ${text}${times > 1 ? `, ${times} times` : ''}`;
    });
  }

  #prune(): void {
    this.#opened = this.#opened.filter(({ handle }) => handle.deref()?._destroyed !== true && handle.deref());
    this.#pruneAt = 1000 + 2 * this.#opened.length;
  }

  #describeAll(): string[] {
    const real = this.#opened.flatMap(({ type, handle: weak, site }) => {
      const handle = weak.deref();
      if (!handle?.hasRef?.() || handle._destroyed) return [];
      if (type !== 'Timeout') return [`${KINDS[type]}${detailOf(type, handle)}${origin(site)}`];
      const isOurs = framesOf(site).every(({ file }, index) => index > 2 || isHarnessFile(file));
      return isOurs
        ? []
        : [describeTimer(handle._repeat ? 'setInterval' : 'setTimeout', handle._idleTimeout ?? 0, site)];
    });
    const virtual = (this.#virtualClock?.pendingTimers ?? []).map(({ kind, delayMs, site }) =>
      describeTimer(kind, delayMs, site),
    );
    return [...real, ...virtual];
  }
}

function describeTimer(kind: string, delayMs: number, site: CallSite): string {
  return `a ${kind} of ${formatDuration(delayMs)}${origin(site)}`;
}

function detailOf(type: string, handle: Handle): string {
  const address: { port?: number } = {};
  if (type === 'PROCESSWRAP') return ` (pid ${handle.pid})`;
  if (type === 'TCPWRAP') handle.getpeername?.(address);
  else handle.getsockname?.(address);
  return address.port === undefined ? '' : ` ${type === 'TCPWRAP' ? 'to' : 'on'} port ${address.port}`;
}

function origin(site: CallSite): string {
  const line = userLines(site)[0] ?? framesOf(site).find(({ file }) => !isHarnessFile(file));
  return line ? `, from ${relative(process.cwd(), line.file)}:${line.line}` : '';
}
