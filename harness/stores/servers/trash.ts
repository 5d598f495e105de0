// Removes servers' folders in the background. PostgreSQL's has over a thousand files, which can take a disk seconds.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { renameSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Waiter } from '../../../basics/time/waiter.ts';
import { ignore } from '../../../upstreams/wire/wire.ts';
import { removeScratch } from '../../process/leftovers.ts';

const PATIENCE_MS = 500;

export class Trash {
  readonly #removals: Promise<unknown>[] = [];

  add(folder: string): void {
    // Out of the command's own folder, whose removal would hold up its exit.
    const aside = join(tmpdir(), `soak-trash-${randomUUID()}`);
    try {
      renameSync(folder, aside);
    } catch {
      return removeScratch(folder);
    }
    // It is no descendant once the shell has ended, so it is not ended with us. The pipe closes when it is done.
    const shell = spawn('sh', ['-c', 'rm -rf -- "$1" &', 'sh', aside], {
      stdio: ['ignore', 'pipe', 'ignore'],
      detached: true,
    });
    (shell.stdout as Socket).resume().unref();
    this.#removals.push(once(shell, 'close').catch(() => removeScratch(aside)));
  }

  /** Waits a moment, which on most disks is enough. What is left then goes by itself. */
  async awaitEmpty(waiter: Waiter): Promise<void> {
    await waiter
      .within('folders to be removed', Promise.all(this.#removals), { deadlineMs: PATIENCE_MS })
      .catch(ignore);
  }
}
