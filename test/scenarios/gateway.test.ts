// The gateway's rules that the suite's scenarios do not reach.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import t from 'tap';
import { Accounts } from '../../scenarios/detach/gateway/accounts.ts';
import { createGateway } from '../../scenarios/detach/gateway/gateway.ts';
import { DEFAULTS } from '../../scenarios/detach/gateway/options.ts';
import { PathFilter } from '../../scenarios/detach/gateway/path-filter.ts';
import { Registry } from '../../scenarios/detach/gateway/registry.ts';
import { Telemetry } from '../../scenarios/detach/gateway/telemetry.ts';
import { contentOf } from '../../scenarios/detach/rig.ts';
import { patience, ROOT } from '../support/cli.ts';
import { BRISK, passes, play } from '../support/play.ts';

const ask = (caller = 'alice') => ({
  path: '/v1/chat/completions',
  headers: { authorization: `Bearer ${caller}` },
  json: { messages: [{ role: 'user', content: 'hello' }] },
});

async function rig(run, { first = [] as object[], options = {} } = {}) {
  const agent = { steps: [{ text: 'one ' }] as object[], idle: false, generation: 1 };
  const route = (method, reply) => ({ match: `/agent.Agent/${method}`, steps: [{ send: reply }] });
  const upstream = await run.upstream({
    protocol: 'grpc',
    proto: join(ROOT, 'scenarios/detach/gateway/agent.proto'),
    routes: [
      ...first,
      route('StartConversation', () => ({ conversation: 'c', generation: agent.generation })),
      route('SendMessage', {}),
      route('ReadStatus', () => ({ idle: agent.idle, generation: agent.generation })),
      route('ReadSteps', () => ({ steps: agent.steps })),
      route('ReadUsage', { records: [{ inputTokens: 100, outputTokens: 10 }] }),
    ],
  });
  const log = new PassThrough();
  run.logs(log);
  const { handle, metrics, shutdown } = await createGateway({
    instances: [upstream.address],
    pollMs: 2,
    log,
    ...options,
  });
  run.defer(shutdown);
  run.counters(metrics, { prefix: 'gateway_' });
  return { agent, upstream, shutdown, gateway: await run.serve(handle), since: await run.mark() };
}

const holds = (name, body, setUp = {}) =>
  t.test(
    name,
    async (t) =>
      void (await passes(
        t,
        play(BRISK, async (run) => body(await rig(run, setUp), run)),
      )),
  );

holds("one caller cannot claim another's turn", async ({ gateway, agent, since }) => {
  await gateway.call(ask('alice'), { cutAfterWrite: 2 });
  await since.counted('admit', 1);
  agent.idle = true;
  await gateway.call(ask('bob'));
  await (await since.counted('bills', 1)).without('serve');
});

holds('a turn with a tool call is not admitted', async ({ gateway, agent, since }) => {
  agent.steps.push({ tool: 'search' });
  await gateway.call(ask(), { cutAfterWrite: 'search' });
  await (await since.counted('refuse{reason="tool_call"}', 1)).without('admit');
});

holds('a shutdown is not a lost client', async ({ gateway, shutdown, since }, run) => {
  const call = gateway.start(ask());
  await call.received('one');
  await shutdown();
  run.match((await call.reply()).text, 'shutting down');
  const refused = await since.counted('refuse{reason="shutdown"}', 1);
  await refused.without('client_aborts');
  await refused.gauge('leases', 0);
});

holds('a replay passes the path filter', async ({ gateway, agent, since }, run) => {
  agent.steps = [{ text: 'see /srv/workspaces/abc/a.txt and /srv/work' }];
  await gateway.call(ask(), { cutAfterWrite: 2 });
  await since.counted('admit', 1);
  Object.assign(agent, { idle: true, steps: [{ text: 'see /srv/workspaces/abc/a.txt and /srv/workspaces/abc' }] });
  run.equal(contentOf(await gateway.call(ask())), 'see <workspace>/a.txt and <workspace>');
});

holds(
  'a restarted instance is a resume miss, and the retry goes upstream',
  async ({ gateway, agent, upstream, since }, run) => {
    await gateway.call(ask(), { cutAfterWrite: 2 });
    await since.counted('admit', 1);
    Object.assign(agent, { idle: true, generation: 2 });
    run.equal(contentOf(await gateway.call(ask())), 'one ');
    const evicted = await since.counted('evict{cause="resume_miss"}', 1);
    await evicted.counted(upstream.calls('SendMessage'), 2);
    await evicted.counted('bills', 1);
    await evicted.gauge('leases', 0);
  },
);

holds(
  "a claim ends at the original request's deadline",
  async ({ gateway, since }, run) => {
    await gateway.call(ask(), { cutAfterWrite: 2 });
    await since.counted('admit', 1);
    run.match((await gateway.call(ask())).text, 'passed its deadline');
    const evicted = await since.counted('evict{cause="deadline"}', 1);
    await evicted.without('bills');
    await evicted.gauge('leases', 0);
  },
  { options: { deadlineMs: 1500 } },
);

holds(
  'an error before any content fails over to another account',
  async ({ gateway, agent, since }, run) => {
    run.allowLog(/failing over/);
    agent.idle = true;
    run.equal(contentOf(await gateway.call(ask())), 'one ');
    await (await since.counted('tokens_billed{account="account-b"}', 110)).counted('bills', 1);
  },
  { first: [{ match: '/agent.Agent/SendMessage', times: 1, steps: [{ status: 'UNAVAILABLE' }] }] },
);

holds(
  'a client that is lost before any content neither fails over nor detaches',
  async ({ gateway, upstream, since }) => {
    const call = gateway.start(ask());
    await upstream.hold('send').reached();
    await call.cut();
    const refused = await since.counted('refuse{reason="no_content"}', 1);
    await refused.counted(upstream.calls('StartConversation'), 1);
    await refused.counted(upstream.cancelled('SendMessage'), 1);
    await refused.gauge('leases', 0);
  },
  { first: [{ match: '/agent.Agent/SendMessage', steps: [{ hold: 'send' }, { send: {} }] }] },
);

holds(
  'a served turn is billed though its client leaves before usage is read',
  async ({ gateway, agent, upstream, since }) => {
    agent.idle = true;
    const call = gateway.start(ask());
    await upstream.hold('usage').reached();
    await call.cut();
    await upstream.hold('usage').release();
    await (await since.counted('tokens_billed', 5)).without('admit');
  },
  {
    first: [
      { match: '/agent.Agent/ReadUsage', steps: [{ hold: 'usage' }, { send: { records: [{ inputTokens: 5 }] } }] },
    ],
  },
);

holds(
  'bad requests, and a full instance',
  async ({ gateway }, run) => {
    const status = async (request) => (await gateway.call(request)).status;
    run.equal(await status({ ...ask(), headers: {} }), 401);
    run.equal(await status({ ...ask(), json: { messages: 1 } }), 400);
    run.equal(await status('GET /admin/entries'), 403);
    const first = gateway.start(ask());
    await first.received('one');
    run.equal(await status(ask('bob')), 503);
    await first.cut();
  },
  { options: { capacity: 1 } },
);

t.test('the registry refuses a snapshot that could not be resumed', async (t) => {
  const telemetry = new Telemetry({ write() {} });
  const registry = new Registry({ ...DEFAULTS, bytesInAll: 5 }, new Accounts(['a']), telemetry);
  const turn = { account: 'a', chunks: ['one'], consumed: [3], deadlineAt: Date.now() + 60_000 };
  for (const flaw of [
    { midBatch: true },
    { consumed: undefined },
    { hasToolCall: true },
    { account: 'gone' },
    {},
    {},
  ]) {
    registry.admit(String(registry.entries.length), 'alice', { ...turn, ...flaw } as never);
  }
  t.same(
    (await telemetry.refuse.get()).values.map(({ labels }) => labels.reason),
    ['mid_batch', 'no_pointer', 'tool_call', 'account_removed', 'over_bytes'],
  );
  t.equal(registry.entries.length, 1);
});

t.test('the path filter gives the same text however it is split', async (t) => {
  const piece = fc.constantFrom('/srv/workspaces/', '/srv/', 'work', 'spaces/', 'abc', '/', ' ');
  const property = fc.property(fc.array(piece), fc.integer({ min: 1, max: 9 }), (pieces, size) => {
    const text = pieces.join('');
    const filter = new PathFilter();
    let out = '';
    for (let at = 0; at < text.length; at += size) out += filter.push(text.slice(at, at + size));
    return out + filter.flush() === text.replaceAll(/\/srv\/workspaces\/[\w-]*/g, '<workspace>');
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 1000 }));
});

t.test('it runs on its own', async (t) => {
  const child = spawn(process.execPath, [join(ROOT, 'scenarios/detach/gateway/main.ts')], {
    env: { PORT: '0', UPSTREAM: '127.0.0.1:1' },
  });
  t.teardown(() => child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  await patience.until('the gateway to listen', () => output.includes('"port"'));
  t.match(
    await (await fetch(`http://127.0.0.1:${/"port":(\d+)/.exec(output)?.[1]}/metrics`)).text(),
    /^gateway_leases 0$/m,
  );
  child.kill('SIGTERM');
  await patience.until('the gateway to end', () => child.exitCode !== null);
  t.equal(child.exitCode, 0);
});
