// A subject's upstreams. Each route of their healthy scripts is wrapped, so that a case can change what it does.
// The routes are numbered through all of them.
import { InputError, inside } from '../../basics/input/input-error.ts';
import { validate } from '../../basics/input/validate.ts';
import { realTime } from '../../basics/time/real-time.ts';
import { STEP_KINDS } from '../../upstreams/all-step-kinds.ts';
import { parseSteps, type ParsedStep } from '../../upstreams/engine/build-steps.ts';
import type { Call } from '../../upstreams/engine/call.ts';
import type { Exchange } from '../../upstreams/engine/exchange.ts';
import type { LiveRoute } from '../../upstreams/engine/route.ts';
import { scriptSchema, type ParsedScript } from '../../upstreams/engine/schema.ts';
import type { ScriptedUpstream } from '../../upstreams/upstream.ts';
import type { Connection } from '../../upstreams/wire/connection.ts';
import { looksOf, type CallKind, type CallPatterns, type Looks } from './call-patterns.ts';
import type { UpstreamAddress } from './service/launch.ts';
import type { UpstreamPlan } from './service/upstream-plan.ts';
import { HOLDS, isSend, parse } from './step-lists.ts';

export type Rewrite = (steps: ParsedStep[], route: number, seen: SeenCall) => ParsedStep[];
type Route = NonNullable<ParsedScript['routes']>[number];

export interface SeenCall extends Looks {
  upstream: string;
  exchange: Exchange;
  connection: Connection;
  atMs: number;
  /** A shared call that came with a request is its own. */
  kind: CallKind;
  /** Set once its steps have begun. */
  route?: number;
}

/** One hold, in every upstream. */
export interface SharedHold {
  readonly parked: number;
  /** How many calls have ever come to it. */
  readonly arrivals: number;
  open(): void;
  close(): void;
}

interface Member {
  plan: UpstreamPlan;
  scripted: ScriptedUpstream;
}

const UNCHANGED: Rewrite = (steps) => steps;
/** Each message goes out by itself, as in a real stream. */
const PACE = parse({ delay: 1 });
/** A longer answer goes out in this many bursts, so that it still ends well within the grace. */
const MOST_PAUSES = 100;
/** A storm of retries has long been found out by then. */
const KEPT_CALLS = 5000;

export class SweepUpstreams {
  /** It is asked of the request's own calls only. */
  rewrite: Rewrite = UNCHANGED;
  /** Whether it is asked of shared calls too, since any of them may be a retry. */
  rewritesShared = false;
  /** Until they have been learnt, every call is the request's own. */
  patterns: CallPatterns | undefined;
  /** Since `forgetCalls()`. */
  calls: SeenCall[] = [];
  readonly members: Member[] = [];
  readonly #routes: { member: Member; live: LiveRoute }[] = [];
  readonly #seen = new WeakMap<Call, SeenCall>();
  /** When the latest request was made, and the looks of the calls that it has had. */
  #request = { atMs: 0, claimed: new Set<string>() };
  readonly #called = new WeakSet<Connection>();
  #calledConnections = 0;

  static async start(
    plans: UpstreamPlan[],
    startScript: (script: ParsedScript, plan: UpstreamPlan) => Promise<ScriptedUpstream>,
  ): Promise<SweepUpstreams> {
    const upstreams = new SweepUpstreams();
    try {
      for (const plan of plans) await upstreams.#add(plan, startScript);
    } catch (error) {
      upstreams.close();
      throw error;
    }
    return upstreams;
  }

  get addresses(): UpstreamAddress[] {
    return this.members.map(({ plan, scripted }) => ({
      name: plan.name,
      url: scripted.url,
      port: scripted.listener.port,
    }));
  }

  /** The numbers of the routes that a request may use. */
  get foregroundRoutes(): number[] {
    return [...this.#routes.keys()].filter((route) => !this.at(route).live.background);
  }

  get ownCalls(): SeenCall[] {
    return this.calls.filter(({ kind, exchange }) => kind === 'own' && !exchange.route?.background);
  }

  /** How many connections have come in all on which no call has. */
  get bareConnections(): number {
    return this.members.reduce((sum, { scripted }) => sum + scripted.listener.connections, -this.#calledConnections);
  }

  at(route: number): { member: Member; live: LiveRoute } {
    return this.#routes[route] as { member: Member; live: LiveRoute };
  }

  isBackground(call: Call): boolean {
    return this.#seen.get(call)?.kind === 'background';
  }

  forgetCalls(): SeenCall[] {
    return this.calls.splice(0);
  }

  /** Of the calls that look both like a request's and like a poll, the next few are taken to be the request's. */
  expectRequest(): void {
    this.#request = { atMs: realTime.now(), claimed: new Set() };
  }

  /** Whether no call will take another step by itself. */
  isQuiet(): boolean {
    return this.members.every(({ scripted }) =>
      scripted.player.active.all.every(({ parked, isStalled }) => parked || isStalled),
    );
  }

  hold(name: keyof typeof HOLDS): SharedHold {
    const holds = this.members.map(({ scripted }) => scripted.player.holds.named(HOLDS[name]));
    return {
      get parked() {
        return holds.reduce((sum, { parked }) => sum + parked, 0);
      },
      get arrivals() {
        return holds.reduce((sum, { arrivals }) => sum + arrivals, 0);
      },
      open: () => holds.forEach((hold) => hold.open()),
      close: () => holds.forEach((hold) => hold.close()),
    };
  }

  get holds(): SharedHold[] {
    return (Object.keys(HOLDS) as (keyof typeof HOLDS)[]).map((name) => this.hold(name));
  }

  /** Lets every answer finish, and answers soundly from now on. */
  heal(): void {
    this.rewrite = UNCHANGED;
    this.rewritesShared = false;
    for (const hold of this.holds) hold.open();
  }

  /** Asks the script engine whether a route can carry these steps. */
  canPlay(route: number, steps: ParsedStep[]): boolean {
    try {
      this.at(route).live.build(steps);
      return true;
    } catch (error) {
      if (error instanceof InputError) return false;
      throw error;
    }
  }

  close(): void {
    for (const { scripted } of this.members) scripted.close();
  }

  async #add(
    plan: UpstreamPlan,
    startScript: (script: ParsedScript, plan: UpstreamPlan) => Promise<ScriptedUpstream>,
  ): Promise<void> {
    const script = validate(scriptSchema, plan.script());
    const first = this.#routes.length;
    const routes = script.routes?.map((route, index) =>
      inside(['routes', index], () => this.#wrap(route, first + index)),
    );
    if (!routes) throw new InputError('a script for a sweep needs "routes"');
    const scripted = await startScript({ ...script, name: plan.name || script.name, routes }, plan);
    const member = { plan, scripted };
    this.members.push(member);
    this.#routes.push(...scripted.player.routes.slice(0, routes.length).map((live) => ({ member, live })));
    scripted.player.onCall = (exchange) => this.#note(plan.name, exchange);
  }

  #note(upstream: string, exchange: Exchange): void {
    const looks = looksOf(upstream, exchange.call);
    const { connection } = exchange.wire;
    let kind = this.patterns?.kindOf(upstream, looks) ?? 'own';
    const { atMs, claimed } = this.#request;
    if (kind === 'shared' && (!claimed.has(looks.detail) || realTime.now() - atMs < (this.patterns?.claimMs ?? 0)))
      kind = 'own';
    claimed.add(looks.detail);
    const seen = { ...looks, upstream, exchange, connection, kind, atMs: realTime.now() };
    this.#seen.set(exchange.call, seen);
    if (this.calls.length < KEPT_CALLS) this.calls.push(seen);
    if (!this.#called.has(connection)) this.#calledConnections++;
    this.#called.add(connection);
  }

  #wrap({ steps, startAfter, ...route }: Route, index: number): Route {
    const fixed = typeof steps === 'function' ? [] : paced(steps);
    Object.freeze(fixed);
    return {
      ...route,
      // Computed steps cannot tell the engine that they read the request by themselves.
      startAfter: startAfter ?? (fixed.some(({ kind }) => kind.name === 'receive') ? 'headers' : undefined),
      steps: (call) => {
        const healthy = typeof steps === 'function' ? paced(steps(call)) : fixed;
        const seen = this.#seen.get(call as Call);
        if (!seen) return healthy;
        seen.route = index;
        const isRewritten = seen.kind === 'own' || (seen.kind === 'shared' && this.rewritesShared);
        return isRewritten && !route.background ? this.rewrite(healthy, index, seen) : healthy;
      },
    };
  }
}

function paced(list: unknown): ParsedStep[] {
  const steps = inside(['steps'], () => parseSteps(list, STEP_KINDS));
  const burst = Math.ceil(steps.filter(isSend).length / MOST_PAUSES);
  return steps.flatMap((step, at) =>
    at % burst === 0 && isSend(step) && isSend(steps[at - 1]) ? [PACE, step] : [step],
  );
}
