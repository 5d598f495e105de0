// Samples what the long-lived subjects hold between cycles, and judges the trend when the cycles end.
import { Query } from '../../assertions/counters/query.ts';
import type { ResourceSeries, Resources } from '../../assertions/ledger.ts';
import { LEAST_SAMPLES, trendOf } from '../../assertions/trend.ts';
import { vacuous } from '../../assertions/verdict.ts';
import { seededRandom } from '../../basics/input/seed.ts';
import { plural, formatAmount } from '../../basics/text.ts';
import type { Counts, Question } from '../agent/census.ts';
import {
  COLD_HEAP_TOLERANCE,
  describeGrowth,
  DETAIL_MS,
  toleranceOf,
  TRAITS,
  type Resource,
} from '../leaks/resources.ts';
import { GAUGES, SampleLog } from '../leaks/sample-log.ts';
import type { Watched } from '../leaks/watched.ts';
import { UNCOUNTED, usageOf } from '../process/proc.ts';
import type { LeakSettings } from './leak-settings.ts';
import type { Services } from './services.ts';

const LEAST_CYCLES = 100;
/** From here on a leak is looked into, by comparing two counts of what it is made of. */
const LAST_STRETCH = 0.9;
/** Up to here a heap is cold. */
const WARM_CYCLES = 1000;

/** This process is left out only where all the subjects are long-lived children. */
export function watchLeaks(services: Services, settings: LeakSettings, seed: number): LeakWatch {
  const { watched = [], hasOwnSubject, agents } = services;
  const ask = async (question: Question): Promise<Counts> => (await agents.own?.ask('count', question)) ?? {};
  const own: Watched = { name: 'the process', folders: () => ['/proc/self'], ask };
  const subjects = hasOwnSubject || watched.length === 0 ? [own, ...watched] : watched;
  return new LeakWatch(services, settings, subjects, seededRandom(seed, 'leaks'));
}

export class LeakWatch {
  readonly #services: Services;
  readonly #settings: LeakSettings;
  readonly #subjects: Watched[];
  readonly #samples: SampleLog;
  /** Of an earlier call of `run.cycles()`. */
  readonly #earlier: Resources | undefined;
  #cycles = 0;
  /** As text, since thousands of keys would show up in the second count. */
  #details: Map<string, { cycle: number; json: string }> | undefined;

  constructor(services: Services, settings: LeakSettings, subjects: Watched[], random: () => number) {
    this.#services = services;
    this.#settings = settings;
    this.#subjects = subjects;
    this.#samples = new SampleLog(random);
    this.#earlier = services.ledger.resources;
  }

  /** Spaces the samples from the start, where the number of batches is known. Each costs two collections. */
  expect(batches: number): void {
    this.#samples.expect(batches);
  }

  /** `done` is how far through its cycles or its time the scenario is, from 0 to 1. */
  async afterCycle(cycle: number, done: number): Promise<void> {
    this.#cycles = cycle;
    // Looking into a leak disturbs the heap, so the samples end there.
    if (this.#details?.size) return;
    if (this.#samples.takeTurn()) await this.#sample(cycle);
    if (done < LAST_STRETCH || this.#details || !this.#hasEnough) return;
    this.#details = new Map();
    for (const { key, ask } of this.#leaksIn(this.#judged()))
      if (!this.#details.has(key)) this.#details.set(key, { cycle, json: JSON.stringify(await ask()) });
  }

  async judge(): Promise<void> {
    const { ledger } = this.#services;
    const [cycles, resources] = [this.#cycles, this.#judged()];
    ledger.resources = this.#hasEnough ? resources : (this.#earlier ?? resources);
    if (!this.#hasEnough) {
      const few =
        `${plural(cycles, 'cycle')} and ${plural(this.#samples.readings.length, 'sample')} are too few for a verdict on leaks, ` +
        `which takes ${LEAST_CYCLES} and ${LEAST_SAMPLES}`;
      if (this.#settings.isRequired) throw vacuous(few);
      return ledger.note(few);
    }
    const leaks = this.#leaksIn(resources);
    const grown = new Map<string, string[]>();
    for (const { key, ask } of leaks) {
      const before = this.#details?.get(key);
      if (!before || grown.has(key)) continue;
      const later = await ask();
      grown.set(key, describeGrowth(JSON.parse(before.json) as Counts, later, cycles - before.cycle, 'cycle'));
    }
    for (const { series, key } of leaks) {
      const { subject, name, unit, perCycle = 0, values } = series;
      const [from, to] = [values[0], values.at(-1)].map((value = 0) => formatAmount(value, unit));
      ledger.enter({
        verdict: 'fail',
        message: `${subject === GAUGES ? `the gauge ${name}` : `${name} of ${subject}`}: a leak of ${formatAmount(perCycle, unit)} a cycle`,
        expected: 'no steady growth after warm-up',
        actual: [
          `from ${from} to ${to} in ${plural(resources.cycles.at(-1) ?? 0, 'cycle')}`,
          ...(grown.get(key) ?? []),
        ].join('\n'),
      });
      // The last few events say nothing of a leak.
      ledger.timelineAtHalt = [];
    }
    ledger.stopIfHalted();
    const areCounted = this.#samples.readings.some(({ values }) =>
      this.#subjects.some(({ name }) => values[name]?.descriptors),
    );
    if (!areCounted && !this.#settings.ignore.includes('descriptors'))
      throw vacuous(`a leak may not show, since the subject's ${UNCOUNTED}, or set leaks: { ignore: ['descriptors'] }`);
    // This check must not make up for a scenario that has none of its own.
    if (ledger.checks > 0) ledger.held('no resource grows steadily');
  }

  get #hasEnough(): boolean {
    return this.#cycles >= LEAST_CYCLES && this.#samples.readings.length >= LEAST_SAMPLES;
  }

  async #sample(cycle: number): Promise<void> {
    const { waiter, windows, log } = this.#services;
    // An in-process subject shares its heap with the lines that are kept for checks.
    log.forgetOld();
    const values: Record<string, Counts> = {};
    for (const subject of this.#subjects) {
      const inside = await waiter.within(`${subject.name} to say what it holds`, subject.ask('usage'));
      values[subject.name] = { ...inside, ...usageOf(subject.folders()) };
    }
    const snapshot = await windows.counters.sample();
    values[GAUGES] = Object.fromEntries(this.#settings.gauges.map((name) => [name, new Query(name).gaugeIn(snapshot)]));
    this.#samples.add(cycle, values);
    this.#services.ledger.resources = this.#samples.series();
  }

  #judged(): Resources {
    const resources = this.#samples.series();
    const series = resources.series.map((each): ResourceSeries => {
      const samples = each.values.map((value, index) => ({ value, cycle: resources.cycles[index] ?? 0 }));
      const trend = this.#hasEnough ? trendOf(samples, this.#toleranceOf(each)) : undefined;
      const isIgnored = each.subject !== GAUGES && this.#settings.ignore.includes(each.name as Resource);
      return { ...each, perCycle: trend?.perCycle, isLeak: isIgnored ? undefined : trend?.isLeak };
    });
    return { ...resources, series };
  }

  #toleranceOf({ subject, name }: ResourceSeries): number {
    if (subject === GAUGES) return 0;
    if (name === 'heap' && this.#cycles < WARM_CYCLES) return COLD_HEAP_TOLERANCE;
    return toleranceOf(name as Resource, this.#cycles, this.#samples.readings.at(-1)?.values[subject]);
  }

  /** Timers and sockets come first. They take heap with them, which then needs no explaining. */
  #leaksIn({ series: all }: Resources): { series: ResourceSeries; key: string; ask: () => Promise<Counts> }[] {
    const leaks = all.filter(({ isLeak }) => isLeak).sort((a, b) => b.unit.localeCompare(a.unit));
    return leaks.map((series) => {
      const { subject, name, unit } = series;
      const watched = this.#subjects.find((each) => each.name === subject);
      const isExplained =
        unit === 'bytes' && leaks.some((other) => other.subject === subject && other.unit === 'count');
      const question = watched && !isExplained && TRAITS[name as Resource].detail;
      const ask = async (): Promise<Counts> =>
        question
          ? this.#services.waiter.within(`${subject} to count its ${question}`, watched.ask(question), {
              deadlineMs: DETAIL_MS,
            })
          : {};
      return { series, key: `${subject}/${question}`, ask };
    });
  }
}
