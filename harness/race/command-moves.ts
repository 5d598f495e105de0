// The steps that a store's command can be: all of it, its first half, or the half that was kept back.
import { mayInterfere, rivalsOf } from './overlaps.ts';
import { COMMIT, REPLY, slug } from './step-names.ts';
import type { Half, Waiting } from './store-steps.ts';

export interface StepWords {
  /** Its name, after that of its action. */
  what: string;
  text: string;
  /** The same, in its action's column. */
  brief: string;
}

export function wordsOfStep({ owner, command, meaning, store }: Waiting): StepWords {
  if (command.awaitsCommit) return { what: COMMIT, text: `commit ${owner}'s ${meaning.name}`, brief: 'commits' };
  if (command.isSent) {
    const brief = command.hasWaitedForLock ? 'stops waiting' : 'gets its reply';
    return { what: REPLY, text: `give ${owner} the reply that it waited for`, brief };
  }
  return { what: slug(meaning.name), text: `let ${store.kind} have ${owner}'s ${meaning.name}`, brief: meaning.text };
}

/** What has become of it, once its step has been taken. */
export function resultOfStep({ command, meaning }: Waiting): string {
  if (command.awaitsCommit) return 'has run, and has yet to commit';
  if (!command.result) return meaning.mayBlock ? 'waits for data' : 'waits for a lock';
  if (!command.isReplyHeld) return command.result.text;
  return command.hasWaitedForLock ? 'waits for a lock' : 'its reply is on its way';
}

/** A late reply matters to a subject that keeps what it gets in its memory, as in a cache. */
export function halvesOf(waiting: Waiting, ready: readonly Waiting[], maySlow: boolean): Half[] {
  const rivals = rivalsOf(waiting, ready);
  const canOpen = waiting.meaning.overlap?.commit === 'at-end' && rivals.some((rival) => mayInterfere(waiting, rival));
  return [...(canOpen ? ['commit' as const] : []), ...(maySlow && rivals.length > 0 ? ['reply' as const] : [])];
}

/** Such a reply is as late as it can be: it waits until nothing else can go. */
export function isSlow({ command }: Waiting): boolean {
  return command.isReplyHeld && !command.isCommitHeld && !command.hasWaitedForLock;
}

/** Why an overlap of these commands cannot be tried, if one that matters cannot. */
export function flawAmong(ready: readonly Waiting[]): string | undefined {
  const inside = ready.filter(({ meaning }) => meaning.overlap?.commit === 'inside');
  const stuck = inside.find((each) => rivalsOf(each, inside).length > 0);
  return (
    stuck &&
    `${stuck.meaning.name} commits before its end, so no order could make two of them overlap; let the commit be its last statement, or send it by itself`
  );
}
