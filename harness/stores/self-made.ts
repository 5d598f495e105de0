// Tells what a subject does by itself from what a request makes it do late.
import { groupBy } from '../../basics/group-by.ts';
import { realTime } from '../../basics/time/real-time.ts';
import type { Meaning } from './relay/conversation.ts';
import type { StoreKind } from './servers/backend.ts';

const FOLLOWING_MS = 30;
const KEPT = { recent: 5000, texts: 50 };

type Command = Meaning & { store: StoreKind };

/** A store's command, or a call to an upstream, whose text is the start of its body. */
export type Sighting = Pick<Meaning, 'shape'> & Partial<Command>;

/** What keeps coming with no request, by its shape. */
export class Background {
  /** Where a request's command has a poll's shape, these are the words, by their places, that only the poll has. */
  readonly marks = new Map<string, [at: number, word: string][]>();

  get shapes(): string[] {
    return [...this.marks.keys()];
  }

  includes({ shape, text }: Sighting): boolean {
    return this.marks.get(shape)?.every(([at, word]) => wordsOf(text)[at] === word) ?? false;
  }

  learn(idle: Sighting[], busy: Sighting[]): void {
    for (const shape of new Set(idle.map((each) => each.shape))) {
      const wordsIn = (all: Sighting[]): string[][] =>
        all.filter((each) => each.shape === shape).map(({ text }) => wordsOf(text));
      const [[first = [], ...others], during] = [wordsIn(idle), wordsIn(busy)];
      const steady = [...first.entries()].filter(
        ([at, word]) => others.length > 0 && others.every((each) => each[at] === word),
      );
      this.marks.set(
        shape,
        steady.filter(([at, word]) => during.some((each) => each[at] !== word)),
      );
    }
  }
}

/** All that a subject has sent. */
export class Sightings {
  readonly background: Background;
  /** By shape, the first few texts. */
  readonly #known = new Map<string, Map<string | undefined, Sighting>>();
  readonly #counts = new Map<string, number>();
  /** By shape, the one that came just before it the last time. */
  readonly #leaders = new Map<string, string | undefined>();
  #latest = { shape: '', atMs: -Infinity };
  #recent: Sighting[] = [];

  constructor(background: Background) {
    this.background = background;
  }

  /** Returns whether it is in the background. */
  add(sighting: Sighting): boolean {
    const [{ shape, text }, atMs] = [sighting, realTime.now()];
    if (shape !== this.#latest.shape)
      this.#leaders.set(shape, atMs - this.#latest.atMs < FOLLOWING_MS ? this.#latest.shape : undefined);
    this.#latest = { shape, atMs };
    const texts = this.#known.get(shape) ?? new Map<string | undefined, Sighting>();
    if (texts.size < KEPT.texts) this.#known.set(shape, texts.set(text, sighting));
    if (this.#recent.length < KEPT.recent) this.#recent.push(sighting);
    this.#counts.set(shape, this.countOf(shape) + 1);
    return this.background.includes(sighting);
  }

  countOf(shape: string): number {
    return this.#counts.get(shape) ?? 0;
  }

  isOfStore(shape: string): boolean {
    return this.#commands.some((each) => each.shape === shape);
  }

  /** Those that have come since the last call. */
  take(): Sighting[] {
    return this.#recent.splice(0);
  }

  /** Call just after a request has ended. It adds to the background, and gives the shapes that came late and not again. */
  async watch(ms: number, pause = (length: number): Promise<unknown> => realTime.sleep(length)): Promise<Set<string>> {
    const busy = this.take();
    await pause(ms);
    const first = this.take();
    // A poll that came once in that time comes again in this.
    if (first.length > 0) await pause(1.5 * ms);
    const second = this.take();
    const isPoll = ({ shape }: Sighting): boolean => second.some((each) => each.shape === shape);
    this.background.learn([...first.filter(isPoll), ...second], busy);
    return new Set(first.filter((each) => !isPoll(each)).map(({ shape }) => shape));
  }

  /** Whether it last came in a run of commands that one of these began. */
  followed(shape: string, leaders: ReadonlySet<string>): boolean {
    const chain = new Set([shape]);
    for (const each of chain) chain.add(this.#leaders.get(each) ?? each);
    return [...chain].some((each) => leaders.has(each));
  }

  /** Call once the subject has started. What it sent up to then, such as its tables, is no request's doing. */
  forgetStart(): void {
    this.#known.clear();
  }

  /** The shapes of the polls that may read what a request writes, apart from what is ignored. */
  pollsOfRequests(isIgnored: (name: string) => boolean): string[] {
    const writers = this.#commands.filter((each) => !each.isRead && !this.background.includes(each));
    const isFed = (poll: Command): boolean => writers.some((writer) => feeds(writer, poll, isIgnored));
    return this.#commands.filter((poll) => this.background.includes(poll) && isFed(poll)).map(({ shape }) => shape);
  }

  /** The shapes that first came before these polls had anything to find, and so not from a worker. */
  beforeFeeding(shapes: ReadonlySet<string>): string[] {
    const sides = groupBy(this.#commands, ({ shape }) => shapes.has(shape));
    const [polls = [], others = []] = [sides.get(true), sides.get(false)];
    const first = others.findIndex((each) => !each.isRead && polls.some((poll) => feeds(each, poll, () => false)));
    return [...new Set(others.slice(0, first + 1).map(({ shape }) => shape))];
  }

  /** The keys and tables that only the background writes, these shapes aside. Their changes say nothing of a request. */
  selfWritten(except: readonly string[] = []): string[] {
    const sides = groupBy(this.#commands, (each) => this.background.includes(each) && !except.includes(each.shape));
    const [own = [], others = []] = [sides.get(true), sides.get(false)];
    const written = own.flatMap(({ store, footprint }) =>
      (footprint()?.writes ?? []).filter((name) => !others.some((other) => touches(other, store, name))),
    );
    return [...new Set(written)];
  }

  get #commands(): Command[] {
    return [...this.#known.values()]
      .flatMap((texts) => [...texts.values()])
      .filter((each): each is Command => 'footprint' in each);
  }
}

function wordsOf(text = ''): string[] {
  return text.split(/[\s,()]+/);
}

function namesOf({ footprint }: Command): string[] | undefined {
  const { reads, writes = [] } = footprint() ?? {};
  return reads && [...reads, ...writes];
}

function feeds(writer: Command, poll: Command, isIgnored: (name: string) => boolean): boolean {
  const names = namesOf(poll)?.filter((name) => !isIgnored(name));
  return names ? names.some((name) => touches(writer, poll.store, name)) : writer.store === poll.store;
}

/** A view, a function, a trigger or a script can reach what it does not name. So with no footprint, it touches all. */
function touches(command: Command, store: StoreKind, name: string): boolean {
  return command.store === store && (namesOf(command)?.includes(name) ?? true);
}
