// Turns a list of steps into actions, refusing any that could not run where it stands.
import { InputError, inside } from '../../input/input-error.ts';
import { spelledAs, unknownName } from '../../input/nearest.ts';
import { isRecord, validate } from '../../input/validate.ts';
import { STEP_KINDS } from './step-kinds.ts';
import type { Action, Place, StepKind } from './step.ts';

export interface BuiltStep extends Action {
  kind: StepKind;
  /** How often it has run. */
  runs: number;
}

const NAMES = STEP_KINDS.map(({ name }) => name);

export function buildSteps(steps: unknown, start: Omit<Place, 'messages' | 'hasHead'>): BuiltStep[] {
  if (!Array.isArray(steps)) throw new InputError('expected a list of steps');
  const place: Place = { ...start, messages: 0, hasHead: false };
  let endedBy: string | undefined;
  return steps.map((step: unknown, index) =>
    inside([index], () => {
      const [key, argument] = soleEntry(step);
      const kind = STEP_KINDS.find(({ name }) => name === spelledAs(key, NAMES));
      if (!kind) throw new InputError(unknownName('step', key, NAMES), isRecord(step) ? [key] : []);
      if (endedBy && !kind.outlivesResponse)
        throw new InputError(`"${kind.name}" cannot follow "${endedBy}", which ends the response`);
      if (kind.endsResponse) endedBy = kind.name;
      const action = inside([key], () => kind.build(validate(kind.argument, argument) as never, place));
      return { ...action, kind, runs: 0 };
    }),
  );
}

function soleEntry(step: unknown): [string, unknown] {
  if (typeof step === 'string') return [step, undefined];
  const [entry, second] = isRecord(step) ? Object.entries(step) : [];
  if (!entry) throw new InputError('expected a step, such as { send: "text" }');
  if (second) throw new InputError(`a step does one thing; make "${second[0]}" a step of its own`, [second[0]]);
  return entry;
}
