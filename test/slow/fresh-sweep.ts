// About a hundred cases, one process after another. fresh-process.stores.ts does the same with the few cases of a store.
import t from 'tap';
import { project, soak } from '../support/cli.ts';
import { betweenRaces, BOTH_RACES, RELAY, sweepOfRelay } from '../support/fresh-process.ts';

t.setTimeout(900_000);
const { byId } = await soak(project(t, { 'app.mjs': RELAY, 'all.soak.ts': betweenRaces(sweepOfRelay('')) }), []);
t.same(byId.ALL.findings, []);
t.match(byId.ALL.races, BOTH_RACES);
t.ok(byId.ALL.cases > 90);
