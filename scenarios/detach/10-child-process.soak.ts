import { fileURLToPath } from 'node:url';
import { scenario } from 'soak-harness';
import { FakeAgent, PREFIX, type Progress } from './agent.ts';
import { chatRequest, scriptOf, SUITE, TRANSPORT } from './rig.ts';

const MAIN = fileURLToPath(new URL(`gateway/main${import.meta.url.slice(-3)}`, import.meta.url));
const TTL_MS = 120_000;

export default scenario('SOAK-10', { ...SUITE, title: 'a minute detached, as a child process' }, async (run) => {
  const agent = new FakeAgent();
  const upstream = await run.upstream(scriptOf(agent));
  const env = { TRANSPORT, POLL_MS: 5, ADMIN_TOKEN: 'admin' };
  const gateway = await run.spawn([process.execPath, MAIN], { upstream, env });
  run.logs(gateway.output);
  run.counters(`${gateway.url}/metrics`, { prefix: 'gateway_' });
  run.corroborate('bills', /turn billed/);
  run.corroborate('claim{result="ok"}', /turn claimed/);

  /** The answer comes in the same two pieces, whether or not it was cut between them. */
  const answerOf = async (question: string, turn: Progress): Promise<string> => {
    run.defer(() => agent.forget(question));
    const call = gateway.start(chatRequest(question));
    await call.received(PREFIX);
    turn.grow();
    turn.finish();
    return (await call.reply()).text;
  };

  await run.cycles(async (cycle) => {
    const plain = await run.mark();
    const uncut = await answerOf(`uncut ${cycle}`, agent.ask(`uncut ${cycle}`));
    await plain.counted('bills', 1);

    const question = `cut ${cycle}`;
    const turn = agent.ask(question);
    const cut = await run.mark();
    await gateway.call(chatRequest(question), { cutAfterWrite: PREFIX });
    await (await cut.counted('admit', 1)).gauge('leases', 0);

    const idle = await run.mark();
    await run.clock.advance('60s');
    const listed = await gateway.call({ path: '/admin/entries', headers: { authorization: 'Bearer admin' } });
    const [entry] = JSON.parse(listed.text) as { expiresAt: number }[];
    const age = Date.now() - ((entry?.expiresAt ?? Infinity) - TTL_MS);
    const waited = await idle.saw('the entry is a minute old', () => age >= 59_000);
    await waited.without(upstream.calls());
    await waited.gauge('leases', 0);

    const retry = await run.mark();
    run.equal(await answerOf(question, turn), uncut, "the retry's answer");
    const served = await retry.counted('serve', 1);
    await served.counted('tokens_billed', 330);
    await served.without(upstream.calls('SendMessage'));
    await served.gauge('leases', 0);
  });
});
