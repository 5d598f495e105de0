// Opens and closes windows, and at the end asks whether the pass was earned.
import type { CallSite } from '../logs/call-site.ts';
import { describePattern, type LogPattern } from '../logs/log-line.ts';
import type { Log } from '../logs/log.ts';
import { plural, type Timeline } from '../logs/timeline.ts';
import type { Waiter } from '../logs/waiter.ts';
import type { Corroboration, Window } from './checks.ts';
import { OpenCorroboration } from './corroboration.ts';
import { Counters } from './counters/counters.ts';
import { Query } from './counters/query.ts';
import type { Ledger } from './ledger.ts';
import { Observer, type Countable, type Moment } from './observer.ts';
import { Quiet } from './quiet.ts';
import { mismatch } from './verdict.ts';
import { OpenWindow, type WindowContext } from './window.ts';

export interface RefereeOptions {
  ledger: Ledger;
  log: Log;
  timeline: Timeline;
  waiter: Waiter;
  quietMs: number;
}

/** Series labelled by cycle would otherwise be remembered without bound. */
const REMEMBERED = 500;

export class Referee {
  readonly counters = new Counters();
  readonly quiet: Quiet;
  readonly #context: WindowContext;
  readonly #timeline: Timeline;
  readonly #counted = new Map<string, { what: Countable; site: CallSite }>();
  /** Negatives that are not yet known to have moved, and the names of those that are. */
  readonly #unmoved = new Map<string, () => boolean>();
  readonly #moved = new Set<string>();
  #corroborations: { depth: number; open: OpenCorroboration }[] = [];
  #window: OpenWindow | undefined;
  #lastClose: { moment: Moment; calls: number; zeroGauges: OpenWindow['zeroGauges'] } | undefined;
  #marking: Promise<unknown> = Promise.resolve();

  constructor({ ledger, log, timeline, waiter, quietMs }: RefereeOptions) {
    const observer = new Observer(this.counters, log);
    this.#timeline = timeline;
    this.quiet = new Quiet(observer, timeline, waiter, quietMs);
    this.#context = {
      ledger,
      observer,
      waiter,
      quiet: this.quiet,
      onCounted: (what, site) => {
        const name = typeof what === 'string' ? what : describePattern(what);
        if (this.#counted.size < REMEMBERED || this.#counted.has(name)) this.#counted.set(name, { what, site });
      },
      onNegative: (name, hasEverMoved) => {
        if (!this.#moved.has(name) && this.#moved.size + this.#unmoved.size < REMEMBERED) {
          this.#unmoved.set(name, hasEverMoved);
        }
      },
    };
  }

  mark(): Promise<Window> {
    const earlier = this.#marking;
    const marking = this.#context.ledger.watch(async () => {
      await earlier;
      const gapSince = this.#window ? undefined : this.#lastClose;
      const start = await this.#closeWindow();
      // With no call in the gap, what moved in it is a late effect of the window before.
      if (gapSince?.calls === this.#timeline.countOf('client'))
        this.#judgeLateCounts(gapSince.moment, 'between two windows');
      this.#context.ledger.stopIfHalted();
      this.#context.ledger.exercised = true;
      this.#timeline.record('scenario', 'mark');
      this.#window = new OpenWindow(this.#context, start);
      return this.#window.face;
    });
    this.#marking = marking;
    return marking;
  }

  corroborate(series: string, pattern: LogPattern): Corroboration {
    const open = new OpenCorroboration(this.#context, series, pattern);
    this.#corroborations.push({ depth: this.#context.ledger.depth, open });
    return open.face;
  }

  /** Resolves once every corroboration has its starting point. */
  async ready(): Promise<void> {
    await Promise.all(this.#corroborations.map(({ open }) => open.ready));
  }

  async endScope(): Promise<void> {
    const { ledger } = this.#context;
    await this.#marking;
    await ledger.settled();
    if (this.#window?.depth === ledger.depth) await this.#closeWindow();
    else await this.quiet.reach();
    await this.#closeCorroborations();
    this.#noteMoved();
  }

  async end(): Promise<void> {
    const { ledger } = this.#context;
    await this.#marking;
    await this.#closeWindow({ isLast: true });
    await this.#closeCorroborations();
    await this.#context.observer.observe();
    if (this.#lastClose) this.#judgeLateCounts(this.#lastClose.moment, 'after the last window had closed');
    this.#judgeLateGauges();
    this.#noteMoved();
    if (this.#unmoved.size > 0)
      ledger.note(`checked at zero, but never seen to move: ${[...this.#unmoved.keys()].join(', ')}`);
  }

  /** Enters the warnings and errors that the scenario has not allowed. */
  judgeLog(): void {
    const problems = this.#context.observer.log.takeProblems();
    if (problems.length === 0) return;
    const shown = problems.slice(0, 5).map(({ text }) => text.slice(0, 500));
    this.#context.ledger.enter({
      verdict: 'fail',
      message: `the log has ${plural(problems.length, 'line')} at warning or error level that run.allowLog() does not cover`,
      expected: 'no warnings or errors',
      actual: shown.join('\n'),
    });
  }

  #judgeLateCounts(from: Moment, when: string): void {
    const { ledger, observer } = this.#context;
    for (const [name, { what, site }] of this.#counted) {
      const late = observer.lateCount(what, from);
      if (late === 0) continue;
      const message = `${name} moved ${when}; if the scenario caused that, mark first`;
      ledger.enterError(mismatch(message, '0', String(late)), site);
    }
  }

  /** With a call since the last window, a gauge may have risen for good reason. */
  #judgeLateGauges(): void {
    if (this.#lastClose?.calls !== this.#timeline.countOf('client')) return;
    for (const { name, site } of this.#lastClose.zeroGauges) {
      const value = new Query(name).lenientIn(this.counters.latest, 'value');
      if (value !== 0)
        this.#context.ledger.enterError(
          mismatch(`${name} rose after the last window had closed`, '0', String(value)),
          site,
        );
    }
  }

  async #closeWindow({ isLast = false } = {}): Promise<Moment> {
    const { ledger, observer } = this.#context;
    await ledger.settled();
    const window = this.#window;
    if (!window) {
      const moment = await this.quiet.confirm();
      if (isLast) observer.log.flush();
      return moment;
    }
    let moment: Moment;
    let checks: number;
    // A check that was made while the subject settled belongs to this window too.
    do {
      checks = ledger.checks;
      moment = await this.quiet.reach();
      await ledger.settled();
    } while (checks !== ledger.checks);
    this.#window = undefined;
    if (isLast) observer.log.flush();
    this.#lastClose = {
      moment: { ...moment, logPosition: observer.log.position },
      calls: this.#timeline.countOf('client'),
      zeroGauges: window.zeroGauges,
    };
    window.close();
    return moment;
  }

  async #closeCorroborations(): Promise<void> {
    const { depth } = this.#context.ledger;
    const due = this.#corroborations.filter((entry) => entry.depth === depth);
    this.#corroborations = this.#corroborations.filter((entry) => entry.depth !== depth);
    await Promise.all(due.map(({ open }) => open.close()));
  }

  #noteMoved(): void {
    for (const [name, hasEverMoved] of this.#unmoved) {
      if (!hasEverMoved()) continue;
      this.#unmoved.delete(name);
      this.#moved.add(name);
    }
  }
}
