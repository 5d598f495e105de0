// Refusals that no request can bring about at a chosen moment. The gateway's mutation table runs this too.
import t from 'tap';
import { Accounts } from '../../scenarios/detach/gateway/accounts.ts';
import { DEFAULTS } from '../../scenarios/detach/gateway/options.ts';
import { Registry } from '../../scenarios/detach/gateway/registry.ts';
import { Telemetry } from '../../scenarios/detach/gateway/telemetry.ts';

const SOUND = { account: 'a', chunks: ['one'], consumed: [3], deadlineAt: Date.now() + 60_000 };
const FLAWS = {
  mid_batch: { midBatch: true },
  no_pointer: { consumed: undefined },
  tool_call: { hasToolCall: true },
  account_removed: { account: 'gone' },
  over_bytes: { chunks: ['three'] },
};

for (const [reason, flaw] of Object.entries(FLAWS)) {
  t.test(`the registry refuses ${reason}`, async (t) => {
    const telemetry = new Telemetry({ write() {} });
    const registry = new Registry({ ...DEFAULTS, bytesInAll: 7 }, new Accounts(['a']), telemetry);
    registry.admit('sound', 'alice', SOUND as never);
    registry.admit('flawed', 'alice', { ...SOUND, ...flaw } as never);
    const reasons = (await telemetry.refuse.get()).values.map(({ labels }) => labels.reason);
    t.same([registry.entries.map(({ key }) => key), reasons], [['sound'], [reason]], 'only the sound one is stored');
  });
}
