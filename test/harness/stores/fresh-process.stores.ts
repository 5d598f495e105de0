import t from 'tap';
import { soak } from '../../support/cli.ts';
import { betweenRaces, BOTH_RACES } from '../../support/fresh-process.ts';
import { storeProject } from '../../support/stores.ts';

const COUNTER = `import Redis from 'ioredis';
  const { REDIS_URL } = process.env;
  export const state = { starts: 0 };
  export const redis = REDIS_URL && new Redis(REDIS_URL).on('error', () => {});
  export const count = (_, response) => redis.incr('calls').then(() => response.end('ok'), () => response.destroy());`;

const SWEEP = `await run.sweep({
  store: 'redis', request: '/',
  async start(_, __, env) {
    const { count, redis, state } = await run.import('./app.mjs', { env });
    run.defer(() => redis.disconnect());
    run.equal(++state.starts, 1);
    return run.serve(count);
  },
});`;

t.test('a whole sweep goes from process to process, between two races', async (t) => {
  const { byId } = await soak(storeProject(t, { 'app.mjs': COUNTER, 'all.soak.ts': betweenRaces(SWEEP) }), []);
  t.same(byId.ALL.findings, []);
  t.match(byId.ALL.races, BOTH_RACES);
  t.ok(byId.ALL.cases > 3);
});
