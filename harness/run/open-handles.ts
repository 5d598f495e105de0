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
}

export class OpenHandles {
  readonly #virtualClock: VirtualClock | undefined;
  #opened: Opened[] = [];
  /** A stack holds on to the objects in its frames, the handle among them, so it is kept no longer than the handle. */
  readonly #sites = new WeakMap<Handle, CallSite>();
  #pruneAt = 1000;

  constructor(virtualClock: VirtualClock | undefined) {
    this.#virtualClock = virtualClock;
    const init = (_: number, type: string, __: number, handle: Handle): void => {
      if (!(type in KINDS) || realTime.isSettingTimer) return;
      if (this.#opened.length >= this.#pruneAt) this.prune();
      this.#opened.push({ type, handle: new WeakRef(handle) });
      this.#sites.set(handle, callSite());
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

  prune(): void {
    this.#opened = this.#opened.filter(({ handle }) => isOpen(handle.deref()));
    this.#pruneAt = 1000 + 2 * this.#opened.length;
  }

  /** With those that are unref'd, which leak as well as any. */
  count(): { timers: number; handles: number } {
    this.prune();
    const timers = this.#opened.filter(({ type }) => type === 'Timeout').length;
    return { timers: timers + (this.#virtualClock?.timers.length ?? 0), handles: this.#opened.length - timers };
  }

  /** How many are open from each line. */
  origins(kind: 'timers' | 'handles'): Record<string, number> {
    this.prune();
    const real = this.#opened
      .filter(({ type }) => (type === 'Timeout') === (kind === 'timers'))
      .map(({ type, handle }) => ({ type, site: this.#siteOf(handle) }));
    const sites = [
      ...real,
      ...(kind === 'timers' ? (this.#virtualClock?.timers ?? []) : []).map(({ site }) => ({ type: 'Timeout', site })),
    ];
    const counts: Record<string, number> = {};
    // Finding a line is slow, so that is done once for each stack.
    const texts = new Map<string | undefined, string>();
    for (const { type, site } of sites) {
      const text = texts.get(site.stack) ?? `${KINDS[type]}${origin(site)}`;
      texts.set(site.stack, text);
      counts[text] = (counts[text] ?? 0) + 1;
    }
    return counts;
  }

  #siteOf(handle: WeakRef<Handle>): CallSite {
    return this.#sites.get(handle.deref() ?? {}) ?? {};
  }

  #describeAll(): string[] {
    const real = this.#opened.flatMap(({ type, handle: weak }) => {
      const [handle, site] = [weak.deref(), this.#siteOf(weak)];
      if (!handle?.hasRef?.() || handle._destroyed) return [];
      if (type !== 'Timeout') return [`${KINDS[type]}${detailOf(type, handle)}${origin(site)}`];
      const isOurs = framesOf(site).every(({ file }, index) => index > 2 || isHarnessFile(file));
      return isOurs
        ? []
        : [describeTimer(handle._repeat ? 'setInterval' : 'setTimeout', handle._idleTimeout ?? 0, site)];
    });
    const virtual = (this.#virtualClock?.timers ?? [])
      .filter(({ timer }) => timer.hasRef())
      .map(({ kind, delayMs, site }) => describeTimer(kind, delayMs, site));
    return [...real, ...virtual];
  }
}

/** A closed socket is known only by its collection, or by having no answer to `hasRef`. */
function isOpen(handle: Handle | undefined): boolean {
  return handle !== undefined && handle._destroyed !== true && !(handle.hasRef && handle.hasRef() === undefined);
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
