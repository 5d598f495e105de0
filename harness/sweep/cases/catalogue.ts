// Every case of a sweep, simplest first. An answer of 5,000 messages has millions, of which a run plays a few hundred.
// So the cases of a stretch of positions are kept once, and made for one position only when they are asked for.
import { globMatcher } from '../../../basics/glob.ts';
import { InputError } from '../../../basics/input/input-error.ts';
import { turnGiver } from '../../../basics/time/turns.ts';
import type { Position, SweepCase } from './case.ts';
import { positionAfter, STAND_IN } from './places.ts';

/** Cases that follow each other, and come again at each position from `first` to `last`. */
interface Group {
  cases: SweepCase[];
  first: number;
  last: number;
}

interface Place {
  group: Group;
  groupIndex: number;
  index: number;
}

export class Catalogue {
  readonly #groups: Group[] = [];
  /** By id in lower case, with the stand-in for a position in a stretch. */
  readonly #places = new Map<string, Place[]>();
  readonly #canPlay: (sweepCase: SweepCase) => boolean;
  readonly #isPlayable = new Map<SweepCase, boolean>();

  /** `canPlay` says whether the upstream's protocol can carry a case. It is slow, so it is asked only of chosen ones. */
  constructor(cases: SweepCase[], canPlay: (sweepCase: SweepCase) => boolean = () => true) {
    this.#canPlay = canPlay;
    for (const each of cases) {
      const stretch = stretchOf(each);
      const latest = this.#groups.at(-1);
      const group =
        stretch && latest?.first === stretch.sent
          ? latest
          : { cases: [], first: stretch?.sent ?? 0, last: stretch?.through ?? 0 };
      if (group !== latest) this.#groups.push(group);
      const place = { group, groupIndex: this.#groups.length - 1, index: group.cases.push(each) - 1 };
      const key = each.id.toLowerCase();
      this.#places.set(key, [...(this.#places.get(key) ?? []), place]);
    }
  }

  /** None of them is in a stretch. */
  get defaultIds(): string[] {
    return this.#groups.flatMap(({ cases }) => cases.flatMap(({ id, isDefault }) => (isDefault ? [id] : [])));
  }

  has(id: string): boolean {
    return this.#locate(id) !== undefined;
  }

  named(id: string): SweepCase {
    const { kept, sent } = this.#require(id);
    return caseAt(kept, sent);
  }

  /** The answer is the same all along a stretch, so it is worked out once. */
  canPlay(id: string): boolean {
    const { kept, group } = this.#require(id);
    const isPlayable = this.#isPlayable.get(kept) ?? this.#canPlay(caseAt(kept, group.first));
    this.#isPlayable.set(kept, isPlayable);
    return isPlayable;
  }

  inOrder(ids: Iterable<string>): SweepCase[] {
    return [...ids]
      .map((id) => this.#require(id))
      .sort((a, b) => a.groupIndex - b.groupIndex || a.sent - b.sent || a.index - b.index)
      .map(({ kept, sent }) => caseAt(kept, sent));
  }

  /** The ids that one of these globs matches, in order. */
  async *matching(globs: string[], signal?: AbortSignal): AsyncGenerator<string> {
    const matchers = globs.map(globMatcher);
    const giveTurn = turnGiver(signal);
    for (const { cases, first, last } of this.#groups) {
      for (let sent = first; sent <= last; sent++) {
        for (const each of cases) {
          const id = idAt(each.id, sent);
          if (matchers.some((matches) => matches(id))) yield id;
        }
        await giveTurn();
      }
    }
  }

  /** What a mistyped id may have been meant for. Of a stretch, it has the position that is nearest to the typed one. */
  idsNear(typed: string): string[] {
    const sent = Number(/after-(\d+)/i.exec(typed)?.[1] ?? 0);
    return this.#groups.flatMap(({ cases, first, last }) =>
      cases.map(({ id }) => idAt(id, Math.min(Math.max(sent, first), last))),
    );
  }

  #require(id: string): Place & { kept: SweepCase; sent: number } {
    const found = this.#locate(id);
    if (!found) throw new InputError(`there is no case ${id}`);
    return { ...found, kept: found.group.cases[found.index] as SweepCase };
  }

  #locate(typed: string): (Place & { sent: number }) | undefined {
    const id = typed.toLowerCase();
    const [own] = this.#places.get(id) ?? [];
    if (own) return { ...own, sent: own.group.first };
    const [, before, number, after] = /^(.*\/)after-([1-9]\d*)(\/.*)$/.exec(id) ?? [];
    const sent = Number(number);
    const place = this.#places
      .get(`${before}${STAND_IN}${after}`)
      ?.find(({ group }) => group.first <= sent && sent <= group.last);
    return place && { ...place, sent };
  }
}

function stretchOf(sweepCase: SweepCase): Position | undefined {
  return 'position' in sweepCase && 'through' in sweepCase.position ? sweepCase.position : undefined;
}

function idAt(id: string, sent: number): string {
  return id.replace(STAND_IN, `after-${sent}`);
}

function caseAt(kept: SweepCase, sent: number): SweepCase {
  if (!stretchOf(kept) || !('target' in kept)) return kept;
  const position = positionAfter(sent, kept.target);
  return {
    ...kept,
    position,
    id: idAt(kept.id, sent),
    repeatedId: kept.repeatedId && idAt(kept.repeatedId, sent),
    story: kept.story.replace(STAND_IN, position.words),
  } as SweepCase;
}
