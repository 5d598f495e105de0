import { InputError } from '../../input/input-error.ts';
import type { Family, Reader } from './reading.ts';

const DEEPEST = 16;

/** Nested numbers and spies. `{ claim: { ok: 1 } }` has the counters `claim.ok` and, as their sum, `claim`. */
export function objectReader(read: () => unknown): Reader {
  return async () => {
    const families = flatten(await read(), []);
    if (families.some(({ name }) => name === '')) throw new InputError('give the counter a name, as in { bills: spy }');
    return families;
  };
}

function flatten(value: unknown, path: string[]): Family[] {
  const name = path.join('.');
  if (typeof value === 'number' || typeof value === 'bigint') {
    return [{ name, kind: 'either', series: [{ labels: {}, value: Number(value) }] }];
  }
  if (isSpy(value)) {
    // sinon starts a new list of arguments when a spy's history is reset.
    return [{ name, kind: 'counter', epoch: value.args, series: [{ labels: {}, value: value.callCount }] }];
  }
  if (typeof value !== 'object' || value === null) return [];
  if (path.length >= DEEPEST) throw new InputError(`the counters nest deeper than ${DEEPEST} levels, at ${name}`);
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const members = entries.flatMap(([key, inner]) => flatten(inner, [...path, String(key)]));
  // Such as bills by account.
  const isOpenGroup = path.length > 0 && (value instanceof Map || entries.length === 0);
  return isOpenGroup ? [{ name, kind: 'either', isOpenGroup, series: [] }, ...members] : members;
}

export function isSpy(value: unknown): value is { callCount: number; args?: unknown } {
  return typeof value === 'function' && 'callCount' in value && typeof value.callCount === 'number';
}
