// Every step by name. A script loads only those that it uses, since `soak serve` must start quickly.
import { spelledAs } from '../basics/input/nearest.ts';
import { isRecord } from '../basics/input/validate.ts';
import type { StepKind, StepKinds } from './engine/step.ts';

const FILES: Record<string, () => Promise<{ default: StepKind }>> = {
  head: () => import('./steps/head.ts'),
  send: () => import('./steps/send.ts'),
  receive: () => import('./steps/receive.ts'),
  end: () => import('./steps/end.ts'),
  'usual-events': () => import('./steps/usual-events.ts'),
  delay: () => import('./faults/delay.ts'),
  hold: () => import('./faults/hold.ts'),
  stall: () => import('./faults/stall.ts'),
  drip: () => import('./faults/drip.ts'),
  close: () => import('./faults/close.ts'),
  reset: () => import('./faults/reset.ts'),
  'cut-message': () => import('./faults/cut-message.ts'),
  'cut-frame': () => import('./faults/cut-frame.ts'),
  junk: () => import('./faults/junk.ts'),
  'wire-junk': () => import('./faults/wire-junk.ts'),
  drop: () => import('./faults/drop.ts'),
  duplicate: () => import('./faults/duplicate.ts'),
  extra: () => import('./faults/extra.ts'),
  'wrong-length': () => import('./faults/wrong-length.ts'),
  status: () => import('./faults/status.ts'),
  'error-event': () => import('./faults/error-event.ts'),
  rst: () => import('./faults/rst.ts'),
  goaway: () => import('./faults/goaway.ts'),
  'omit-trailers': () => import('./faults/omit-trailers.ts'),
  'bad-trailers': () => import('./faults/bad-trailers.ts'),
  'trailers-only': () => import('./faults/trailers-only.ts'),
  fragment: () => import('./faults/fragment.ts'),
  'no-pong': () => import('./faults/no-pong.ts'),
  'stop-reading': () => import('./faults/stop-reading.ts'),
  refuse: () => import('./faults/refuse.ts'),
  restart: () => import('./faults/restart.ts'),
};

export const STEP_NAMES = Object.keys(FILES);

/** All routes share it. A kind is there once some route has asked for it. */
const kinds = new Map<string, StepKind | undefined>(STEP_NAMES.map((name) => [name, undefined]));

/** Steps that are computed could be of any kind. */
export async function loadStepKinds(steps: unknown): Promise<StepKinds> {
  const keys = Array.isArray(steps)
    ? steps.flatMap((step) => (isRecord(step) ? Object.keys(step) : [String(step)]))
    : STEP_NAMES;
  const wanted = new Set([...new Set(keys)].map((key) => spelledAs(key, STEP_NAMES)));
  const missing = Object.entries(FILES).filter(([name]) => wanted.has(name) && !kinds.get(name));
  await Promise.all(missing.map(async ([name, load]) => kinds.set(name, (await load()).default)));
  return kinds;
}
