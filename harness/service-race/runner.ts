// Keeps a bench ready for the next run, and learns what the subject does by itself.
import { FindingError } from '../../assertions/verdict.ts';
import type { TimelineEvent } from '../../logs/timeline.ts';
import { UnseenWaits } from '../race/unseen-waits.ts';
import { BlankList } from '../stores/data/blank-list.ts';
import { Comparison } from '../stores/data/outcome.ts';
import { hasWindow } from '../stores/data/windows.ts';
import { Bench, type BenchSetting } from './bench.ts';
import { Habits } from './habits.ts';
import { runOnce, type Run, type RunPlan, type RunSetting } from './one-run.ts';
import { withInstanceEach, type RaceSettings } from './settings.ts';

const MOST_TRIES = 3;
/** A longer run cannot be kept within one second. */
const LONGEST_FITTING_MS = 900;

type Setting = Omit<BenchSetting, 'background'>;

/** What holds for a service however many instances it has. */
interface Learnt extends Pick<RunSetting, 'habits' | 'waits' | 'comparison'> {
  notes: Set<string>;
  blanks: BlankList;
  noise: Set<string>;
  hasWatched: boolean;
}

export class Runner {
  readonly settings: RaceSettings;
  readonly comparison: Comparison;
  readonly notes: Set<string>;
  readonly blanks: BlankList;
  /** The places that differ from run to run even on a new subject, and so not because of what it remembers. */
  readonly noise: Set<string>;
  /** The stores to which the subject has sent a command. */
  readonly usedStores = new Set<string>();
  /** Set once the subject is known to keep state of its own, which no reset of a store undoes. */
  needsFreshSubjects = false;
  /** Changes with each new bench. */
  generation = 0;
  /** Of the latest run. */
  timeline: TimelineEvent[] = [];
  /** Every run that came to its end. */
  onRun: (run: Run) => void = () => {};
  readonly #setting: Setting;
  readonly #learnt: Learnt;
  #bench: Bench | undefined;
  #coldRun: Run | undefined;

  constructor(setting: Setting, learnt = nothingLearnt(setting)) {
    this.settings = setting.settings;
    this.#setting = setting;
    this.#learnt = learnt;
    ({ comparison: this.comparison, notes: this.notes, blanks: this.blanks, noise: this.noise } = learnt);
  }

  get hasWatched(): boolean {
    return this.#learnt.hasWatched;
  }

  /** For the same race, with an instance for each request. */
  apart(): Runner {
    const runner = new Runner({ ...this.#setting, settings: withInstanceEach(this.settings) }, this.#learnt);
    return Object.assign(runner, { needsFreshSubjects: this.needsFreshSubjects });
  }

  /** The plain order, if it was the first run on the present bench. It is given once. */
  takeColdRun(): Run | undefined {
    const run = this.#coldRun;
    this.#coldRun = undefined;
    return run;
  }

  /** The first request on a subject may fill a cache or make a table, and so take other steps than the rest. */
  async warm(): Promise<void> {
    if (this.#bench || this.needsFreshSubjects) return;
    this.#coldRun = soundRun(await this.runCold({ actors: this.settings.actors }));
  }

  async run(plan: RunPlan): Promise<Run> {
    if (this.needsFreshSubjects) return this.runCold(plan);
    await this.warm();
    return withinOneWindow(plan, (each) => this.#runOn(this.#bench as Bench, each));
  }

  /** The first run on new subjects, which then stay. */
  runCold(plan: RunPlan): Promise<Run> {
    return withinOneWindow(plan, async (each) => {
      await this.discard();
      this.generation++;
      return this.#runOn((this.#bench = await this.#start()), each);
    });
  }

  /** For a run in which nothing races. A finding there leaves nothing to judge by. */
  async runSoundly(plan: RunPlan): Promise<Run> {
    return soundRun(await this.run(plan));
  }

  /** The same, as the first run on subjects of its own. */
  async runAside(plan: RunPlan): Promise<Run> {
    const runAlone = async (each: RunPlan): Promise<Run> => {
      const bench = await this.#start();
      return this.#runOn(bench, each).finally(() => bench.close());
    };
    return soundRun(await withinOneWindow(plan, runAlone));
  }

  /** Plays the actors one at a time, and then watches the subject for this long. */
  async watch(ms: number): Promise<void> {
    const afterActors = async (): Promise<void> => {
      const { sightings } = this.#bench as Bench;
      for (const note of await this.#learnt.habits.learn(sightings, this.comparison, ms)) this.notes.add(note);
    };
    this.#coldRun = soundRun(await this.runCold({ actors: this.settings.actors, afterActors }));
    this.#learnt.hasWatched = true;
  }

  /** Whether this text was in the stores before any request. */
  isSeeded(text: string): boolean {
    return this.#bench?.saved.some((each) => each.has(text)) ?? false;
  }

  /** Why some of a request's commands were in no order, if that is so. */
  get unheld(): string | undefined {
    return this.#bench && this.#learnt.habits.unheldIn(this.#bench.sightings);
  }

  /** For work on subjects that have just had the requests. It rejects at the first finding, such as a death. */
  async onUsedBench<T>(work: (bench: Bench) => Promise<T>): Promise<T> {
    await this.runSoundly({ actors: this.settings.actors });
    const bench = this.#bench as Bench;
    return bench.unlessHalted(work(bench));
  }

  /** The same, on subjects of its own. */
  async onNewBench<T>(work: (bench: Bench) => Promise<T>): Promise<T> {
    const bench = await this.#start();
    return bench.unlessHalted(work(bench)).finally(() => bench.close());
  }

  async flawOfJump(): Promise<string | undefined> {
    return this.settings.jumpMs ? this.#bench?.flawOfJump() : undefined;
  }

  async discard(): Promise<void> {
    const bench = this.#bench;
    this.#bench = this.#coldRun = undefined;
    await bench?.close();
  }

  async #start(): Promise<Bench> {
    const bench = await Bench.start({ ...this.#setting, background: this.#learnt.habits.background });
    bench.sightings.forgetStart();
    return bench;
  }

  async #runOn(bench: Bench, plan: RunPlan): Promise<Run> {
    const run = await runOnce(bench, { ...this.#setting, ...this.#learnt }, plan);
    const { ledger, timeline } = bench.services;
    const events = ledger.timelineAtHalt ?? timeline.tail();
    this.timeline = events.slice(
      Math.max(
        0,
        events.findLastIndex(({ what }) => what.kind === 'order'),
      ),
    );
    for (const note of ledger.notes) this.notes.add(note);
    for (const { kind, isUsed } of bench.stores) if (isUsed) this.usedStores.add(kind);
    if (!run.finding) this.onRun(run);
    else if (bench === this.#bench) await this.discard();
    return run;
  }
}

function nothingLearnt({ settings, secrets }: Setting): Learnt {
  const { graceMs, ignore } = settings.service.settings;
  return {
    habits: new Habits(graceMs),
    waits: new UnseenWaits(settings.deadlineMs),
    comparison: new Comparison(ignore, secrets),
    notes: new Set(),
    blanks: new BlankList(),
    noise: new Set(),
    hasWatched: false,
  };
}

/**
 * A rate limiter's window ends at a whole second, and what comes after is counted apart. So a run that passed one, and has
 * stored such a window, is played again.
 */
async function withinOneWindow(plan: RunPlan, play: (plan: RunPlan) => Promise<Run>): Promise<Run> {
  for (let tries = 1, roomMs = 0; ; tries++) {
    const run = await play({ ...plan, roomMs });
    const { startedAt, lengthMs, outcome } = run;
    const isSplit = lengthMs < LONGEST_FITTING_MS && (startedAt % 1000) + lengthMs >= 1000 && hasWindow(outcome);
    if (!isSplit || tries === MOST_TRIES) return run;
    roomMs = 2 * lengthMs;
  }
}

function soundRun(run: Run): Run {
  const { finding } = run;
  if (!finding) return run;
  if (finding.verdict !== 'fail') throw new FindingError(finding);
  const message = `nothing was judged: with the requests made one at a time, ${finding.message}`;
  throw new FindingError({ ...finding, verdict: 'error', message, at: undefined });
}
