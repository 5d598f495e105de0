// The script engine: finds each call's route and plays its steps.
import { messageOf } from '../../basics/input/input-error.ts';
import { isNear, nearest } from '../../basics/input/nearest.ts';
import { shorten } from '../../basics/text.ts';
import { LONGEST_MS } from '../../basics/time/milliseconds.ts';
import { realTime } from '../../basics/time/real-time.ts';
import type { UpstreamHappening } from '../../logs/events.ts';
import type { Codec } from '../codecs/codec.ts';
import { rpcStatus, type Status, type StatusName } from '../script/status.ts';
import { LARGEST_REQUEST_BYTES, MOST_REQUEST_MESSAGES } from '../wire/limits.ts';
import type { Wire } from '../wire/wire.ts';
import { ActiveExchanges } from './active.ts';
import type { IdMaker } from './answer-ids.ts';
import type { BuiltStep } from './build-steps.ts';
import { Call } from './call.ts';
import { Exchange, type ExchangeHost } from './exchange.ts';
import type { Holds } from './holds.ts';
import { RecentCalls } from './recent-calls.ts';
import type { LiveRoute } from './route.ts';

export interface PlayerEvents {
  /** Hears of each call, its faults and its end if that is untimely. */
  onEvent?: (what: UpstreamHappening, call: Call) => void;
  /** Whether `onEvent` hears of ordinary steps too. */
  tellsAll?: boolean;
  /** The caller did what the script has no answer for. */
  onUnscripted(message: string, call?: Call): void;
  /** The script itself is at fault, as when one of its functions throws. */
  onScriptError(error: unknown, where: string): void;
}

export class Player implements ExchangeHost {
  calls = 0;
  unscripted = 0;
  /** Hears of each call as its head arrives. */
  onCall: ((exchange: Exchange) => void) | undefined;
  readonly routes: readonly LiveRoute[];
  readonly holds: Holds;
  readonly listener: ExchangeHost['listener'];
  readonly tellsAll: boolean;
  readonly recent = new RecentCalls();
  readonly active = new ActiveExchanges();
  readonly codec: Codec;
  readonly #events: PlayerEvents;
  readonly #makeId: IdMaker;
  readonly #unwatched: Exchange[] = [];

  constructor(
    routes: readonly LiveRoute[],
    codec: Codec,
    holds: Holds,
    listener: ExchangeHost['listener'],
    events: PlayerEvents,
    makeId: IdMaker,
  ) {
    this.routes = routes;
    this.holds = holds;
    this.listener = listener;
    this.tellsAll = events.tellsAll ?? false;
    this.codec = codec;
    this.#events = events;
    this.#makeId = makeId;
  }

  answer(wire: Wire): void {
    const call = new Call(++this.calls, wire, this.codec, this.#makeId);
    const exchange = new Exchange(call, wire, this);
    this.recent.add(call);
    this.onCall?.(exchange);
    this.#events.onEvent?.({ kind: 'upstream-call', method: call.method, path: call.path }, call);
    if (call.dialect.refusal) this.#refuse(exchange, call.dialect.refusal);
    else this.#route(exchange);
  }

  tell(exchange: Exchange, text: string): void {
    this.#events.onEvent?.({ kind: 'upstream-step', description: text }, exchange.call);
  }

  stopAll(): void {
    for (const exchange of this.active.all) {
      exchange.breakOff();
      this.#retire(exchange);
    }
  }

  onBadRequest(exchange: Exchange, flaw: 'too-large' | 'cut-short'): void {
    const limit = `${LARGEST_REQUEST_BYTES / 2 ** 20} MiB or ${MOST_REQUEST_MESSAGES} messages`;
    if (flaw === 'cut-short') this.#refuse(exchange, this.#status('INTERNAL', 400, 'it ends inside a message'));
    else this.#refuse(exchange, this.#status('RESOURCE_EXHAUSTED', 413, `its body is over the limit of ${limit}`));
  }

  #route(exchange: Exchange): void {
    const { call, request } = exchange;
    for (const route of this.routes) {
      if (route.isSpent || !route.matcher.matchesHead(call)) continue;
      const { matchesBody } = route.matcher;
      if (matchesBody && !request.has(1)) return this.#await(exchange, 1, () => this.#route(exchange));
      try {
        if (matchesBody?.(call) ?? true) return this.#start(exchange, route);
      } catch (error) {
        return this.#fail(exchange, route, error);
      }
    }
    this.#refuse(exchange, this.#status('UNIMPLEMENTED', 404, `no route matches it; ${this.#adviceFor(call)}`));
  }

  #adviceFor(call: Exchange['call']): string {
    // A method in common does not make two routes alike.
    const near = this.routes.filter(({ matcher }) => isNear(call.path, matcher.description.replace(/^[A-Z-]+ /, '')));
    const [guess] = nearest(
      `${call.method} ${call.path}`,
      near.map(({ matcher }) => matcher.description),
    );
    const closest =
      this.routes.find(({ matcher }) => matcher.matchesHead(call)) ??
      near.find(({ matcher }) => matcher.description === guess);
    if (closest) return `the nearest is "${closest.name}"${closest.isSpent ? ', which has had all its "times"' : ''}`;
    const names = shorten(this.routes.map(({ name }) => `"${name}"`).join(', '), 200);
    return names ? `add one to the script, which has ${names}` : 'there are none';
  }

  #start(exchange: Exchange, route: LiveRoute): void {
    const { call, request } = exchange;
    call.number = ++route.calls;
    call.route = route.name;
    if (route.matcher.paramsOf) call.params = route.matcher.paramsOf(call);
    exchange.route = route;
    const wanted = route.messagesBeforeStart(call, exchange.wire);
    if (request.has(wanted)) this.#play(exchange, route, undefined, 0);
    else this.#await(exchange, wanted, () => this.#play(exchange, route, undefined, 0));
  }

  /** The body usually comes in the same read as the head. So a call is watched only if it still waits a turn later. */
  #await(exchange: Exchange, messages: number, then: () => void): void {
    this.active.add(exchange);
    if (this.#unwatched.push(exchange) === 1) void this.#watchNextTurn();
    exchange.request.when(messages, () => {
      if (exchange.wire.isClosed) this.#activate(exchange);
      if (!exchange.stopped) then();
    });
  }

  async #watchNextTurn(): Promise<void> {
    await realTime.nextTurn();
    for (const exchange of this.#unwatched.splice(0)) if (exchange.slot !== -1) this.#activate(exchange);
  }

  /** Steps run one after another in the same turn until one has to wait. */
  #play(exchange: Exchange, route: LiveRoute, chosen: BuiltStep[] | undefined, from: number): void {
    const { call } = exchange;
    try {
      // Chosen again after a `receive`, since the request says whether the answer streams.
      const hasReceived = chosen?.[from - 1]?.kind.name === 'receive' && !exchange.hasBegun;
      if (route.preset && (from === 0 || hasReceived)) call.dialect = route.preset.dialectFor(call);
      if (call.dialect.cancels && from === 0) this.#callOff(call.dialect.cancels);
      const steps = chosen ?? route.stepsFor(call);
      for (let index = from; index < steps.length && !exchange.stopped; index++) {
        const step = steps[index] as BuiltStep;
        const { kind, description } = step;
        // A response with no body, as to HEAD, ends with its head.
        if (!exchange.isOpen && !kind.outlivesResponse) break;
        if (step.strikes && !step.strikes(call.number, step.runs)) continue;
        step.runs++;
        if (kind.isFault) route.faults.set(kind.name, (route.faults.get(kind.name) ?? 0) + 1);
        if (kind.isFault || (this.tellsAll && description)) exchange.tell(description);
        const waiting = step.run(exchange);
        if (step.isAlternative) break;
        if (!waiting) continue;
        this.#activate(exchange);
        this.#watchDeadline(exchange, route);
        exchange.request.read();
        waiting.then(
          () => this.#play(exchange, route, steps, index + 1),
          (error: unknown) => this.#fail(exchange, route, error),
        );
        return;
      }
      if (exchange.isOpen) exchange.finish();
      this.#retire(exchange);
    } catch (error) {
      this.#fail(exchange, route, error);
    }
  }

  #activate(exchange: Exchange): void {
    if (exchange.stopped || exchange.isWatched) return;
    exchange.isWatched = true;
    this.active.add(exchange);
    const onClose = (): void => {
      if (!exchange.isOpen) return;
      if (exchange.wire.connection.isBroken) exchange.breakOff();
      else this.#cancel(exchange, 'the caller has left');
      this.#retire(exchange);
    };
    if (exchange.wire.isClosed) onClose();
    else exchange.wire.onClose(onClose);
  }

  #watchDeadline(exchange: Exchange, route: LiveRoute): void {
    const timeoutMs = exchange.deadline || exchange.stopped ? undefined : this.codec.timeoutMs?.(exchange.call.headers);
    if (timeoutMs === undefined || timeoutMs > LONGEST_MS) return;
    exchange.deadline = setTimeout(() => {
      if (!exchange.isOpen || exchange.isStalled) return;
      exchange.refuse(rpcStatus('DEADLINE_EXCEEDED', `the deadline passed on the route ${route.name}`));
      this.#cancel(exchange, "the caller's deadline has passed");
      this.#retire(exchange);
    }, timeoutMs);
  }

  #callOff(isMeant: (call: Call) => boolean): void {
    for (const exchange of this.active.all.filter(({ isOpen, route, call }) => isOpen && route && isMeant(call))) {
      exchange.finish({ flaw: 'omitted' });
      this.#cancel(exchange, 'the caller has cancelled it');
      this.#retire(exchange);
    }
  }

  #cancel(exchange: Exchange, why: string): void {
    if (exchange.route) exchange.route.cancelled++;
    exchange.call.outcome = 'cancelled';
    exchange.tell(why);
    exchange.stop();
  }

  #retire(exchange: Exchange): void {
    this.active.delete(exchange);
    if (exchange.deadline) clearTimeout(exchange.deadline);
    // A request that is left unread would block its connection.
    if (!exchange.request.ended) exchange.wire.body?.resume();
    exchange.call.forgetDecoded();
    this.recent.weigh(exchange.call);
  }

  #status(name: StatusName, http: number, message: string): Status {
    return this.codec.isRpc ? rpcStatus(name, message) : { http, message };
  }

  #refuse(exchange: Exchange, status: Status): void {
    const { call } = exchange;
    this.unscripted++;
    this.#events.onUnscripted(`${call.method} ${call.path}: ${status.message}`, call);
    this.#abort(exchange, status);
  }

  #fail(exchange: Exchange, route: LiveRoute, error: unknown): void {
    this.#events.onScriptError(error, `route ${route.name}`);
    this.#abort(exchange, this.#status('INTERNAL', 500, `the upstream's script failed: ${messageOf(error)}`));
  }

  #abort(exchange: Exchange, status: Status): void {
    exchange.refuse(status);
    this.#retire(exchange);
  }
}
