// The copies of one run: one that fixes the tree as it was at the start, and one for each job.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError, messageOf } from '../../input/input-error.ts';
import { removeIfKilled } from '../run/kill.ts';
import { Copy } from './copy.ts';
import { planTree, type TreePlan } from './tree-plan.ts';

export class Copies {
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), 'soak-')));
  readonly #callOff = removeIfKilled(this.scratch);
  readonly #idle: Copy[] = [];
  #frozen: { plan: TreePlan; top: string } | undefined;
  #made = 0;

  freeze(root: string, mutatedFiles: readonly string[]): void {
    try {
      const plan = planTree(root, mutatedFiles, this.scratch);
      const copy = new Copy(join(this.scratch, '0'), plan, plan.top);
      copy.restore();
      this.#frozen = { plan, top: copy.top };
    } catch (error) {
      throw error instanceof InputError ? error : new InputError(`cannot copy ${root}: ${messageOf(error)}`);
    }
  }

  async lend<T>(use: (copy: Copy) => Promise<T>): Promise<T> {
    if (!this.#frozen) throw new Error('the tree has not been frozen');
    const copy =
      this.#idle.pop() ?? new Copy(join(this.scratch, String(++this.#made)), this.#frozen.plan, this.#frozen.top);
    copy.restore();
    const result = await use(copy);
    this.#idle.push(copy);
    return result;
  }

  close(): void {
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 3 });
    this.#callOff();
  }
}
