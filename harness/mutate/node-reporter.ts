// Loaded first in each test file's process, and then as its reporter. Results go to a descriptor of their own, where
// nothing that a test prints can be taken for one. It also ends a process that an open handle keeps alive, which Node's
// --test-force-exit does too early: that drops the tests which a file declares after a top-level await.
import { createHook } from 'node:async_hooks';
import { writeSync } from 'node:fs';
import type { TestEvent } from 'node:test/reporters';
import { pathToFileURL } from 'node:url';
import { shorten } from '../../basics/text.ts';

export interface TestLine {
  test: string;
  name: string;
  isTop: boolean;
  isSuite: boolean;
  /** `parent` failed only because a subtest did, and `undeclared` is a suite whose body threw. */
  state: 'pass' | 'fail' | 'parent' | 'skip' | 'undeclared';
  message?: string;
}

/** A test was declared after this long with none running, or the process had to be ended. */
export type Line = TestLine | { idleMs: number } | { wasEnded: true };

// A test's own children inherit the flags that load this file, but not the descriptor.
const lingerMs = Number(process.env.SOAK_LINGER_MS);
delete process.env.SOAK_LINGER_MS;
// Tests may replace any of these.
const { setTimeout, clearTimeout } = globalThis;
const [exit, now, entry = ''] = [process.exit.bind(process), performance.now.bind(performance), process.argv[1]];

/** Hooks send no events. Like tests, they are async resources, which note their start and their outcome. */
const hooks: { startTime?: unknown; passed?: unknown; error?: unknown }[] = [];
const watch = {
  init: (_: number, type: string, __: number, resource: object): unknown =>
    type === 'Test' && resource.constructor.name === 'TestHook' && hooks.push(resource),
  trackPromises: false,
};
if (lingerMs) createHook(watch).enable();

let linger: NodeJS.Timeout | undefined;
function send(line: Line): void {
  writeSync(3, `${JSON.stringify(line)}\n`);
}

function leaveSoon(isLastLook = false): void {
  const leave = async (): Promise<void> => {
    await import(pathToFileURL(entry).href).catch(() => {});
    if (linger !== timer) return;
    const isInHook = hooks.some(({ startTime, passed, error }) => startTime && !passed && !error);
    if (isInHook || !isLastLook) return leaveSoon(!isInHook);
    send({ wasEnded: true });
    exit();
  };
  const timer: NodeJS.Timeout = setTimeout(() => void leave(), lingerMs / 2).unref();
  linger = timer;
}

// oxlint-disable-next-line require-yield -- a reporter must be a generator, and this one has no text to give
export default async function* report(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  let [running, idleSince] = [0, 0];
  let test: string | undefined;
  for await (const { type, data } of lingerMs ? events : []) {
    if (type === 'test:start' && data.nesting === 0) test = data.name;
    if (type === 'test:enqueue' && data.nesting === 0) {
      if (running++ === 0 && idleSince > 0) send({ idleMs: now() - idleSince });
      clearTimeout(linger);
      linger = undefined;
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const error = type === 'test:fail' ? (data.details.error as Error & { failureType?: string }) : undefined;
    const isSuite = data.details.type === 'suite';
    const isUndeclared = isSuite && error?.failureType === 'testCodeFailure';
    const failure = error?.failureType === 'subtestsFailed' ? 'parent' : isUndeclared ? 'undeclared' : 'fail';
    // The failure of a file's own hook comes as a result that never started.
    const isTop = data.nesting === 0 && test !== undefined;
    send({
      test: (test ?? 'a hook of the file').slice(0, 1000),
      name: data.name.slice(0, 1000),
      isTop,
      isSuite,
      state: (data.skip ?? data.todo ?? false) !== false ? 'skip' : error ? failure : 'pass',
      message: error && shorten(String(error.message), 300),
    });
    if (!isTop) continue;
    test = undefined;
    if (--running > 0) continue;
    [running, idleSince] = [0, now()];
    leaveSoon();
  }
}
