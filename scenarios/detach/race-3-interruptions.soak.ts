import { scenario, type Call } from 'soak-harness';
import { RACES, startDetached } from './race-rig.ts';
import { PREFIX, startFake } from './rig.ts';

const title = "a resume against a drain, an account's removal and a second cut";

export default scenario('RACE-3', { ...RACES, title }, async (run) => {
  const fake = await startFake(run, ['steps', 'usage']);

  // It has more orders than one sample takes, so each cycle of a long run tries others.
  await run.cycles(() =>
    run.race(
      'interrupted resume',
      async (order) => {
        const { gateway, upstream, question, owner, control, admin, expectSound, expectEmpty } = await startDetached(
          run,
          fake,
        );
        let call: Call | undefined;
        const { resume, retry } = await order.play({
          actions: {
            resume: () => (call = gateway.start(question.request)).reply(),
            cut: { when: () => call?.isOpen, run: () => call?.cut() },
            retry: { after: 'cut', run: () => gateway.call(question.request) },
            drain: () => admin('POST /admin/drain'),
            removal: () => admin(`DELETE /admin/accounts/${owner}`),
          },
          holds: [upstream.hold('steps'), upstream.hold('usage')],
        });

        await expectSound([resume, retry]);
        run.match((retry ?? resume).text, '[DONE]', 'the answer of the last request');
        await expectEmpty(control);
        for (const series of [
          're_detach',
          'evict{cause="drain"}',
          'evict{cause="account_removed"}',
          'refuse{reason="drain"}',
        ])
          order.sometimes(`${series} moved`, (await control.read(series)) > 0);
        order.sometimes('a client left a turn that was billed', (await control.read('bills')) === 2);
      },
      { orders: 150 },
    ),
  );

  // An entry that is evicted while it is claimed can be followed by another under the same key.
  await run.race('successor', async (order) => {
    const { gateway, upstream, question, owner, control, ask, admin, entries, expectSound } = await startDetached(
      run,
      fake,
    );
    const { resume } = await order.play({
      actions: {
        resume: () => gateway.call(question.request),
        removal: () => admin(`DELETE /admin/accounts/${owner}`),
        twin: { after: 'resume', run: () => gateway.call(ask('question').request, { cutAfterWrite: PREFIX }) },
      },
      holds: [upstream.hold('steps')],
    });

    const successors = (await control.read('admit')) - 1;
    run.equal((await entries()).length, successors, 'the entries left, which only the twin can have made');
    await expectSound([resume]);
    order.sometimes('the twin was refused as a duplicate', successors === 0);
  });
});
