// Finds the stores at which the requests share one connection. There, no command can overtake another, as it could if the
// requests went to two instances of the service.
import { groupBy } from '../../basics/group-by.ts';
import { isMixed, type Run } from './one-run.ts';

interface Use {
  /** Whether the commands of two actors have waited at the relay on one connection. */
  hasQueued: boolean;
  mostLinks: number;
  mostActors: number;
  /** By one actor in one run. */
  mostCommands: number;
  /** The lists of commands in the runs with one actor at a time, and in the others. */
  serial: Set<string>;
  raced: Set<string>;
}

export class SharedConnections {
  readonly #uses = new Map<string, Use>();
  #mostSteps = 0;

  add({ commands, steps }: Run): void {
    const owners = steps.map(({ cell }) => cell?.action ?? '');
    const mostOf = (all: string[]): number =>
      Math.max(0, ...[...groupBy(all, String).values()].map(({ length }) => length));
    this.#mostSteps = Math.max(this.#mostSteps, mostOf(owners));
    for (const [{ kind, hasSharedConnection }, own] of groupBy(commands, ({ store }) => store)) {
      const use = this.#uses.get(kind) ?? newUse();
      this.#uses.set(kind, use);
      use.hasQueued ||= hasSharedConnection;
      use[isMixed(owners) ? 'raced' : 'serial'].add(own.map(({ meaning }) => meaning.shape).join('\n'));
      if (isMixed(owners)) {
        use.mostLinks = Math.max(use.mostLinks, new Set(own.map(({ command }) => command.link)).size);
        continue;
      }
      use.mostActors = Math.max(use.mostActors, new Set(own.map(({ owner }) => owner)).size);
      use.mostCommands = Math.max(use.mostCommands, mostOf(own.map(({ owner }) => owner)));
    }
  }

  get stores(): string[] {
    // Redis runs a command as one, so a request that starts and sends only that has nothing to overtake.
    const matters = (kind: string): boolean => kind !== 'redis' || this.#mostSteps > 2;
    return [...this.#uses].flatMap(([kind, use]) =>
      matters(kind) && (use.hasQueued || queuesInside(use)) ? kind : [],
    );
  }
}

/**
 * Some drivers keep their queue inside the subject, where it looks like a lock of the service's own. But a lock keeps a
 * request's commands together, and is not taken for a single one.
 */
function queuesInside({ mostLinks, mostActors, mostCommands, serial, raced }: Use): boolean {
  return mostLinks === 1 && mostActors > 1 && (mostCommands === 1 || [...raced].some((each) => !serial.has(each)));
}

function newUse(): Use {
  return { hasQueued: false, mostLinks: 0, mostActors: 0, mostCommands: 0, serial: new Set(), raced: new Set() };
}
