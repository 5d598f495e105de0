// Scenarios whose subject reads its environment as it loads, and so needs a process for each case.
import { scenarioFile } from './cli.ts';

export const FRESH = "{ fresh: 'process', quiet: 0 }";

export const RELAY = `const { UPSTREAM } = process.env;
  export const state = { starts: 0 };
  export async function relay(_, response) {
    const left = new AbortController();
    response.on('close', () => left.abort());
    try {
      const answer = await fetch(UPSTREAM, left);
      const text = await answer.text();
      response.writeHead(answer.status).end(text);
    } catch {
      if (process.env.FLAW) response.end();
      else response.destroy();
    }
  }`;

export const sweepOfRelay = (FLAW: string) => `
  await run.sweep({
    upstream: 'http1', messages: 1, request: '/',
    async start({ url }) {
      const { relay, state } = await run.import('./app.mjs', { env: { UPSTREAM: url, FLAW: '${FLAW}' } });
      run.equal(++state.starts, 1);
      return run.serve(relay);
    },
  });`;

const race = (name: string) => `await run.race('${name}', async (order) => {
    const { state } = await run.import('./app.mjs');
    await order.play({ actions: { a() {}, b() {} } });
    run.equal(++state.starts, 1);
  });`;

export const betweenRaces = (sweep: string) => scenarioFile('ALL', race('before') + sweep + race('after'), FRESH);

export const BOTH_RACES = [
  { name: 'before', orders: 2 },
  { name: 'after', orders: 2 },
];
