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
}

export class FakeAgent {
  readonly #questions = new Map<string, Progress>();
  readonly #conversations = new Map<string, Conversation>();
  readonly #holdsSteps: boolean;
  #started = 0;

  readonly routes: Route[] = [
    this.#route('StartConversation', () => [
      { send: { conversation: this.open({ steps: 0, usage: 0 }), generation: 1 } },
    ]),
    this.#turnRoute('SendMessage', (conversation, { message }) => {
      conversation.turn = this.#questions.get(message.text as string);
      return [{ send: {} }];
    }),
    this.#turnRoute('ReadStatus', ({ turn, history }) => [
      { send: { idle: turn?.idle ?? true, generation: 1, stepCount: history.steps, usageCount: history.usage } },
    ]),
    this.#turnRoute('ReadSteps', (conversation, { message }) => [
      ...(this.#holdsSteps ? [{ hold: 'steps' }] : []),
      { send: () => ({ steps: stepsOf(conversation).slice(message.offset as number) }) },
    ]),
    this.#turnRoute('ReadUsage', (_, { message }) => [
      {
        send: {
          records: message.offset === HISTORY.usage ? [USAGE_RECORD] : [USAGE_RECORD, USAGE_RECORD, USAGE_RECORD],
        },
      },
    ]),
  ];

  constructor({ holdsSteps = false } = {}) {
    this.#holdsSteps = holdsSteps;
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

function stepsOf({ history, turn }: Conversation): { text: string }[] {
  const earlier = Array.from({ length: history.steps }, () => ({ text: 'An earlier answer. ' }));
  return turn ? [...earlier, { text: turn.text }] : earlier;
}
