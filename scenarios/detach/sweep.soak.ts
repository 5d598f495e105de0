import { scenario } from 'soak-harness';
import { FakeAgent } from './agent.ts';
import { chatRequest, scriptOf, serveGateway, SUITE } from './rig.ts';

const QUESTION = 'a question';

export default scenario('SWEEP-1', { ...SUITE, deadline: '5s', title: 'every cut and every fault' }, async (run) => {
  await run.sweep({
    upstream: () => {
      const agent = new FakeAgent();
      const turn = agent.ask(QUESTION);
      turn.grow();
      turn.finish();
      return scriptOf(agent);
    },
    start: (upstream) => serveGateway(run, upstream, { upstreamTimeoutMs: 500 }),
    request: chatRequest(QUESTION),
    // It reads a served turn's usage even if the client has gone.
    allow: ['cancel'],
    invariants: {
      'every lease is returned': (control) => control.gauge('leases', 0),
      'a request is billed at most once': (control, { requests }) => control.atMost('bills', requests),
      'and for one turn': (control, { requests }) => control.atMost('tokens_billed', 330 * requests),
    },
  });
});
