// The timers as they were before any clock was faked. The harness's own waits use only these.
const { setTimeout, setInterval, clearTimeout, setImmediate, Date: RealDate } = globalThis;

type SetTimer = (callback: () => void, ms: number) => NodeJS.Timeout;

function marked(set: SetTimer): SetTimer {
  return (callback, ms) => {
    realTime.isSettingTimer = true;
    const timer = set(callback, ms);
    realTime.isSettingTimer = false;
    return timer;
  };
}

export const realTime = {
  /** Lets an async hook tell the harness's timers from the subject's, without taking a stack. */
  isSettingTimer: false,
  /** Milliseconds since the process started. */
  now: performance.now.bind(performance),
  epochMs: (): number => RealDate.now(),
  setTimeout: marked(setTimeout),
  setInterval: marked(setInterval),
  clear: clearTimeout,
  sleep: (ms: number): Promise<void> => new Promise((resolve) => void realTime.setTimeout(resolve, ms)),
  /** Resolves once sockets have had a turn. */
  nextTurn: (): Promise<void> => new Promise((resolve) => setImmediate(resolve)),
};
