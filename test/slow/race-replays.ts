// Replays each planted race many times while every core is busy. Usage: npm run test:races [-- RUNS]
import t from 'tap';
import { busyCores } from '../support/busy-cores.ts';
import { soak } from '../support/cli.ts';
import { PLANTED } from '../support/planted-races.ts';

const runs = Number(process.argv[2] ?? 100);
t.setTimeout(0);
t.teardown(busyCores());

for (const [name, { file, plant }] of Object.entries(PLANTED)) {
  t.test(name, { timeout: 3_600_000 }, async (t) => {
    const folder = plant(t);
    const failureOf = async (...args: string[]) => {
      const [{ verdict, findings }] = (await soak(folder, [file, ...args])).record.results;
      return JSON.stringify({ verdict, findings: findings.map(({ message, case: id }) => ({ message, id })) });
    };
    const found = await failureOf();
    t.match(JSON.parse(found), { verdict: 'fail' }, found);
    const replays: string[] = [];
    while (replays.length < runs) replays.push(await failureOf('--case', JSON.parse(found).findings[0].id));
    t.same(
      replays.filter((replay) => replay !== found),
      [],
      `${runs} of ${runs} replays fail in the same way`,
    );
  });
}
