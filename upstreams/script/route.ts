// A route of a running script, with its counts.
import * as v from 'valibot';
import { inside } from '../../input/input-error.ts';
import { callback, fields, oneOf, wholeNumber } from '../../input/validate.ts';
import type { Codec } from '../codecs/codec.ts';
import { buildSteps, type BuiltStep } from './build-steps.ts';
import type { Call } from './call.ts';
import type { Holds } from './holds.ts';
import { buildMatcher, matchSchema, type Matcher } from './match.ts';
import type { UpstreamCall } from './script.ts';

export const routeSchema = fields({
  match: matchSchema,
  name: v.optional(v.string()),
  times: v.optional(wholeNumber(1)),
  background: v.optional(v.boolean()),
  optional: v.optional(v.boolean()),
  startAfter: v.optional(oneOf('start', ['headers', 'message', 'request'])),
  steps: v.union([v.array(v.unknown()), callback<(call: UpstreamCall) => unknown>()], 'expected a list of steps'),
});

/** How many of the request's messages must have come. */
const MESSAGES_BEFORE_START = { headers: 0, message: 1, request: Infinity };

export class LiveRoute {
  calls = 0;
  cancelled = 0;
  readonly name: string;
  readonly matcher: Matcher;
  readonly background: boolean;
  /** Absent if the steps are computed for each call. */
  readonly fixedSteps: BuiltStep[] | undefined;
  readonly stepsFor: (call: Call) => BuiltStep[];
  readonly #times: number;
  readonly #optional: boolean;
  readonly #start: number | undefined;
  readonly #sends: boolean;

  constructor(route: v.InferOutput<typeof routeSchema>, protocol: string, codec: Codec, holds: Holds) {
    this.matcher = inside(['match'], () => buildMatcher(route.match));
    this.name = route.name ?? this.matcher.description;
    this.background = route.background ?? false;
    this.#times = route.times ?? Infinity;
    this.#optional = route.optional ?? false;

    const rules = inside(['match'], () => codec.rulesFor(this.matcher.exactPath));
    const build = (steps: unknown): BuiltStep[] =>
      inside(['steps'], () => buildSteps(steps, { protocol, isRpc: codec.isRpc, rules, holds }));
    const { steps } = route;
    const fixed = typeof steps === 'function' ? undefined : build(steps);
    this.fixedSteps = fixed;
    this.stepsFor = typeof steps === 'function' ? (call) => build(steps(call)) : () => fixed ?? [];

    const startAfter = route.startAfter ?? (fixed?.some(({ kind }) => kind.controlsReading) ? 'headers' : undefined);
    this.#start = startAfter && MESSAGES_BEFORE_START[startAfter];
    this.#sends = fixed?.some(({ kind }) => kind.name === 'send') ?? true;
  }

  get isSpent(): boolean {
    return this.calls >= this.#times;
  }

  get unreachedFaults(): string[] {
    const unreached = this.#optional
      ? []
      : (this.fixedSteps ?? []).filter(({ kind, runs }) => kind.isFault && runs === 0);
    return unreached.map(({ description }) => `${this.name} never ${description}`);
  }

  /** A real server answers a whole request, except where the caller may wait for it to speak first. */
  messagesBeforeStart({ dialect: { enveloped, shape } }: Call): number {
    if (this.#start !== undefined) return this.#start;
    if (!enveloped) return Infinity;
    if (!shape) return 1;
    if (!shape.requestStream) return Infinity;
    if (shape.responseStream) return this.fixedSteps ? 0 : 1;
    return this.#sends ? Infinity : 0;
  }
}
