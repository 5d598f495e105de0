// Turns a list of steps into actions, refusing any that could not run where it stands.
import { InputError, inside } from '../../basics/input/input-error.ts';
import { spelledAs, unknownName } from '../../basics/input/nearest.ts';
import { isRecord, validate } from '../../basics/input/validate.ts';
import type { Action, Place, StepKind, StepKinds } from './step.ts';
import { strikesOf, whenSchema, type RandomSource, type Strikes } from './when.ts';

const IS_PARSED = Symbol('parsed');
const MANY_MESSAGES = 100;

/** A step whose kind is known, however it was spelled. A list of steps may hold these among the others. */
export interface ParsedStep {
  [IS_PARSED]: true;
  kind: StepKind;
  /** Its name as it was written. */
  key: string;
  argument: unknown;
  when: unknown;
}

export interface BuiltStep extends Action {
  kind: StepKind;
  strikes: Strikes;
  /** It ends the response on some calls only, so the steps after it are for the others. */
  isAlternative: boolean;
  runs: number;
}

export type Setting = Omit<Place, 'messages' | 'allMessages' | 'isAmidMany' | 'hasHead' | 'isHeadSent'> & {
  random: RandomSource;
  kinds: StepKinds;
};

export function buildSteps(steps: unknown, setting: Setting, isComputed: boolean): BuiltStep[] {
  const parsed = parseSteps(steps, setting.kinds);
  const allMessages = parsed.filter(({ kind }) => kind.name === 'send').length;
  const place: Place = { ...setting, messages: 0, allMessages, isAmidMany: false, hasHead: false, isHeadSent: false };
  const isSend = (index: number): boolean => parsed[index]?.kind.name === 'send';
  let ender: StepKind | undefined;

  return parsed.map(({ kind, key, argument, when }, index) =>
    inside([index], () => {
      if (setting.rules.lacks?.includes(kind.name))
        throw new InputError(`${setting.protocol} has no use for "${kind.name}"`);
      const isSpoiled = parsed[index - 1]?.kind.spoilsNextSend;
      if (ender && !isSpoiled && (ender.ends === 'script' || !kind.outlivesResponse)) {
        throw new InputError(`"${kind.name}" cannot follow "${ender.name}", which ends the response`);
      }
      if (kind.spoilsNextSend && parsed[index + 1]?.kind.name !== 'send') {
        throw new InputError(`"${kind.name}" spoils the next message, so a "send" must follow it`);
      }
      const random = { ...setting.random, name: `${setting.random.name}/${index}` };
      const strikes = inside(['when'], () => strikesOf(validate(whenSchema, when ?? 'always'), random, isComputed));
      // After a fault that spares some calls, the script goes on for those.
      if (kind.ends && when === undefined) ender = kind;
      place.isAmidMany = allMessages > MANY_MESSAGES && [index - 1, index, index + 1].every(isSend);
      const action = inside([key], () => kind.build(validate(kind.argument, argument) as never, place));
      // A head goes out with the next step, unless that one ends the response.
      place.isHeadSent ||= when === undefined && place.hasHead && kind.name !== 'head';
      const isAlternative = kind.ends === 'response' && when !== undefined;
      return { ...action, kind, strikes, isAlternative, runs: 0 };
    }),
  );
}

export function parseSteps(steps: unknown, kinds: StepKinds): ParsedStep[] {
  if (!Array.isArray(steps)) throw new InputError('expected a list of steps');
  return steps.map((step: unknown, index) => inside([index], () => parseStep(step, kinds)));
}

export function parseStep(step: unknown, kinds: StepKinds): ParsedStep {
  if (step instanceof Object && IS_PARSED in step) return step as ParsedStep;
  const entries = typeof step === 'string' ? [[step, undefined] as const] : isRecord(step) ? Object.entries(step) : [];
  const names = [...kinds.keys()];
  const when = entries.find(([key]) => spelledAs(key, ['when']));
  const [first, second] = entries
    .filter((entry) => entry !== when)
    .map(([key, argument]) => {
      const kind = kinds.get(spelledAs(key, names) ?? '');
      if (!kind) throw new InputError(unknownName('step', key, entries.length > 1 ? [...names, 'when'] : names), [key]);
      // `reset`, `reset:` and `reset: true` are one step. Only a message can be `true` itself.
      const isBare = argument === null || (argument === true && kind.name !== 'send');
      return { kind, key, argument: isBare ? undefined : argument };
    });
  if (!first) throw new InputError('expected a step, such as { send: "text" }');
  if (second) throw new InputError(`a step does one thing; make "${second.key}" a step of its own`, [second.key]);
  if (when && !first.kind.isFault)
    throw new InputError(`only a fault takes a "when", and "${first.key}" is none`, [when[0]]);
  return { [IS_PARSED]: true, ...first, when: when && (when[1] ?? '') };
}
