import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { ends, passes, play } from '../../support/play.ts';

const BANK = { routes: [{ match: '*', steps: [{ hold: 'charge' }, { send: 'paid' }] }] };
const QUIET = { quiet: 5 };

/** Two requests for one order. `makePay` gets the function that charges, which must be called once. */
function shop(makePay, host = {}) {
  const body = async (run) => {
    const bank = await run.upstream(BANK);
    await run.race('retry', async (order) => {
      const pay = makePay(() => fetch(bank.url).then((reply) => reply.text()), run);
      const since = await run.mark();
      await order.play({ actions: { pay, retry: { after: 'pay', run: pay } }, holds: [bank.hold('charge')] });
      await since.counted(bank.calls(), 1);
    });
  };
  return play(QUIET, body, host);
}

const checkThenAct = (pause) => (charge) => {
  let charging;
  return async () => {
    if (!charging) charging = (await pause(), charge());
    await charging;
  };
};
const actFirst = (pause) => (charge) => {
  let charging;
  return () => (charging ??= pause().then(charge));
};

const PAUSES = {
  'a sleep': () => sleep(10),
  'a long sleep': () => new Promise((resolve) => setTimeout(resolve, 4000)),
  'a callback': () => new Promise((resolve) => setTimeout(() => resolve(0), 300)),
};

for (const [name, pause] of Object.entries(PAUSES)) {
  t.test(`${name} is a step`, async (t) => {
    const { findings } = await ends(t, 'fail', /rose too far/, shop(checkThenAct(pause)));
    t.match(findings[0].case, /^retry@pay\/retry\+\/pay:@timer\//);
    await ends(t, 'fail', /rose too far/, shop(checkThenAct(pause), { onlyCase: findings[0].case }));
    t.match((await passes(t, shop(actFirst(pause)))).races, [{ search: 'exhausted', orders: 3 }]);
  });
}

t.test('pauses are told apart though they share a helper, with each other or with a heartbeat', async (t) => {
  const nap = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const twice = (charge, run) => {
    let isOn = true;
    run.defer(() => (isOn = false));
    void (async () => {
      while (isOn) await nap(3);
    })();
    const pay = checkThenAct(() => nap(3))(charge);
    return () => nap(3).then(pay);
  };
  await ends(t, 'fail', /rose too far/, shop(twice));
});

t.test("the timeout of a request that joins another's call is no step", async (t) => {
  const joins = (charge) => {
    let charging;
    return () =>
      Promise.race([(charging ??= charge()), new Promise((_, reject) => setTimeout(reject, 4000, new Error('late')))]);
  };
  await passes(t, shop(joins));
});

t.test('a case that leaves a pause out is not taken for another order', async (t) => {
  const played = shop(checkThenAct(PAUSES['a sleep']), { onlyCase: 'retry@pay/retry/pay:charge' });
  await ends(t, 'vacuous', /has changed since this case was found/, played);
});

t.test('heartbeats, TTLs and timeouts are no steps', async (t) => {
  const busy = (charge, run) => {
    let [charging, isOn] = [undefined, true];
    run.defer(() => (isOn = false));
    void (async () => {
      while (isOn) await sleep(7);
    })();
    return async () => {
      const timeout = setTimeout(() => console.error('timed out'), 4000);
      setTimeout(() => (charging = undefined), 3000).unref();
      AbortSignal.timeout(20);
      await (charging ??= charge());
      clearTimeout(timeout);
    };
  };
  t.match((await passes(t, shop(busy))).races, [{ search: 'exhausted', orders: 2 }]);
});

t.test('polling for a lock comes to an end', async (t) => {
  const polls = (charge) => {
    let state = 'new';
    return async () => {
      while (state === 'locked') await sleep(2);
      if (state === 'paid') return;
      state = 'locked';
      await charge();
      state = 'paid';
    };
  };
  t.match((await passes(t, shop(polls))).races, [{ search: 'exhausted' }]);
});

t.test('a wait for a timer that was no step is vacuous', async (t) => {
  const waits = () => new Promise((resolve) => setTimeout(() => resolve(0), 1200));
  const body = (run) =>
    run.race('slow', async (order) =>
      run.equal(await order.play({ actions: { waits, b: () => 1 } }), { waits: 0, b: 1 }),
    );
  await ends(t, 'vacuous', /the action waits waited for a setTimeout of 1.2 s/, play(QUIET, body));
});

t.test('no step is taken while a quietWhen condition is false', async (t) => {
  const race = (isDeclared: boolean) =>
    play({ quiet: 0 }, async (run) => {
      let [busy, overlaps] = [0, 0];
      if (isDeclared) run.quietWhen('the pool is idle', () => busy === 0);
      const act = () => {
        overlaps += busy++;
        setTimeout(() => busy--, 80);
      };
      await run.race('pool', async (order) => {
        await order.play({ actions: { a: act, b: act } });
        run.equal(overlaps, 0, 'overlaps');
      });
    });
  t.match((await passes(t, race(true))).notes, [/in no order of the race "pool" did two actions overlap/]);
  await ends(t, 'fail', /^overlaps/, race(false));
});
