// What `soak init` writes. The .m endings make them load alike in ESM and CommonJS projects.

const HANDLER = `// A stand-in for your service: it streams an upstream's answer, and bills only a whole one.
export const stats = { aborts: 0, bills: 0, slots: 0 };

export async function relay(request, response) {
  const lost = new AbortController();
  response.on('close', () => lost.abort());
  stats.slots++;
  try {
    const answer = await fetch(\`\${process.env.MODEL_URL}/answer\`, { signal: lost.signal });
    for await (const chunk of answer.body) response.write(chunk);
    stats.bills++;
    response.end();
  } catch {
    stats.aborts++;
    // Half an answer must not end like a whole one.
    response.destroy();
  } finally {
    stats.slots--; // returns the slot
  }
}
`;

const SCENARIO = `// The manual is in node_modules/soak-harness/docs. Start with scenarios.md.
import type { RequestListener } from 'node:http';
import { scenario } from 'soak-harness';

type Relay = { relay: RequestListener; stats: object };

export default scenario('RELAY-1', { title: 'a lost client is not billed', cycles: 3 }, async (run) => {
  // A fake upstream on loopback. Each call waits at the hold "rest" until the scenario releases it.
  const model = await run.upstream({
    routes: [{ match: 'GET /answer', steps: [{ send: 'one ' }, { hold: 'rest' }, { send: 'two' }] }],
  });

  // The subject is loaded after its environment has been set. Put your own handler or app here.
  const { relay, stats } = await run.import<Relay>('./relay.mjs', { env: { MODEL_URL: model.url } });
  run.counters(stats); // or a prom-client registry, or the URL of /metrics
  const service = await run.serve(relay);

  await run.cycles(async () => {
    // Counts start at a mark. Then a real client leaves a real socket, after the handler's first write.
    const cut = await run.mark();
    await service.call('GET /', { cutAfterWrite: 1 });

    // First a control, which shows that something happened. Checks that nothing happened live on it.
    const aborted = await cut.counted('aborts', 1);
    await aborted.counted(model.cancelled(), 1);
    await aborted.without('bills');
    await aborted.gauge('slots', 0);

    // A client that stays gets the whole answer, and is billed exactly once.
    const whole = await run.mark();
    const call = service.start('GET /');
    await model.hold('rest').release();
    run.equal((await call.reply()).text, 'one two');
    await whole.counted('bills', 1);
  });
});
`;

export const STARTER_FILES = { 'relay.mjs': HANDLER, 'relay.soak.mts': SCENARIO };
