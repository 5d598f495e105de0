// One upstream turn: how it starts, and how its text is polled and passed on.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Step } from './agent-client.ts';
import type { Answer, Usage } from './answer.ts';
import type { Lease } from './instances.ts';
import { UpstreamError } from './transport.ts';

/** All that is needed to carry a turn on. A copy of it is a snapshot. */
export interface Turn {
  /** The owner, who is billed. */
  account: string;
  instance: number;
  generation: number;
  conversation: string;
  stepOffset: number;
  usageOffset: number;
  deadlineAt: number;
  /** The text so far, unfiltered. */
  chunks: string[];
  /** How much of each step the chunks hold. There is none until a batch has been applied. */
  consumed: number[] | undefined;
  /** While this is set, the chunks are ahead of `consumed`. */
  midBatch: boolean;
  hasToolCall: boolean;
}

export interface Question {
  text: string;
  /** Set for a follow-up. */
  conversation: string | undefined;
  account: string;
  deadlineAt: number;
}

export async function startTurn({ agent, instance }: Lease, question: Question, signal: AbortSignal): Promise<Turn> {
  const { text, account, deadlineAt } = question;
  const { conversation, generation, stepCount, usageCount } =
    question.conversation === undefined
      ? { stepCount: 0, usageCount: 0, ...(await agent.call('StartConversation', { account }, signal)) }
      : {
          conversation: question.conversation,
          ...(await agent.call('ReadStatus', { conversation: question.conversation }, signal)),
        };
  await agent.call('SendMessage', { conversation, account, text }, signal);
  return {
    account,
    instance,
    generation,
    conversation,
    stepOffset: stepCount,
    usageOffset: usageCount,
    deadlineAt,
    chunks: [],
    consumed: undefined,
    midBatch: false,
    hasToolCall: false,
  };
}

/** Whether the turn has ended upstream. It throws `not_found` if the instance has lost the turn. */
export async function isIdle(
  { agent }: Lease,
  { conversation, generation }: Turn,
  signal: AbortSignal,
): Promise<boolean> {
  const status = await agent.call('ReadStatus', { conversation }, signal);
  if (status.generation !== generation) throw new UpstreamError('not_found', 'the instance has restarted');
  return status.idle;
}

/** Resolves once the turn is served: the upstream is idle, and the client is still there. */
export async function relay(
  lease: Lease,
  turn: Turn,
  answer: Answer,
  pollMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (;;) {
    // Status comes first, so that the steps read after an idle status are the last.
    const idle = await isIdle(lease, turn, signal);
    const { steps } = await lease.agent.call(
      'ReadSteps',
      { conversation: turn.conversation, offset: turn.stepOffset },
      signal,
    );
    await applyBatch(turn, steps, answer);
    signal.throwIfAborted();
    if (idle) return;
    await sleep(pollMs, undefined, { signal });
  }
}

async function applyBatch(turn: Turn, steps: Step[], answer: Answer): Promise<void> {
  turn.midBatch = true;
  for (const [index, { text, tool }] of steps.entries()) {
    const consumed = turn.consumed?.[index];
    const growth = text.slice(consumed ?? 0);
    if (growth !== '') {
      turn.chunks.push(growth);
      await answer.text(growth);
    }
    if (tool !== '' && consumed === undefined) {
      turn.hasToolCall = true;
      await answer.toolCall(tool);
    }
  }
  turn.consumed = steps.map(({ text }) => text.length);
  turn.midBatch = false;
}

const USAGE_ATTEMPTS = 3;

/** It takes no signal: a served turn is billed even if its client leaves now. */
export async function readUsage({ agent }: Lease, { conversation, usageOffset }: Turn): Promise<Usage> {
  for (let attempt = 1; ; attempt++) {
    try {
      const { records } = await agent.call('ReadUsage', { conversation, offset: usageOffset });
      return {
        input: records.reduce((sum, { inputTokens }) => sum + inputTokens, 0),
        output: records.reduce((sum, { outputTokens }) => sum + outputTokens, 0),
      };
    } catch (error) {
      if (attempt === USAGE_ATTEMPTS) throw error;
    }
  }
}
