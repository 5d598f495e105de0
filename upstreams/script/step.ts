// The small interface behind every step and fault.
import * as v from 'valibot';
import type { Schema } from '../../input/validate.ts';
import type { RouteRules } from '../codecs/codec.ts';
import type { Exchange } from './exchange.ts';
import type { Holds } from './holds.ts';

/** Where in a script a step is being built, so that it can refuse what cannot be done there. */
export interface Place {
  readonly protocol: string;
  readonly isRpc: boolean;
  readonly rules: RouteRules;
  readonly holds: Holds;
  /** How many messages the steps before it send. */
  messages: number;
  hasHead: boolean;
}

export interface Action {
  /** In English, for the timeline and for errors. */
  description: string;
  /** Returns a promise only if it has to wait, so that a plain reply costs none. */
  run(exchange: Exchange): Promise<void> | void;
}

export interface StepKind<Argument = never> {
  name: string;
  argument: Schema<unknown>;
  /** A fault that never strikes makes its scenario vacuous. */
  isFault?: boolean;
  /** Whether it can follow the end of the response. */
  outlivesResponse?: boolean;
  endsResponse?: boolean;
  /** A route with such a step starts at the request's headers. */
  controlsReading?: boolean;
  build(argument: Argument, place: Place): Action;
}

export function defineStep<Argument>(kind: StepKind<Argument> & { argument: Schema<Argument> }): StepKind {
  return kind;
}

/** For a step that is written as its bare name. */
export const noArgument: Schema<unknown> = v.nullish(v.literal(true, 'takes no argument'));
