// The gateway's rules that the suite's scenarios do not reach.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import t from 'tap';
import { createGateway } from '../../scenarios/detach/gateway/gateway.ts';
import { PathFilter } from '../../scenarios/detach/gateway/path-filter.ts';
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
