// The port that the subject takes for its store.
import { Listener } from '../../../upstreams/wire/listener.ts';
import { ignore } from '../../../upstreams/wire/wire.ts';
import type { Conversation } from './conversation.ts';
import { Link, type Command, type LinkEvents } from './link.ts';

export class Relay {
  readonly links = new Set<Link>();
  readonly listener: Listener;

  constructor(serverPort: number, converse: () => Conversation, events: LinkEvents) {
    const onEnd = (link: Link): void => {
      this.links.delete(link);
      events.onEnd(link);
    };
    this.listener = new Listener(
      0,
      (client) => void this.links.add(new Link(client, serverPort, converse(), { ...events, onEnd })),
      ignore,
    );
  }

  /** For each connection, the command that the server is working on, unless its answer need never come. */
  get running(): Command[] {
    return [...this.links].flatMap(({ unanswered }) => {
      const [first] = unanswered.values();
      if (!first || first.awaitsCommit) return [];
      const isPrompt = first.request.reply === 'prompt' || (first.request.meaning?.mayBlock && !first.isBackground);
      return isPrompt && [...unanswered.values()].some((each) => !each.isBackground) ? [first] : [];
    });
  }

  flow(): void {
    for (const link of this.links) link.flow();
  }

  /** As when the server shuts down. */
  goDown(): void {
    this.listener.refuse();
    for (const link of this.links) link.close(link.conversation.farewell);
  }
}
