// What every scenario of the suite starts from: the real gateway in front of the fake upstream.
import { PassThrough } from 'node:stream';
import type {
  CallRequest,
  Control,
  Reply,
  Run,
  ScenarioOptions,
  Script,
  Subject,
  Upstream,
  Window,
} from 'soak-harness';
import { FakeAgent, GROWTH, HISTORY, PREFIX, type HoldName, type Progress } from './agent.ts';
import type { ListedEntry } from './gateway/admin.ts';
import type { GatewayOptions } from './gateway/options.ts';

export { GROWTH, HISTORY, PREFIX };

const ADMIN_TOKEN = 'admin';
const POLL_MS = 5;
export const TRANSPORT = process.env.DETACH_TRANSPORT === 'connect' ? 'connect' : 'grpc';

/** The gateway's only short timer is its poll, so it reacts well within the default deadline and quiet time. */
export const SUITE: ScenarioOptions = { clock: 'virtual', quiet: 6 * POLL_MS, deadline: '2s', timeout: '30s' };

export interface Question {
  request: CallRequest;
  turn: Progress;
}

export interface Totals {
  claims: number;
  bills: number;
  aborts: number;
}

export interface Fake {
  agent: FakeAgent;
  upstream: Upstream;
}

export interface Gateway extends Subject {
  shutdown(): Promise<void>;
}

export interface Rig extends Fake {
  gateway: Gateway;
  /** A request, and the handle on how far the upstream has got with it. It lasts until the cycle ends. */
  ask(this: void, text: string, options?: { caller?: string; followUp?: boolean }): Question;
  admin<Body>(this: void, route: string): Promise<Body>;
  entries(this: void): Promise<ListedEntry[]>;
  /** Opens a window, cuts the client after the prefix, and sees the turn admitted and its lease returned. */
  detach(this: void, question: Question): Promise<Control>;
  /** Opens a window, and sees a retry served from the registry. */
  expectResume(this: void, question: Question, tokens?: number): Promise<Control>;
  /** Opens a window, and sees a retry start and pay for a turn of its own. */
  expectFreshTurn(this: void, question: Question): Promise<Control>;
  expectWhole(this: void, reply: Reply): void;
  expectEmpty(this: void, control: Control): Promise<void>;
  /** The counters and the log must both show these figures for each cycle so far. */
  expectTotals(this: void, cycles: number, each: Totals): Promise<void>;
}

export function scriptOf({ routes }: FakeAgent): Script {
  return { protocol: TRANSPORT, proto: new URL('gateway/agent.proto', import.meta.url), routes };
}

export function chatRequest(content: string, caller = 'alice', conversation?: string): CallRequest {
  const json = { stream: true, conversation, messages: [{ role: 'user', content }] };
  return { path: '/v1/chat/completions', headers: { authorization: `Bearer ${caller}` }, json };
}

/** The gateway in this process, with its counters and its log. */
export async function serveGateway(run: Run, upstream: Upstream, options: Partial<GatewayOptions>): Promise<Gateway> {
  const log = new PassThrough();
  run.logs(log);
  const { createGateway } = await run.import(() => import('./gateway/gateway.ts'));
  const settings = { instances: [upstream.address], adminToken: ADMIN_TOKEN, pollMs: POLL_MS, log };
  const { handle, metrics, shutdown } = await createGateway({ ...settings, transport: TRANSPORT, ...options });
  run.defer(shutdown);
  run.counters(metrics, { prefix: 'gateway_' });
  return { ...(await run.serve(handle)), shutdown };
}

/** The fake upstream, with these holds open. */
export async function startFake(run: Run, holds: HoldName[] = []): Promise<Fake> {
  const agent = new FakeAgent(holds);
  const upstream = await run.upstream(scriptOf(agent));
  for (const hold of holds) upstream.hold(hold).open();
  return { agent, upstream };
}

export async function startRig(run: Run, options: Partial<GatewayOptions> = {}, fake?: Fake): Promise<Rig> {
  const { agent, upstream } = fake ?? (await startFake(run, ['steps']));
  const gateway = await serveGateway(run, upstream, options);

  const claims = run.corroborate('claim{result="ok"}', /turn claimed/);
  const bills = run.corroborate('bills', /turn billed/);
  const aborts = run.corroborate('client_aborts', /client aborted/);

  const retry = async ({ request, turn }: Question): Promise<Window> => {
    turn.grow();
    turn.finish();
    const since = await run.mark();
    rig.expectWhole(await gateway.call(request));
    return since;
  };

  const rig: Rig = {
    gateway,
    agent,
    upstream,
    ask(text, { caller = 'alice', followUp = false } = {}) {
      run.defer(() => agent.forget(text));
      return {
        turn: agent.ask(text),
        request: chatRequest(text, caller, followUp ? `0/${agent.open(HISTORY)}` : undefined),
      };
    },
    async admin<Body>(route: string) {
      const [method, path] = route.split(' ');
      const reply = await gateway.call({ method, path, headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
      run.equal(reply.status, 200, `the status of ${route}`);
      return JSON.parse(reply.text) as Body;
    },
    entries: () => rig.admin('GET /admin/entries'),
    async detach({ request }) {
      const since = await run.mark();
      await gateway.call(request, { cutAfterWrite: PREFIX });
      const admitted = await since.counted('admit', 1);
      await admitted.without('bills');
      await admitted.gauge('leases', 0);
      return admitted;
    },
    async expectResume(question, tokens = 330) {
      const served = await (await retry(question)).counted('serve', 1);
      await served.counted('billed_detached', 1);
      await served.counted('tokens_billed', tokens);
      await served.without(upstream.calls('StartConversation'));
      await served.without(upstream.calls('SendMessage'));
      await served.gauge('leases', 0);
      return served;
    },
    async expectFreshTurn(question) {
      const sent = await (await retry(question)).counted(upstream.calls('SendMessage'), 1);
      await sent.counted(upstream.calls('StartConversation'), 1);
      await sent.counted('tokens_billed', 330);
      await sent.without('serve');
      await sent.without('billed_detached');
      await sent.gauge('leases', 0);
      return sent;
    },
    expectWhole(reply) {
      run.equal([reply.status, reply.ended], [200, 'complete'], 'the reply');
      run.equal(contentOf(reply), PREFIX + GROWTH, 'the answer');
      run.once(reply.text, 'data: [DONE]', 'the stream');
    },
    async expectEmpty(control) {
      await control.gauge('entries', 0);
      await control.gauge('bytes', 0);
    },
    async expectTotals(cycles, each) {
      await claims.total(cycles * each.claims);
      await bills.total(cycles * each.bills);
      await aborts.total(cycles * each.aborts);
    },
  };
  return rig;
}

/** The text that a client would show. */
export function contentOf({ text }: Reply): string {
  const chunks = [...text.matchAll(/^data: (\{.*\})\n\n/gm)].map(
    ([, json = '']) => JSON.parse(json) as { choices?: { delta: { content?: string } }[] },
  );
  return chunks.map(({ choices }) => choices?.[0]?.delta.content ?? '').join('');
}
