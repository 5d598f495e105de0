// Which tasks fall to this run. One that is left with none has shown nothing, and its result says so.
import { plural } from '../../basics/text.ts';
import { isInShard, type Shard } from '../result/shard.ts';
import type { Task } from './pool.ts';
import { defineTask } from './task.ts';

export function tasksOfShard(planned: Task[], shard: Shard | undefined): Task[] {
  const own = planned.filter((task, position) => isInShard(position, shard) || task.drop?.());
  if (own.length > 0) return own;
  const message =
    shard && planned.length > 0
      ? `shard ${shard.index}/${shard.count} has nothing to run; use at most ${plural(planned.length, 'shard')}`
      : 'there is nothing to run';
  const heading = { id: 'nothing-to-run', replay: '' };
  return [defineTask(heading, async () => ({ findings: [{ verdict: 'vacuous', message }] }))];
}
