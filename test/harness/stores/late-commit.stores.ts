import pg from 'pg';
import t from 'tap';
import { StoreServers } from '../../../harness/stores/store-servers.ts';
import { patience } from '../../support/cli.ts';
import { nodePostgres, postgresJs } from '../../support/store-clients/postgres-clients.ts';
import { python } from '../../support/store-clients/python.ts';

const servers = new StoreServers(patience);
t.teardown(() => servers.close());

/** Gives the function that runs one write with its commit held. That gives its answer, and the count before and after the commit. */
async function open(t) {
  const store = await servers.open({ kind: 'postgres' }, { onEvent() {}, onRefusal: t.fail });
  t.teardown(() => store.close());
  await store.backend.query(
    'create table counter (n int unique deferrable initially deferred); insert into counter values (0)',
    [],
  );
  const count = () => store.backend.readNumber('select max(n) from counter');
  const withLateCommit = async (write: () => Promise<unknown>) => {
    let [held, answer] = [];
    const stop = store.intercept((command, { overlap }) => {
      if (overlap?.commit === 'at-end') held = Object.assign(command, { isCommitHeld: true, isReplyHeld: true });
    });
    const writing = write().then(
      (value) => (answer = value),
      ({ code }) => (answer = code),
    );
    await patience.until('the write to run', () => held?.awaitsCommit || held?.result);
    stop();
    const before = [await count(), answer];
    Object.assign(held, { isCommitHeld: false, isReplyHeld: false }).link.flow();
    return [...before, await patience.within('the answer', writing), await count()];
  };
  return { url: store.url, withLateCommit };
}

for (const [name, start] of Object.entries({
  pg: nodePostgres,
  'postgres.js': postgresJs,
  psycopg: (url) => python('Psycopg', url),
})) {
  t.test(`${name} cannot tell that its commit came late`, async (t) => {
    const { url, withLateCommit } = await open(t);
    const client = await start(url);
    t.teardown(() => client.close());
    t.same(await withLateCommit(client.add), [0, undefined, 1, 1]);
    t.same(await withLateCommit(client.add), [1, undefined, 2, 2]);
    t.equal(await client.add(), 3);
  });
}

t.test(
  'each form of a query gets the answer that it would have got, and leaves its connection as it would have',
  async (t) => {
    const { url, withLateCommit } = await open(t);
    const client = new pg.Client(url).on('error', () => {});
    await client.connect();
    t.teardown(() => client.end());
    const tags =
      (...query) =>
      () =>
        client.query(...query).then((results) =>
          [results]
            .flat()
            .map(({ command }) => command)
            .join(),
        );
    const ADD = 'update counter set n = n + 1';
    t.same(await withLateCommit(tags(ADD)), [0, undefined, 'UPDATE', 1]);
    t.same(await withLateCommit(tags(`${ADD}; ${ADD}`)), [1, undefined, 'UPDATE,UPDATE', 3]);
    t.same(await withLateCommit(tags(`begin; ${ADD}; commit; -- done`)), [3, undefined, 'BEGIN,UPDATE,COMMIT', 4]);
    for (const query of [[`${ADD} / 0`], [`${ADD} / $1`, [0]]])
      t.same(await withLateCommit(tags(...query)), [4, undefined, '22012', 4], 'an error in the statement');
    for (const query of [['insert into counter values (4)'], ['insert into counter values ($1)', [4]]])
      t.same(await withLateCommit(tags(...query)), [4, undefined, '23505', 4], 'an error at the commit');
    t.same(await withLateCommit(tags(`begin; ${ADD} / 0; commit`)), [4, undefined, '22012', 4]);
    await t.rejects(client.query('select 1'), { code: '25P02' }, 'the transaction that failed is still open');
  },
);
