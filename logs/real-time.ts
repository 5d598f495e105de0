// The timers as they were before any clock was faked. The harness's own waits use only these.
const { setTimeout, setInterval, clearTimeout, setImmediate, Date: RealDate } = globalThis;

export const realTime = {
  /** Milliseconds since the process started. */
  now: performance.now.bind(performance),
  epochMs: (): number => RealDate.now(),
  setTimeout,
  setInterval,
  clear: clearTimeout,
  sleep: (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms)),
  /** Resolves once sockets have had a turn. */
  nextTurn: (): Promise<void> => new Promise((resolve) => setImmediate(resolve)),
};
