// The cases in which an upstream fails. Each fault says in which ways it is tried.
import { STEP_KINDS } from '../../../upstreams/all-step-kinds.ts';
import type { Sample, SweepVariant } from '../../../upstreams/engine/sweep-variant.ts';
import type { Choose } from '../../cases/choices.ts';
import {
  endsInError,
  isFailure,
  type CaseSpace,
  type FaultCase,
  type Mode,
  type Position,
  type Target,
} from './case.ts';
import { IDLE, MODES, onRoute, positionsOf, samplesAt, START } from './places.ts';

const MOST_CALLS = 5;
const AT_THE_START: Partial<Record<Mode, Sample>> = { always: 'retried', repeated: 'repeated-start' };

export function faultCase(choose: Choose, space: CaseSpace): FaultCase | undefined {
  const target = choose(space.targets);
  const fault = choose(variantsFor(target, space));
  const all = positionsOf(target);
  const places = {
    start: [START],
    'idle-too': target.isWebSocket ? all : [...all, IDLE],
    'after-head': all.slice(1),
    'after-data': all.slice(2),
    any: all,
  };
  const position = choose(places[fault.where ?? 'any']);
  // An answer that does not stream has no place for an error once its head is out.
  if (target.isJoined && position.sent === 0 && endsInError(fault)) return undefined;
  const mode = choose(modesOf(fault, position, target, space));
  const hasLaterCalls = (mode === 'once' || mode === 'always') && !fault.downMs;
  const ordinals = Array.from(
    { length: hasLaterCalls ? Math.min(target.calls, MOST_CALLS) : 1 },
    (_, index) => index + 1,
  );
  const { call } = choose(ordinals.map((each) => ({ name: each > 1 ? `call-${each}` : '', call: each })));

  const samples = samplesAt(position, target);
  const asked = target === space.main || target.isChief || fault.isForEveryRoute ? (fault.byDefault ?? []) : [];
  const variation = samples.includes('start') ? AT_THE_START[mode] : samples.includes('middle') && mode;
  const isDefault =
    mode === 'once' ? samples.some((sample) => asked.includes(sample)) : asked.includes(variation as Sample);
  return {
    kind: 'fault',
    target,
    fault: mode === 'compressed' ? compressed(fault, target) : fault,
    isRepeated: mode === 'repeated',
    position,
    mode,
    call,
    isDefault: isDefault && (call === 1 || fault.isForEveryRoute === true),
    story: `${target.upstream || 'the upstream'} ${fault.does} ${position.words}${target.name === target.upstream ? '' : onRoute(target)}${call > 1 ? `, on call ${call} of the request` : ''}${MODES[mode]}`,
  };
}

/** They are asked for again for each of the route's cases. */
const knownVariants = new WeakMap<Target, SweepVariant[]>();

function variantsFor(target: Target, { hasDeadline }: CaseSpace): SweepVariant[] {
  const variants =
    knownVariants.get(target) ??
    [...STEP_KINDS.values()]
      .flatMap((kind) => kind?.sweep?.(target) ?? [])
      .sort((a, b) => (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE));
  knownVariants.set(target, variants);
  return variants.filter(({ needsDeadline }) => hasDeadline || !needsDeadline);
}

/** A decoder notices junk, and a strict one an end that comes too soon. */
function compressed(fault: SweepVariant, { gzip }: Target): SweepVariant {
  return { ...fault, isUndetectable: fault.isUndetectable && isFailure(fault) && gzip === 'lenient' };
}

function modesOf(
  { downMs, isGraceful, byDefault }: SweepVariant,
  { sent }: Position,
  target: Target,
  { canOverlap }: CaseSpace,
): Mode[] {
  if (downMs || sent === Infinity) return ['once'];
  const overlapping: Mode[] = isGraceful ? ['overlap', 'second'] : ['overlap'];
  const canCompress = target.gzip !== undefined && !target.isRpc && byDefault?.includes('compressed');
  const midAnswer: Mode[] = sent < 0 ? [] : canCompress ? ['abrupt', 'compressed'] : ['abrupt'];
  return ['once', 'always', ...midAnswer, ...(canOverlap ? overlapping : []), 'repeated'];
}
