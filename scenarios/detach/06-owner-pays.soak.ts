import { scenario } from 'soak-harness';
import { HISTORY, startRig, SUITE } from './rig.ts';

export default scenario(
  'SOAK-6',
  { ...SUITE, title: 'the owner pays for a follow-up, from its offset' },
  async (run) => {
    const { upstream, ask, admin, detach, expectResume, expectTotals } = await startRig(run);

    const cycles = await run.cycles(async (cycle) => {
      const question = ask(`follow-up ${cycle}`, { followUp: true });
      const admitted = await detach(question);
      await admitted.counted(upstream.calls('SendMessage'), 1);
      const owner: string = upstream.recent('SendMessage').at(-1)?.message.account;
      const [next] = await admin<string[]>('GET /admin/accounts');
      run.equal(next !== owner, true, 'another account is next in line');

      const served = await expectResume(question, 110);
      await served.counted(upstream.calls('ReadUsage'), 1);
      run.equal(
        upstream.recent('ReadUsage').at(-1)?.message.offset,
        HISTORY.usage,
        'the offset that usage is read from',
      );
      await served.counted(`tokens_billed{account="${owner}"}`, 110);
      await served.counted({ msg: 'turn billed', account: owner, tokens: 110 }, 1);
      await served.without(`tokens_billed{account="${next}"}`);
    });
    await expectTotals(cycles, { claims: 1, bills: 1, aborts: 1 });
  },
);
