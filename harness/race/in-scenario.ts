// `run.race()`: runs the orders that the search asks for, each in a scope of its own.
import * as v from 'valibot';
import { vacuous } from '../../assertions/verdict.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { callback, fields, validate, wholeNumber } from '../../basics/input/validate.ts';
import { plural } from '../../basics/text.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { endOfProcess, type HandOver } from '../cases/hand-over.ts';
import { saveAtRest } from '../scenario/attach-store.ts';
import type { Cycles } from '../scenario/cycles.ts';
import type { Services } from '../scenario/services.ts';
import { planOfCase } from './case-id.ts';
import { slug } from './step-names.ts';
import { applyEvent, type OrderEvent, type RaceEvent, type RaceJournal } from './journal.ts';
import { play } from './play.ts';
import type { ActionResults, Order } from './race.ts';
import { explain } from './relay.ts';
import { UnseenWaits } from './unseen-waits.ts';
import { resume, type Conclusion, type OrderPlan, type PlayedOrder } from './search.ts';

const MOST_ORDERS = 100_000;
/** Among what happens in some orders. It is set only where it does, so it is not required. */
const OVERLAP = 'two actions overlap';

const nameSchema = v.pipe(v.string("expected the race's name"), v.regex(/[\p{L}\d]/u, 'needs a letter or a digit'));
const optionsSchema = fields({
  orders: v.optional(wholeNumber(2, MOST_ORDERS), 200),
  reset: v.optional(callback<() => unknown>()),
});

export interface RaceHost {
  services: Services;
  cycles: Cycles;
  seed: number;
  onlyCase: string | undefined;
  /** Whether each order needs a process of its own. */
  freshProcess: boolean;
  handOver: HandOver;
  onRaceEvent: (event: RaceEvent) => void;
  /** Starts `run.random()` afresh, so that it draws the same in every order. Returns the function that undoes it. */
  rewindRandom: (name: string) => () => void;
}

export class Races {
  readonly #host: RaceHost;
  readonly #names = new Map<string, number | undefined>();
  #isRunning = false;
  /** Why some order of the running race cannot be played. */
  #flaw: string | undefined;
  readonly #waits = new UnseenWaits();

  constructor(host: RaceHost) {
    this.#host = host;
  }

  async run(givenName: unknown, givenBody: unknown, options: unknown = {}): Promise<void> {
    const { services, seed, onlyCase, freshProcess, handOver, onRaceEvent } = this.#host;
    const { ledger, windows } = services;
    const name = validate(nameSchema, givenName, 'run.race');
    const body = validate(callback<(order: Order) => unknown>(), givenBody, 'run.race');
    const { orders: budget, reset } = validate(optionsSchema, options, 'run.race');
    const { cycle } = ledger;
    this.#claim(name, cycle);

    const only = onlyCase === undefined ? undefined : planOfCase(name, onlyCase);
    if (onlyCase !== undefined && !only) return;
    const settings = {
      seed,
      key: `race/${name}/${cycle ?? 1}`,
      budget,
      only,
      startsWithBurst: services.stores.size > 0,
    };
    const journal = handOver.resume<RaceJournal>({ kind: 'race', name, cycle, settings, orders: [], durationMs: 0 });
    if (!journal) return;
    this.#isRunning = true;
    this.#flaw = undefined;
    onRaceEvent({ kind: 'journal', journal });

    const saved = await Promise.all([...services.stores].map((store) => saveAtRest(store, services)));
    const putBack = async (): Promise<void> => {
      for (const restore of saved) await restore();
      await reset?.();
    };
    let { search, next } = resume(journal.settings, journal.orders);
    while (!next.done) {
      const needsReset = handOver.isProcessUsed;
      handOver.claimProcess(journal, { mustBeUnused: freshProcess || next.value.needsNewProcess === true });
      if ((reset ?? saved.length > 0) && needsReset) await windows.counters.across(putBack);
      await this.#playOrder(journal, body, next.value);
      next = search.next(journal.orders.at(-1) as PlayedOrder);
    }
    // An order failed in an earlier process, and the command has its findings.
    if (next.value.worst) throw endOfProcess(journal);
    this.#isRunning = false;
    onRaceEvent({ kind: 'journal', journal: undefined });
    this.#conclude(journal, next.value);
  }

  #claim(name: string, cycle: number | undefined): void {
    if (this.#isRunning) throw new InputError('run.race() is running already; await it before the next');
    const key = slug(name).toLowerCase();
    if (this.#names.has(key) && this.#names.get(key) === cycle)
      throw new InputError(`run.race: there is a race named "${name}" already`);
    this.#names.set(key, cycle);
  }

  async #playOrder(journal: RaceJournal, body: (order: Order) => unknown, plan: OrderPlan): Promise<void> {
    const { services, cycles, seed, rewindRandom, onRaceEvent } = this.#host;
    const { ledger } = services;
    const { name } = journal;
    const tell = (event: OrderEvent): void => {
      applyEvent(journal, event);
      onRaceEvent(event);
    };
    const [startedAt, sometimes] = [realTime.now(), new Map<string, boolean>()];
    let playing: Promise<Record<string, unknown>> | undefined;
    let checksWhenPlayed = ledger.checks;
    tell({ kind: 'order' });

    const playOne = async (): Promise<void> => {
      const { scope } = cycles;
      scope.sometimes = sometimes;
      scope.defer(rewindRandom(name));
      await body({
        play: (moments) =>
          ledger.watch(async () => {
            if (playing) throw new InputError('order.play() is called once in an order');
            checksWhenPlayed = ledger.checks;
            const results = await (playing = play(moments, {
              services,
              scope,
              plan,
              seed,
              waits: this.#waits,
              isPatient: services.stores.size > 0,
              onFlaw: (reason) => (this.#flaw = reason),
              onStep: (step) => tell({ kind: 'step', step }),
              onEffect: (index, effect) => tell({ kind: 'effect', index, effect }),
              onOverlap: () => sometimes.set(OVERLAP, true),
            }));
            tell({ kind: 'played' });
            return results as ActionResults<typeof moments.actions>;
          }),
        sometimes: (description, happened) =>
          ledger.attempt(() => {
            validate(v.string(), description, 'order.sometimes');
            const message = 'expected true or false; call it in every order, with whether it happened';
            scope.require(description, validate(v.boolean(message), happened, 'order.sometimes'));
          }),
      });
      if (!playing) throw vacuous(`the race "${name}" never calls order.play()`);
      await playing;
    };
    const { findings } = await cycles.attempt({ kind: 'order', race: name }, playOne, (finding) =>
      ledger.isKnown(finding),
    );
    const order = journal.current;
    // The search goes on, since another order may fail in another way.
    if (order && ledger.knownFindings.length === 0)
      for (const finding of explain(findings, name, order, undefined)) ledger.enterUnlessKnown(finding);
    if (findings.length === 0 && ledger.checks === checksWhenPlayed)
      throw vacuous('the order made no check once its actions had started; check the result after await order.play()');
    ledger.cases++;
    tell({ kind: 'passed', sometimes: Object.fromEntries(sometimes), durationMs: realTime.now() - startedAt });
  }

  #conclude({ name, orders: all, settings, durationMs }: RaceJournal, { orders, isExhausted }: Conclusion): void {
    const { ledger } = this.#host.services;
    const times = new Map<string, number>();
    for (const [what, happened] of all.flatMap(({ sometimes }) => Object.entries(sometimes)))
      times.set(what, (times.get(what) ?? 0) + Number(happened));
    const search = settings.only ? 'replayed' : isExhausted ? 'exhausted' : 'sampled';
    ledger.addRace({ name, search, orders, durationMs: Math.round(durationMs) });
    if (settings.only || ledger.knownFindings.length > 0) return;
    if (this.#flaw) throw vacuous(`in the race "${name}", ${this.#flaw}`);
    const never = [...times].filter(([, count]) => count === 0).map(([what]) => what);
    const tried = `${isExhausted ? 'its' : 'the sampled'} ${plural(orders, 'order')}`;
    if (never.length > 0)
      throw vacuous(`in none of ${tried} of the race "${name}" was it so that ${never.join(', or that ')}`);
    if (!times.has(OVERLAP))
      ledger.note(
        `in no order of the race "${name}" did two actions overlap: each ran to its end with no hold or pause`,
      );
    if (orders === 1) throw vacuous(`the race "${name}" has only one order, so nothing raced; give it two actions`);
  }
}
