// What one run of the tests, the command and the scenarios came to.
import type { Copy } from './copy.ts';

export interface Failure {
  /** The top-level test or the scenario. */
  test: string;
  check: string;
}

export class Tally {
  /** The top-level tests that ran. */
  readonly tests: string[] = [];
  /** Those of them that are files with no test in them, and so pass or fail by their exit code. */
  bareFiles = 0;
  passed = 0;
  readonly failures: Failure[] = [];
  /** Why a process or a scenario came to no proper end. */
  broken: string | undefined;
  /** Why a scenario proved nothing. */
  unproved: string | undefined;
  hung: string | undefined;
  /** The test files that an open handle kept alive, and how long each needs after its last test. */
  readonly lingerMs = new Map<string, number>();
  /** The last lines that a process printed which did not pass. */
  output: string[] = [];
}

export interface Attempt {
  copy: Copy;
  env: NodeJS.ProcessEnv;
  nodeArgs: readonly string[];
  tally: Tally;
  /** How long a process may go without a result. */
  timeoutMs: number;
  /** As the baseline found it. */
  lingerMs?: Tally['lingerMs'];
  signal: AbortSignal;
  onFailure: (failure: Failure) => void;
}
