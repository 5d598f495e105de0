// A reporter for node:test, loaded in each test file's process. Results go to a descriptor of their own, where nothing
// that a test prints can be taken for one.
import { writeSync } from 'node:fs';
import type { TestEvent } from 'node:test/reporters';
import { pathToFileURL } from 'node:url';

/** A file's `after` hooks get this long, where an open handle keeps its process from ending by itself. */
const LINGER_MS = 250;

export interface TestLine {
  test: string;
  name: string;
  isTop: boolean;
  isSuite: boolean;
  /** `parent` failed only because a subtest did. */
  state: 'pass' | 'fail' | 'parent' | 'skip';
  message?: string;
}

// A test's own children inherit the flag that loads this reporter, but not the descriptor.
const isOurs = process.env.SOAK_REPORTS === '1';
delete process.env.SOAK_REPORTS;
const { setTimeout, clearTimeout } = globalThis;
const exit = process.exit.bind(process);

// oxlint-disable-next-line require-yield -- a reporter must be a generator, and this one has no text to give
export default async function* report(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  let [test, running] = ['', 0];
  let linger: NodeJS.Timeout | undefined;
  // Node's --test-force-exit would drop the tests that a file declares after a top-level await.
  const leave = async (timer: NodeJS.Timeout): Promise<void> => {
    await import(pathToFileURL(process.argv[1] ?? '').href).catch(() => {});
    setTimeout(() => linger === timer && exit(), 0).unref();
  };
  for await (const { type, data } of isOurs ? events : []) {
    if (type === 'test:start' && data.nesting === 0) test = data.name;
    if (type === 'test:enqueue' && data.nesting === 0) {
      running++;
      clearTimeout(linger);
      linger = undefined;
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const error = type === 'test:fail' ? (data.details.error as Error & { failureType?: string }) : undefined;
    const failure = error?.failureType === 'subtestsFailed' ? 'parent' : 'fail';
    const line: TestLine = {
      test,
      name: data.name,
      isTop: data.nesting === 0,
      isSuite: data.details.type === 'suite',
      state: (data.skip ?? data.todo ?? false) !== false ? 'skip' : error ? failure : 'pass',
      message: error && String(error.message).slice(0, 300),
    };
    writeSync(3, `${JSON.stringify({ ...line, test: test.slice(0, 1000), name: data.name.slice(0, 1000) })}\n`);
    if (line.isTop && --running <= 0) {
      const timer: NodeJS.Timeout = setTimeout(() => void leave(timer), LINGER_MS).unref();
      linger = timer;
    }
  }
}
