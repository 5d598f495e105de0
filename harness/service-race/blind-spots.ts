// A race in which every order fitted is a pass only if a lost write would not have fitted too.
import type { Finding } from '../../assertions/verdict.ts';
import { formatCommand } from '../../basics/text.ts';
import type { Waiting } from '../race/store-steps.ts';
import { withoutIds } from '../stores/data/item.ts';
import { isHiddenBy, writesIn, type Write } from '../stores/data/writes.ts';
import type { Meaning } from '../stores/relay/conversation.ts';
import type { Run } from './one-run.ts';
import type { Runner } from './runner.ts';

/** Stands for every key or table, where a command has no footprint. */
const ANY = '';

export class BlindSpots {
  /** The commands that read a key or a table which their actor then wrote. */
  readonly #reads = new Map<string, { isTable: boolean; name: string; meaning: Meaning }>();

  add({ commands }: Run): void {
    const written = new Map<string, Set<string>>();
    for (const waiting of commands.toReversed()) {
      const { owner, store, meaning } = waiting;
      const later = written.get(owner + store.kind) ?? new Set<string>();
      written.set(owner + store.kind, later);
      const { reads = [ANY], writes = meaning.isRead ? [] : [ANY] } = namesOf(waiting);
      // One statement can read and then write, as a function does.
      if (meaning.overlap?.isCompound()) for (const name of writes) later.add(name);
      const rewritten = reads.includes(ANY)
        ? later
        : [...reads, ...writes].filter((name) => later.has(name) || later.has(ANY));
      for (const name of rewritten)
        this.#reads.set(`${name} ${meaning.shape}`, { isTable: store.kind !== 'redis', name, meaning });
      for (const name of writes) later.add(name);
    }
  }

  /** It watches one more run, to see what each actor writes. */
  async finding(runner: Runner): Promise<Finding | undefined> {
    const { actors, service, comparesCalls } = runner.settings;
    const blanks = runner.blanks.all.filter(({ isStored }) => isStored);
    if (blanks.length === 0 && service.settings.ignore.length === 0) return undefined;
    const runs = [await runner.runSoundly({ actors, readsTurns: true })];
    const writes = writesIn(runs[0]?.turns ?? []);
    if (blanks.some(({ place }) => !writes.some((write) => write.place === place))) {
      runs.push(await runner.runSoundly({ actors: actors.toReversed(), readsTurns: true }));
      writes.push(...writesIn(runs[1]?.turns ?? []));
    }
    // An id that differs from run to run, though it was there before, is picked at random. Two picks seldom meet by chance.
    const isPick = ({ place, someId }: Write): boolean =>
      someId !== undefined &&
      blanks.some((blank) => blank.kind === 'id' && blank.place === place) &&
      runner.isSeeded(someId);
    const hidden = writes.filter((write) => isHiddenBy(write, blanks) || isPick(write));
    const vacuous = (message: string): Finding => ({ verdict: 'vacuous', message });
    const placesOf = (some: Write[]): string[] => [...new Set(some.map(({ place }) => place))];
    const atRisk = placesOf(hidden.filter((write) => this.#isReadFirst(write)));
    if (atRisk.length > 0)
      return vacuous(
        `no order broke serial, but the requests read and then write ${atRisk.join(' and ')}, which differs so much from run to run that a lost update would not show; make it repeat or, if it does not matter, pass ${formatCommand(atRisk.flatMap((place) => ['--ignore', place]))}`,
      );
    const hasCalls = comparesCalls && runs.some(({ calls }) => calls.size > 0);
    if (hasCalls || writes.some((write) => !write.isStamp && !hidden.includes(write))) return undefined;
    if (hidden.length > 0)
      return vacuous(
        `nothing was judged: all that the requests store differs from run to run (${placesOf(hidden).join('; ')}), so a lost update would not show; make it repeat`,
      );
    const all = runs.flatMap(({ turns }) =>
      writesIn(turns.map(({ withIgnored: changes, span }) => ({ changes, span }))),
    );
    const ignored = placesOf(all.filter(({ place }) => !writes.some((write) => write.place === place)));
    return ignored.length === 0
      ? undefined
      : vacuous(
          `nothing was judged: all that the requests store is ignored (${ignored.slice(0, 5).join('; ')}), so a lost update would not show; ignore less`,
        );
  }

  #isReadFirst({ isTable, name, field }: Write): boolean {
    const own = withoutIds(name);
    return [...this.#reads.values()].some(
      (read) => read.isTable === isTable && (read.name === ANY || read.name === own) && read.meaning.shows(field),
    );
  }
}

function namesOf({ meaning }: Waiting): { reads?: string[]; writes?: string[] } {
  const { reads, writes } = meaning.footprint() ?? {};
  return { reads: reads?.map(withoutIds), writes: writes?.map(withoutIds) };
}
