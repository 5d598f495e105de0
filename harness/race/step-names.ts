// How a step is written in a case's id.

/** The step `action:@timer` ends a pause. No hold can have this name. */
export const TIMER = '@timer';
/** The step `action:@reply` delivers the answer to a statement that had waited for a lock. */
export const REPLY = '@reply';
/** Marks a step that was taken while a timer was on offer. */
export const BEFORE_TIMER = '+';

export function slug(name: string): string {
  return name.trim().replaceAll(/[^\p{L}\d_-]+/gu, '-');
}
