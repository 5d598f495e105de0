// A route of a running script, with its counts.
import type * as v from 'valibot';
import { inside } from '../../basics/input/input-error.ts';
import type { Codec, Preset } from '../codecs/codec.ts';
import type { Wire } from '../wire/wire.ts';
import { buildSteps, type BuiltStep, type Setting } from './build-steps.ts';
import type { Call } from './call.ts';
import { buildMatcher, type Matcher } from './match.ts';
import type { routeSchema } from './schema.ts';

/** How many of the request's messages must have come. */
const MESSAGES_BEFORE_START = { headers: 0, message: 1, request: Infinity };

export class LiveRoute {
  calls = 0;
  cancelled = 0;
  /** How often each kind of fault has struck. */
  readonly faults = new Map<string, number>();
  readonly name: string;
  readonly matcher: Matcher;
  readonly background: boolean;
  readonly preset: Preset | undefined;
  /** Absent if the steps are computed for each call. */
  readonly fixedSteps: BuiltStep[] | undefined;
  /** Throws an InputError if this route cannot carry the steps. */
  readonly build: (steps: unknown) => BuiltStep[];
  readonly stepsFor: (call: Call) => BuiltStep[];
  readonly #times: number;
  readonly #optional: boolean;
  readonly #start: number | undefined;
  readonly #sends: boolean;
  /** By kind, a fault of computed steps that strikes on some calls only. */
  readonly #computedFaults = new Map<string, BuiltStep>();
  /** A frozen list that is computed again, as a sweep's healthy answer is, need not be built again. */
  #reusable: { list: unknown; steps: BuiltStep[] } | undefined;

  constructor(
    route: v.InferOutput<typeof routeSchema>,
    codec: Codec,
    preset: Preset | undefined,
    setting: Omit<Setting, 'rules'>,
  ) {
    this.matcher = inside(['match'], () => buildMatcher(route.match, codec));
    this.name = route.name ?? this.matcher.description;
    this.background = route.background ?? false;
    this.preset = preset;
    this.#times = route.times ?? Infinity;
    this.#optional = route.optional ?? false;

    const rules = preset?.rules ?? inside(['match'], () => codec.rulesFor(this.matcher.exactPath));
    const { steps } = route;
    this.build = (list) => inside(['steps'], () => buildSteps(list, { ...setting, rules }, list !== steps));
    const fixed = typeof steps === 'function' ? undefined : this.build(steps);
    this.fixedSteps = fixed;
    this.stepsFor = typeof steps === 'function' ? (call) => this.#buildComputed(steps(call)) : () => fixed ?? [];

    const startAfter = route.startAfter ?? (fixed?.some(({ kind }) => kind.controlsReading) ? 'headers' : undefined);
    this.#start = startAfter && MESSAGES_BEFORE_START[startAfter];
    this.#sends = fixed?.some(({ kind }) => kind.name === 'send') ?? true;
  }

  get isSpent(): boolean {
    return this.calls >= this.#times;
  }

  get needsSocket(): boolean {
    return this.fixedSteps?.some(({ kind }) => kind.needsSocket) ?? true;
  }

  /** The faults and holds that must be reached. */
  get requiredSteps(): BuiltStep[] {
    const computed = [...this.#computedFaults].map(([name, step]) => ({ ...step, runs: this.faults.get(name) ?? 0 }));
    const faults = this.#optional ? [] : (this.fixedSteps ?? computed).filter(({ kind }) => kind.isFault);
    // The same delay again and again only paces an answer, which a client may well leave before its end.
    const paces = new Set<string>();
    return faults.filter(
      ({ kind, strikes, description }) =>
        kind.name !== 'delay' || strikes || (!paces.has(description) && paces.add(description)),
    );
  }

  #buildComputed(list: unknown): BuiltStep[] {
    if (this.#reusable && list === this.#reusable.list) return this.#reusable.steps;
    const steps = this.build(list);
    if (Object.isFrozen(list)) this.#reusable = { list, steps };
    for (const step of steps) if (step.strikes) this.#computedFaults.set(step.kind.name, step);
    return steps;
  }

  /** A real server answers a whole request, except where the caller may wait for it to speak first. */
  messagesBeforeStart({ dialect: { enveloped, shape } }: Call, { webSocket }: Wire): number {
    if (this.#start !== undefined) return this.#start;
    if (webSocket) return 0;
    if (!enveloped) return Infinity;
    if (!shape) return 1;
    if (!shape.requestStream) return Infinity;
    if (shape.responseStream) return this.fixedSteps ? 0 : 1;
    return this.#sends ? Infinity : 0;
  }
}
