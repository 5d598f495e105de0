import t from 'tap';
import { steadyFootprintOf } from '../../../harness/race/store-steps.ts';

t.test('keys that differ only in the present time conflict, and those with other numbers do not', async (t) => {
  const now = Date.now();
  const times = [now, now / 1000, now / 60_000, (now + 600_000) / 10_000].map((time) => `hits:${Math.floor(time)}`);
  const codes = ['code:12345', 'code:123456', 'order:123456789012'];
  const { writes } = steadyFootprintOf({ footprint: () => ({ reads: [], writes: [...times, ...codes] }) } as never);
  t.same(writes, [...times.map(() => 'hits:*'), ...codes]);
});
