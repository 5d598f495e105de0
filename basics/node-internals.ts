// All that the harness knows of Node beyond its documentation. test/basics/node-internals.test.ts has a test for each,
// which fails if a release moves it.
import { ChildProcess } from 'node:child_process';
import type { Http2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { replace, watchCalls } from './patch.ts';
import { realTime } from './time/real-time.ts';

type Callback = (...args: unknown[]) => unknown;

interface TimerFields {
  _onTimeout: Callback | null | undefined;
  _timerArgs: unknown[] | undefined;
  _idleTimeout: number;
  _repeat: number | null;
  _destroyed: boolean;
}

export interface TimerOrigin {
  api: 'callback' | 'promise' | 'signal';
  by: 'program' | 'fetch' | 'core';
  /** The frames outside Node's timer functions, innermost first. */
  callers: string[];
}

const TIMER_FRAME = /node:(internal\/)?(timers|abort_controller|util)\b|\(<anonymous>\)$/;

const probe = realTime.setTimeout(() => {}, 1);
realTime.clear(probe);
const timerPrototype = Object.getPrototypeOf(probe) as NodeJS.Timeout;
const refresh = Reflect.get(timerPrototype, 'refresh');

const fieldsOf = (timer: NodeJS.Timeout): TimerFields => timer as unknown as TimerFields;

export const nodeTimer = {
  /** One that fired, was cleared and was then refreshed is scheduled, but has nothing to call. */
  isPending: (timer: NodeJS.Timeout): boolean => !fieldsOf(timer)._destroyed && Boolean(fieldsOf(timer)._onTimeout),
  delayOf: (timer: NodeJS.Timeout): number => Math.trunc(fieldsOf(timer)._idleTimeout),
  repeats: (timer: NodeJS.Timeout): boolean => Boolean(fieldsOf(timer)._repeat),
  argumentsOf: (timer: NodeJS.Timeout): unknown[] => fieldsOf(timer)._timerArgs ?? [],

  /** Reads a stack that was taken as a timer was made. */
  originOf(stack: string): TimerOrigin {
    const all = stack.split('\n');
    const frames = all.slice(all.findIndex((frame) => frame.includes('node:internal/timers')));
    const callers = frames.filter((frame) => !TIMER_FRAME.test(frame));
    const [caller = ''] = callers;
    const inner = frames.slice(0, caller ? frames.indexOf(caller) : undefined).join();
    const isCore = /[ (]node:(?!internal\/process\/|events)/.test(caller);
    return {
      api: inner.includes('abort_controller') ? 'signal' : inner.includes('timers/promises') ? 'promise' : 'callback',
      by: caller.includes('node:internal/deps/') ? 'fetch' : isCore ? 'core' : 'program',
      callers,
    };
  },

  /** Returns the callback that it had. */
  replaceCallback(timer: NodeJS.Timeout, callback: Callback): Callback {
    const original = fieldsOf(timer)._onTimeout as Callback;
    fieldsOf(timer)._onTimeout = callback;
    return original;
  },

  /** Makes it fire in `ms`, and leaves the delay that a refresh or a repeat goes by. */
  fireIn(timer: NodeJS.Timeout, ms: number): void {
    const fields = fieldsOf(timer);
    const { _idleTimeout: delay } = fields;
    fields._idleTimeout = Math.max(1, Math.ceil(ms));
    refresh.call(timer);
    fields._idleTimeout = delay;
  },

  /** Leaves it as one that has fired: unlike a cleared one, it can be refreshed. */
  markFired(timer: NodeJS.Timeout): void {
    const { _onTimeout, _timerArgs, _idleTimeout } = fieldsOf(timer);
    realTime.clear(timer);
    Object.assign(timer, { _onTimeout, _timerArgs, _idleTimeout });
  },

  /** Returns the function that undoes it. */
  onRefresh: (listener: (timer: NodeJS.Timeout) => void): (() => void) =>
    watchCalls(timerPrototype, 'refresh', listener),
};

/** What an async hook is given for a socket, a server, a watcher, a thread or a child. */
export interface NodeHandle {
  hasRef?(): boolean | undefined;
  getsockname?(address: object): void;
  getpeername?(address: object): void;
  pid?: number;
}

export const nodeHandle = {
  /** By the type that an async hook is told. */
  kinds: {
    TCPWRAP: 'socket',
    TCPSERVERWRAP: 'server',
    PIPESERVERWRAP: 'server',
    UDPWRAP: 'UDP socket',
    PROCESSWRAP: 'child process',
    FSEVENTWRAP: 'file watcher',
    STATWATCHER: 'file watcher',
    WORKER: 'worker thread',
  } as Record<string, string | undefined>,

  /** An HTTP agent announces a kept socket anew for each request, in a wrapper. */
  isReuse: (resource: object): boolean => 'handle' in resource && !('hasRef' in resource),

  /** A closed one is known only by having no answer to `hasRef`. */
  isOpen: (handle: NodeHandle): boolean => !handle.hasRef || handle.hasRef() !== undefined,

  portOf(handle: NodeHandle, side: 'local' | 'remote'): number | undefined {
    const address: { port?: number } = {};
    handle[side === 'local' ? 'getsockname' : 'getpeername']?.(address);
    return address.port;
  },
};

export const nodeLoop = {
  /** Whether an immediate, a file operation, a connection or a look-up is under way. */
  hasPendingWork: (): boolean =>
    process
      .getActiveResourcesInfo()
      .some((name) => /^(Immediate$|FSReq|FileHandleCloseReq|ConnectWrap|GetAddrInfo)/.test(name)),

  /** Takes a line of /proc/…/stat. These threads compile and collect garbage, which leads to nothing that is seen. */
  isEngineThread: (stat: string): boolean => /\((V8Worker|DelayedTask|SignalInspector)/.test(stat),
};

export const nodeSocket = {
  wasAccepted: (socket: Socket): boolean => Boolean(Reflect.get(socket, 'server')),

  /** `net.connect()` passes its arguments on to the socket's method as one array. */
  connectArguments: (given: unknown[]): unknown[] => (Array.isArray(given[0]) ? (given[0] as unknown[]) : given),

  /** A TLS server does this for its own sockets, and an HTTP/2 session waits until it is done. */
  markSecure: (socket: Socket): void => void Object.assign(socket, { secureConnecting: false }),

  /** Keeps the response object that Node has put on a stream from sending empty trailers. */
  takeOverTrailers: (stream: Http2Stream): void => void stream.removeAllListeners('wantTrailers'),
};

export const nodeChild = {
  /** Each child that is started without waiting gets the variables that `more` gives for its environment, unless it has them. */
  addVariables(more: (env: Record<string, string>) => Record<string, string>): () => void {
    const spawn = Reflect.get(ChildProcess.prototype, 'spawn') as Callback;
    return replace(ChildProcess.prototype, 'spawn', function (this: ChildProcess, options: { envPairs?: string[] }) {
      const env = Object.fromEntries((options.envPairs ?? []).map((pair) => pair.split(/=(.*)/s, 2))) as Record<
        string,
        string
      >;
      for (const [name, value] of Object.entries(more(env)))
        if (!(name in env)) options.envPairs?.push(`${name}=${value}`);
      return spawn.call(this, options);
    });
  },
};
