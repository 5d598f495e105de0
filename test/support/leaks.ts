import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scenarioFile } from './cli.ts';

const SUBJECTS = {
  own: "run.serve((await run.import('./leaky.mjs', { env: { ...env, UPSTREAM: upstream.url } })).handle)",
  child: "run.spawn([process.execPath, 'leaky.mjs'], { env, upstream })",
};

/** The files of a project with a scenario for each id, such as `child-timer`. */
export function leakyFiles(ids: string[], options = '') {
  const scenarios = ids.map((id) => {
    const [where, leak] = id.split('-');
    const body = `const env = { LEAK: '${leak}' };
      const upstream = await run.upstream({ protocol: 'http1', routes: [] });
      const subject = await ${SUBJECTS[where]};
      await run.cycles(async () => run.equal((await subject.call('GET /')).text, 'ok'));`;
    return [`${id}.soak.ts`, scenarioFile(id, body, `{ quiet: 0, leaks: true, ${options} }`)];
  });
  return {
    'leaky.mjs': readFileSync(join(import.meta.dirname, 'services/leaky.js')),
    ...Object.fromEntries(scenarios),
  };
}

export const leaksOf = ({ resources }) => resources.series.filter(({ isLeak }) => isLeak).map(({ name }) => name);
