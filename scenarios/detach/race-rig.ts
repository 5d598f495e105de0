// What the three races share: a fresh gateway with one detached turn, and what must hold in every order.
import type { Control, Reply, Run, ScenarioOptions } from 'soak-harness';
import { GROWTH, PREFIX, startRig, type Fake, type Question, type Rig } from './rig.ts';

/** The upstream has finished the turn before the race starts, so the gateway never pauses to poll. */
export const RACES: ScenarioOptions = { clock: 'virtual', quiet: 0 };

const TOKENS = 330;
const ACCOUNTS = ['account-a', 'account-b'];

export interface RaceRig extends Rig {
  question: Question;
  owner: string;
  /** Covers the detach and all that follows. */
  control: Control;
  expectSound(this: void, replies: (Reply | undefined)[]): Promise<void>;
}

export async function startDetached(run: Run, fake: Fake): Promise<RaceRig> {
  const { agent, upstream } = fake;
  // A call that waits at a hold must not time out when the clock jumps.
  const rig = await startRig(run, { accounts: ACCOUNTS, upstreamTimeoutMs: 3_600_000, pollMs: 60_000 }, fake);
  const question = rig.ask('question');
  const since = await run.mark();
  await rig.gateway.call(question.request, { cutAfterWrite: PREFIX });
  const control = await since.saw('the turn is detached', async () => (await rig.entries()).length === 1);
  question.turn.grow();
  question.turn.finish();

  async function expectBilledOnce(answered: string[]): Promise<void> {
    const reads = await control.read(upstream.calls('ReadUsage'));
    const usageCalls = reads === 0 ? [] : upstream.recent('ReadUsage').slice(-reads);
    const billed = usageCalls.map(({ message }) => message.conversation as string);
    run.equal(billed, [...new Set(billed)], 'the turns whose usage was read');
    run.equal(answered, [...new Set(answered)], 'the turns that were served');
    run.equal(
      answered.filter((turn) => !billed.includes(turn)),
      [],
      'the turns that were served and not billed',
    );
    await control.counted('bills', billed.length);
    for (const account of ACCOUNTS) {
      const owned = billed.filter((turn) => agent.ownerOf(turn) === account);
      await control.counted(`tokens_billed{account="${account}"}`, TOKENS * owned.length);
    }
  }

  async function expectAccountedFor(): Promise<void> {
    const entries = await rig.entries();
    for (const { claimed, bytes } of entries) {
      run.equal(claimed, false, 'whether an entry is still claimed');
      run.equal([PREFIX.length, (PREFIX + GROWTH).length].includes(bytes), true, `${bytes} bytes are a whole snapshot`);
    }
    await control.gauge('entries', entries.length);
    await control.gauge(
      'bytes',
      entries.reduce((sum, { bytes }) => sum + bytes, 0),
    );
  }

  return {
    ...rig,
    question,
    control,
    owner: ACCOUNTS[0] ?? '',
    async expectSound(replies) {
      const answers = replies.filter((reply): reply is Reply => reply?.text.includes('[DONE]') ?? false);
      for (const reply of answers) rig.expectWhole(reply);
      await expectBilledOnce(answers.map(({ headers }) => String(headers['x-conversation']).replace(/^\d+\//, '')));
      await control.atMost('serve', 1);
      await control.counted('billed_detached', await control.read('serve'));
      await control.gauge('leases', 0);
      await expectAccountedFor();
    },
  };
}
