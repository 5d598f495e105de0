// How a step is written in a case's id.

/** The step `action:@timer` ends a pause. No hold can have this name. */
export const TIMER = '@timer';
/** The step `action:@reply` delivers an answer that was slow, or that had waited for a lock. */
export const REPLY = '@reply';
/** The step `action:@commit` commits a statement that was left open. */
export const COMMIT = '@commit';
/** After a command's name: it runs, but its commit or its reply is a step of its own. */
export const HALVES = { commit: '@open', reply: '@slow' };
/** Marks a step that was taken while a timer was on offer. */
export const BEFORE_TIMER = '+';

export function slug(name: string): string {
  return name.trim().replaceAll(/[^\p{L}\d_-]+/gu, '-');
}
