// The fake upstream. A turn answers a prefix; told to grow, the prefix and its growth; told to finish, it goes idle.
import type { Route, Step, UpstreamCall } from 'soak-harness';

export const PREFIX = 'The first half of the answer, ';
export const GROWTH = 'and the second half.';
/** A follow-up's conversation has this many steps and usage records from earlier turns. */
export const HISTORY = { steps: 4, usage: 7 };

const USAGE_RECORD = { inputTokens: 100, outputTokens: 10 };

/** How far the upstream has got with a question. Every turn that asks it shares this. */
export class Progress {
  text = PREFIX;
  idle = false;
  /** The name of a tool that the turn calls after its text. */
  tool = '';

  grow(): void {
    this.text = PREFIX + GROWTH;
  }

  finish(): void {
    this.idle = true;
  }
}

interface Conversation {
  history: typeof HISTORY;
  /** Absent until a message is sent. */
  turn?: Progress;
  /** The account that the message was sent on. */
  owner?: string;
}

export type HoldName = 'status' | 'steps' | 'usage';

export class FakeAgent {
  readonly #questions = new Map<string, Progress>();
  readonly #conversations = new Map<string, Conversation>();
  readonly #holds: HoldName[];
  #generation = 1;
  #started = 0;

  readonly routes: Route[] = [
    this.#route('StartConversation', () => [
      { send: { conversation: this.open({ steps: 0, usage: 0 }), generation: this.#generation } },
    ]),
    this.#turnRoute('SendMessage', (conversation, { message }) => {
      conversation.turn = this.#questions.get(message.text as string);
      conversation.owner = message.account as string;
      return [{ send: {} }];
    }),
    this.#turnRoute('ReadStatus', ({ turn, history: { steps, usage } }) => [
      ...this.#hold('status'),
      { send: () => ({ idle: turn?.idle ?? true, generation: this.#generation, stepCount: steps, usageCount: usage }) },
    ]),
    this.#turnRoute('ReadSteps', (conversation, { message }) => [
      ...this.#hold('steps'),
      { send: () => ({ steps: stepsOf(conversation).slice(message.offset as number) }) },
    ]),
    this.#turnRoute('ReadUsage', (_, { message }) => [
      ...this.#hold('usage'),
      {
        send: {
          records: message.offset === HISTORY.usage ? [USAGE_RECORD] : [USAGE_RECORD, USAGE_RECORD, USAGE_RECORD],
        },
      },
    ]),
  ];

  constructor(holds: HoldName[] = []) {
    this.#holds = holds;
  }

  /** A new generation. It keeps its conversations or loses them, as a real instance may. */
  restart({ forgets }: { forgets: boolean }): void {
    this.#generation++;
    if (forgets) this.#conversations.clear();
  }

  ownerOf(conversation: string): string | undefined {
    return this.#conversations.get(conversation)?.owner;
  }

  ask(question: string): Progress {
    const progress = new Progress();
    this.#questions.set(question, progress);
    return progress;
  }

  open(history: typeof HISTORY): string {
    const id = `conversation-${++this.#started}`;
    this.#conversations.set(id, { history });
    return id;
  }

  /** Keeps the fake's own memory flat over a long run. */
  forget(question: string): void {
    const progress = this.#questions.get(question);
    this.#questions.delete(question);
    for (const [id, { turn }] of this.#conversations) if (turn === progress) this.#conversations.delete(id);
  }

  #hold(hold: HoldName): Step[] {
    return this.#holds.includes(hold) ? [{ hold }] : [];
  }

  #route(method: string, steps: (call: UpstreamCall) => Step[]): Route {
    return { match: `/agent.Agent/${method}`, steps };
  }

  #turnRoute(method: string, steps: (conversation: Conversation, call: UpstreamCall) => Step[]): Route {
    return this.#route(method, (call) => {
      const conversation = this.#conversations.get(call.message.conversation as string);
      return conversation ? steps(conversation, call) : [{ status: 'NOT_FOUND' }];
    });
  }
}

function stepsOf({ history, turn }: Conversation): { text: string; tool?: string }[] {
  const earlier = Array.from({ length: history.steps }, () => ({ text: 'An earlier answer. ' }));
  if (!turn) return earlier;
  return [...earlier, { text: turn.text }, ...(turn.tool ? [{ text: '', tool: turn.tool }] : [])];
}
