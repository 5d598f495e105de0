// The subjects of `run.sweep()`: each case has one of its own, in a scope that ends with the case.
import type { Finding } from '../../../assertions/verdict.ts';
import { learn, warm, type Baseline } from '../learning/baseline.ts';
import type { CaseHeading } from '../cases/case.ts';
import type { Play, PlayedCase, Testbeds } from '../driver.ts';
import { logIn, patienceOf } from '../learning/greeting.ts';
import { NOTHING_JUDGED, type Judgement } from '../judge.ts';
import { knownReason } from '../known.ts';
import { startInScenario, type ScenarioSetup } from './scenario-subject.ts';
import type { SweepSettings } from '../settings.ts';
import { testbedOf, type Started, type Testbed } from '../testbed.ts';

export class ScenarioTestbeds implements Testbeds {
  readonly hasFreshSubjects = true;
  readonly #setup: ScenarioSetup;
  readonly #settings: SweepSettings;
  #baseline: Baseline | undefined;

  constructor(setup: ScenarioSetup) {
    this.#setup = setup;
    this.#settings = setup.service.settings;
  }

  baseline(): Promise<Baseline> {
    return this.#setup.cycles.inOwnScope({ kind: 'case', story: 'a healthy exchange' }, async () =>
      this.#learnOn(await this.#start()),
    );
  }

  async playOn({ id, story }: CaseHeading, play: Play): Promise<PlayedCase> {
    const { cycles, services, invariants } = this.#setup;
    const { ledger } = services;
    let judgement: Judgement | undefined;
    // They do not end the case, so the user's own invariants are still judged when its timers run out.
    const isListed = (breach: Finding): boolean => knownReason(this.#settings, id, breach) !== undefined;
    const withStory = (breach: Finding): Finding => ({
      ...breach,
      case: id,
      message: `${story}; that broke ${breach.message}`,
    });
    const playInScope = async (): Promise<void> => {
      const testbed = await this.#start();
      judgement = await play(testbed, await this.#prepare(testbed));
      const { breaches, checks, missed } = judgement;
      ledger.checks += checks;
      // A child's death is a finding of the scenario's already.
      for (const breach of breaches.filter((each) => each.invariant !== 'alive' && !isListed(each)))
        ledger.enter(withStory(breach));
      ledger.stopIfHalted();
      if (missed || checks + breaches.length + Object.keys(invariants).length === 0)
        ledger.enter({ verdict: 'vacuous', message: missed ?? NOTHING_JUDGED });
      ledger.stopIfHalted();
    };
    ledger.case = id;
    const ended = await cycles.attempt({ kind: 'case', story }, playInScope, ({ unfinished }) => !unfinished);
    ledger.case = undefined;

    // The driver never sees the scenario's known failure, so that cannot stand for another with the same cause.
    const findings = ended.findings.filter((finding) => !ledger.isKnown(finding));
    if (ledger.knownFindings.length === 0)
      for (const known of ended.findings.filter((finding) => ledger.isKnown(finding))) ledger.enterUnlessKnown(known);
    const death = findings.find(isDeath);
    if (death) death.invariant = 'alive';
    const events = findings.length > 0 ? ended.timeline : undefined;
    const opening = events?.findLastIndex(({ what }) => what.kind === 'case') ?? 0;
    const { breaches = [], policies, breaker, isHang, slots, usedStores, notes } = judgement ?? {};
    return {
      // They are in the ledger.
      checks: 0,
      findings: [
        ...findings,
        ...breaches.filter((each) => each.invariant !== 'alive' && isListed(each)).map(withStory),
      ],
      policies,
      breaker,
      isHang,
      slots,
      usedStores,
      notes,
      death: death?.message,
      log: death?.actual?.split('\n'),
      timeline: events?.slice(Math.max(0, opening)),
    };
  }

  async #prepare(testbed: Testbed): Promise<Baseline> {
    const settings = this.#settings;
    // In a process that has taken over, the one subject that it may load shows the healthy exchange too.
    if (!this.#baseline) return this.#learnOn(testbed);
    // A handler is there at once, and only a gauge needs a request to find its rest.
    if (testbed.served && settings.gauges.length + testbed.stores.members.length === 0)
      await logIn(testbed, settings, 0);
    else await warm(testbed, settings, this.#baseline, this.#mountMsOf(testbed));
    return this.#baseline;
  }

  async #learnOn(testbed: Testbed): Promise<Baseline> {
    return (this.#baseline = await learn(testbed, this.#settings, this.#mountMsOf(testbed)));
  }

  #mountMsOf({ served }: Testbed): number {
    return this.#settings.readyMs ?? (served ? 0 : patienceOf(this.#settings));
  }

  async #start(): Promise<Testbed> {
    const { cycles, services } = this.#setup;
    const { ledger, log, timeline, waiter, windows, timers, agents } = services;
    // Faults are there to be complained of.
    cycles.scope.defer(log.allow(/(?:)/));
    const running = await startInScenario(this.#setup);
    const started: Started = {
      ...running,
      counters: windows.counters,
      waiter: {
        until(...args) {
          // Each of the sweep's waits has its own deadline, so a patient case is no hang.
          cycles.progress++;
          return waiter.until(...args);
        },
      },
      death: () => ledger.diversion?.findings.find(isDeath)?.message,
      openWindow: () => this.#openWindow(),
      async runOutTimers() {
        if (timers.horizonMs === 0 || (!running.served && agents.children.length === 0)) return false;
        await timers.runOut({ depth: ledger.depth, beganAt: 0, isLast: false, borders: [], onEffect: async () => {} });
        return true;
      },
    };
    return testbedOf(started, timeline, this.#settings);
  }

  async #openWindow(): Promise<(requests: number) => Promise<void>> {
    const { ledger, windows, timeline } = this.#setup.services;
    const since = await windows.mark();
    return async (requests) => {
      ledger.stopIfHalted();
      const control = await since.saw('a case of the sweep was played', () => true);
      for (const [name, invariant] of Object.entries(this.#setup.invariants)) {
        timeline.record({ kind: 'invariant', name });
        await invariant(control, { requests });
      }
    };
  }
}

function isDeath({ process }: Finding): boolean {
  return process === 'ended';
}
