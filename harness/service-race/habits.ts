// What the subject does apart from its replies: commands that come late, polls, and a worker that takes jobs from a queue.
import { vacuous } from '../../assertions/verdict.ts';
import { formatCommand, shorten } from '../../basics/text.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { changesBetween, type Item } from '../stores/data/item.ts';
import type { Comparison } from '../stores/data/outcome.ts';
import { Background, type Sighting, type Sightings } from '../stores/self-made.ts';

/** Everything here is named by the shape of its command or call. */
export class Habits {
  /** They are never held. */
  readonly background = new Background();
  readonly #late = new Set<string>();
  /** The polls of what a request writes, and the commands that followed them. */
  readonly #queuePolls = new Set<string>();
  readonly #jobs = new Set<string>();
  readonly #graceMs: number;

  constructor(graceMs: number) {
    this.#graceMs = graceMs;
  }

  /** Call just after the requests have ended. It gives the notes on what it has found. */
  async learn(sightings: Sightings, comparison: Comparison, ms: number): Promise<string[]> {
    const { background } = this;
    const late = await sightings.watch(ms);
    for (const shape of sightings.pollsOfRequests((name) => comparison.ignores(name)))
      if (!this.#jobs.has(shape)) this.#queuePolls.add(shape);
    for (const shape of late) (sightings.followed(shape, this.#queuePolls) ? this.#jobs : this.#late).add(shape);
    for (const shape of this.#jobs) background.marks.set(shape, []);
    for (const shape of background.shapes) this.#late.delete(shape);
    const leftOut = sightings.selfWritten([...this.#queuePolls, ...this.#jobs]);
    comparison.leaveOut(leftOut);

    const named = (set: Iterable<string>): string =>
      [...set].map((shape) => shorten(sightings.isOfStore(shape) ? shape : 'a call to an upstream', 100)).join(' and ');
    return [
      background.shapes.length > 0 && `the subject sends ${named(background.shapes)} by itself, so that is never held`,
      leftOut.length > 0 && `only the subject's own polls write ${leftOut.join(' and ')}, so that is not compared`,
      this.#queuePolls.size > 0 && `each order waits until ${named(this.#queuePolls)} has nothing more to do`,
      this.#late.size > 0 &&
        `${named(this.#late)} came after the reply, so each request gets up to ${formatDuration(this.#graceMs)} for that`,
    ].filter((note) => note !== false);
  }

  isPoll(sighting: Sighting): boolean {
    return this.background.includes(sighting) && !this.#jobs.has(sighting.shape);
  }

  /** A job's commands are never held, and so neither are a request's own of the same shape. It says so if there are any. */
  unheldIn(sightings: Sightings): string | undefined {
    const shared = sightings.beforeFeeding(this.#queuePolls).filter((shape) => this.#jobs.has(shape));
    return shared.length === 0
      ? undefined
      : `a request's ${shared.map((shape) => shorten(shape, 100)).join(' and ')} was in no order, since a worker sends the same; turn the worker off for the race`;
  }

  /** A request is not over until what it is known to cause late has come, or has had the grace to. */
  awaitLate(sightings: Sightings): Promise<void> {
    return awaitMore(sightings, this.#late, 1, this.#graceMs);
  }

  /** Waits until a whole turn of each poll of a queue has changed nothing. */
  async awaitWorkers(sightings: Sightings, read: () => Promise<Item[]>): Promise<void> {
    if (this.#queuePolls.size === 0) return;
    const giveUpAt = realTime.now() + 10 * this.#graceMs;
    sightings.take();
    for (let before = await read(); ;) {
      // A job is done by the time of the poll after the one that took it.
      await awaitMore(sightings, this.#queuePolls, 2, 3 * this.#graceMs);
      if (this.#jobs.size === 0) this.#learnJobs(sightings);
      const now = await read();
      const moving = [...new Set(changesBetween(withoutTtls(before), withoutTtls(now)).map(({ name }) => name))];
      if (moving.length === 0) return;
      if (realTime.now() > giveUpAt)
        throw vacuous(
          `nothing was judged: the subject keeps changing ${moving.slice(0, 5).join(' and ')} by itself, and a request may write there too; if none does, pass ${formatCommand(['--ignore', ...moving.slice(0, 1)])}`,
        );
      before = now;
    }
  }

  /** A job that was done while the watched requests still ran was not seen to come late. A later run may show it. */
  #learnJobs(sightings: Sightings): void {
    for (const sighting of sightings.take()) {
      const { shape } = sighting;
      if (this.background.includes(sighting) || this.#late.has(shape) || !sightings.followed(shape, this.#queuePolls))
        continue;
      this.#jobs.add(shape);
      this.background.marks.set(shape, []);
    }
  }
}

/** The end of a TTL is not read to the millisecond. */
function withoutTtls(items: Item[]): Item[] {
  return items.map((item) => ({ ...item, fields: item.fields.filter(([label]) => label !== 'ttl') }));
}

async function awaitMore(sightings: Sightings, wanted: ReadonlySet<string>, times: number, ms: number): Promise<void> {
  const giveUpAt = realTime.now() + ms;
  const goals = [...wanted].map((shape) => ({ shape, count: sightings.countOf(shape) + times }));
  while (goals.some(({ shape, count }) => sightings.countOf(shape) < count) && realTime.now() < giveUpAt)
    await realTime.sleep(1);
}
