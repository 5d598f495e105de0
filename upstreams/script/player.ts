// The script engine: finds each call's route and plays its steps.
import { messageOf } from '../../input/input-error.ts';
import { nearest } from '../../input/nearest.ts';
import type { Codec } from '../codecs/codec.ts';
import { rpcStatus, type Status } from '../codecs/status.ts';
import type { Wire } from '../wire/wire.ts';
import type { BuiltStep } from './build-steps.ts';
import { Call } from './call.ts';
import { Exchange, type Stage } from './exchange.ts';
import type { Holds } from './holds.ts';
import { LARGEST_REQUEST_BYTES } from './limits.ts';
import { RecentCalls } from './recent-calls.ts';
import type { LiveRoute } from './route.ts';

export interface PlayerEvents {
  onEvent?: (text: string, call: number) => void;
  /** The caller did what the script has no answer for. */
  onUnscripted(message: string): void;
  /** The script itself is at fault, as when one of its functions throws. */
  onScriptError(error: unknown, route: string): void;
}

export class Player implements Stage {
  calls = 0;
  refused = 0;
  readonly routes: readonly LiveRoute[];
  readonly holds: Holds;
  readonly recent = new RecentCalls();
  /** The calls that had to wait for something, and whose steps have not all run. */
  readonly active = new Map<Exchange, LiveRoute | undefined>();
  readonly tell: Stage['tell'];
  readonly #codec: Codec;
  readonly #events: PlayerEvents;

  constructor(routes: readonly LiveRoute[], codec: Codec, holds: Holds, events: PlayerEvents) {
    const { onEvent } = events;
    this.routes = routes;
    this.holds = holds;
    this.#codec = codec;
    this.#events = events;
    this.tell = onEvent && ((exchange, text) => onEvent(text, exchange.id));
  }

  answer(wire: Wire): void {
    const call = new Call(wire, this.#codec);
    const exchange = new Exchange(++this.calls, call, wire, this);
    this.recent.add(call);
    if (this.tell) exchange.tell(`${call.method} ${call.path}`);
    if (call.dialect.refusal) this.#refuse(exchange, call.dialect.refusal);
    else this.#route(exchange);
  }

  stopAll(): void {
    for (const exchange of this.active.keys()) {
      if (exchange.isOpen) exchange.call.outcome = 'broken';
      exchange.stop();
    }
    this.active.clear();
  }

  onTooLarge(exchange: Exchange): void {
    const message = `its body is over the limit of ${LARGEST_REQUEST_BYTES / 2 ** 20} MiB`;
    this.#refuse(exchange, this.#codec.isRpc ? rpcStatus('RESOURCE_EXHAUSTED', message) : { http: 413, message });
  }

  #route(exchange: Exchange): void {
    const { call, request } = exchange;
    for (const route of this.routes) {
      if (route.isSpent || !route.matcher.matchesHead(call)) continue;
      const { matchesBody } = route.matcher;
      if (matchesBody && !request.has(1)) return this.#await(exchange, route, 1, () => this.#route(exchange));
      try {
        if (matchesBody?.(call) ?? true) return this.#start(exchange, route);
      } catch (error) {
        return this.#fail(exchange, route, error);
      }
    }
    const [guess] = nearest(
      `${call.method} ${call.path}`,
      this.routes.map(({ matcher }) => matcher.description),
    );
    const closest = this.routes.find(({ matcher }) => matcher.description === guess);
    const why = closest?.isSpent ? ', which has had all its "times"' : '';
    const message = `no route matches it; ${closest ? `the nearest is "${closest.name}"${why}` : 'there are none'}`;
    this.#refuse(exchange, this.#codec.isRpc ? rpcStatus('UNIMPLEMENTED', message) : { http: 404, message });
  }

  #start(exchange: Exchange, route: LiveRoute): void {
    const { call, request } = exchange;
    call.number = ++route.calls;
    call.route = route.name;
    if (route.matcher.paramsOf) call.params = route.matcher.paramsOf(call);
    if (this.active.has(exchange)) this.active.set(exchange, route);
    const wanted = route.messagesBeforeStart(call);
    if (request.has(wanted)) this.#play(exchange, route, undefined, 0);
    else this.#await(exchange, route, wanted, () => this.#play(exchange, route, undefined, 0));
  }

  #await(exchange: Exchange, route: LiveRoute, messages: number, then: () => void): void {
    this.#activate(exchange, route);
    exchange.request.when(messages, () => exchange.stopped || then());
  }

  /** Steps run one after another in the same turn until one has to wait. */
  #play(exchange: Exchange, route: LiveRoute, known: BuiltStep[] | undefined, from: number): void {
    try {
      const steps = known ?? route.stepsFor(exchange.call);
      for (let index = from; index < steps.length && !exchange.stopped; index++) {
        const step = steps[index] as BuiltStep;
        step.runs++;
        if (this.tell && step.description) exchange.tell(step.description);
        const waiting = step.run(exchange);
        if (!waiting) continue;
        this.#activate(exchange, route);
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

  #activate(exchange: Exchange, route: LiveRoute): void {
    if (this.active.has(exchange) || exchange.stopped) return;
    this.active.set(exchange, route);
    exchange.wire.onClose(() => {
      if (!exchange.isOpen) return;
      exchange.call.outcome = 'cancelled';
      const owner = this.active.get(exchange);
      if (owner && exchange.call.route !== undefined) owner.cancelled++;
      exchange.tell('the caller has left');
      exchange.stop();
      this.#retire(exchange);
    });
  }

  #retire(exchange: Exchange): void {
    if (this.active.size > 0) this.active.delete(exchange);
    // A request that is left unread would block its connection.
    if (!exchange.request.ended) exchange.wire.body?.resume();
    this.recent.weigh(exchange.call);
  }

  #refuse(exchange: Exchange, status: Status): void {
    const { call } = exchange;
    this.refused++;
    this.#events.onUnscripted(`${call.method} ${call.path}: ${status.message}`);
    this.#abort(exchange, status);
  }

  #fail(exchange: Exchange, route: LiveRoute, error: unknown): void {
    this.#events.onScriptError(error, route.name);
    const message = `the upstream's script failed: ${messageOf(error)}`;
    this.#abort(exchange, this.#codec.isRpc ? rpcStatus('INTERNAL', message) : { http: 500, message });
  }

  #abort(exchange: Exchange, status: Status): void {
    exchange.tell(`is refused: ${status.message}`);
    exchange.refuse(status);
    this.#retire(exchange);
  }
}
