// A race in which every order fitted is a pass only if a lost write would not have fitted too.
import type { Finding } from '../../assertions/verdict.ts';
import { formatCommand } from '../../basics/text.ts';
import { withoutIds } from '../stores/data/item.ts';
import { isHiddenBy, writesIn, type Write } from '../stores/data/writes.ts';
import type { Meaning } from '../stores/relay/conversation.ts';
import type { Run } from './one-run.ts';
import { MAY_HAVE_COUNT, testOfRandomWords } from './random-words.ts';
import type { Runner } from './runner.ts';

/** Stands for every key or table, where a command has no footprint. */
const ANY = '';

export class BlindSpots {
  /** The commands that read a key or a table which their actor then wrote. */
  readonly #reads = new Map<string, { isTable: boolean; name: string; meaning: Meaning }>();

  add({ commands }: Run): void {
    const written = new Map<string, Set<string>>();
    for (const { owner, store, meaning } of commands.toReversed()) {
      const later = written.get(owner + store.kind) ?? new Set<string>();
      written.set(owner + store.kind, later);
      const { reads = [ANY], writes = meaning.isRead ? [] : [ANY] } = meaning.footprint() ?? {};
      // One statement can read and then write, as a function does.
      if (meaning.overlap?.isCompound()) for (const name of writes) later.add(name);
      const rewritten = reads.includes(ANY)
        ? later
        : [...reads, ...writes].filter((name) => later.has(name) || later.has(ANY));
      for (const name of [...rewritten].map(withoutIds))
        this.#reads.set(`${name} ${meaning.shape}`, { isTable: store.kind !== 'redis', name, meaning });
      for (const name of writes) later.add(name);
    }
  }

  /** It watches two more runs, to see what each actor writes. */
  async finding(runner: Runner): Promise<Finding | undefined> {
    const { actors, service, comparesCalls } = runner.settings;
    const blanks = runner.blanks.all.filter(({ isStored }) => isStored);
    if (blanks.length === 0 && service.settings.ignore.length === 0) return undefined;
    const runs = [
      await runner.runSoundly({ actors, readsTurns: true }),
      await runner.runSoundly({ actors: actors.toReversed(), readsTurns: true }),
    ];
    const byRun = runs.map(({ turns }) => writesIn(turns));
    const writes = byRun.flat();
    const hidden = writes.filter((write) => isHiddenBy(write, blanks));
    const mayFollowFromRead = testOfRandomWords(runner, runs, byRun);
    const vacuous = (message: string): Finding => ({ verdict: 'vacuous', message });
    const placesOf = (some: Write[]): string[] => [...new Set(some.map(({ place }) => place))];
    const atRisk = placesOf(
      writes.filter((write) => (hidden.includes(write) || mayFollowFromRead(write)) && this.#isReadFirst(write)),
    );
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

  #isReadFirst({ isTable, name, field, ids }: Write): boolean {
    const own = withoutIds(name);
    const shows = (meaning: Meaning): boolean => meaning.shows(field) || ids.some((id) => MAY_HAVE_COUNT.test(id));
    return [...this.#reads.values()].some(
      (read) => read.isTable === isTable && (read.name === ANY || read.name === own) && shows(read.meaning),
    );
  }
}
