// Where in an answer a case happens, and the words for that.
import { plural } from '../../../basics/text.ts';
import type { Sample } from '../../../upstreams/engine/sweep-variant.ts';
import type { Mode, Position, Target } from './case.ts';

export const START: Position = { name: 'start', words: 'before the head', sent: -1 };
export const IDLE: Position = { name: 'idle', words: 'after a whole answer', sent: Infinity };
export const MODES: Record<Mode, string> = {
  once: '',
  always: ', on every attempt',
  abrupt: ', with no pause after what it sent before',
  overlap: ', while another request is in mid-answer',
  second: ', and a second request comes while the first is still open',
  compressed: ', in a compressed answer',
  repeated: ', many times over',
};

/** In the id and the story of a case, it takes the place of a stretch's position. */
export const STAND_IN = '\0';

export function positionAfter(sent: number, { messages }: Target): Position {
  return { name: `after-${sent}`, words: `after ${plural(sent, 'message')} of ${messages}`, sent };
}

/** The positions between two samples are alike, so one stretch stands for them. */
export function positionsOf(target: Target): Position[] {
  const { messages } = target;
  const samples = new Set(
    [1, 2, 3, Math.floor(messages / 2), messages].filter((sent) => sent >= 1 && sent <= messages),
  );
  const afterData = [...samples]
    .sort((a, b) => a - b)
    .flatMap((sent, index, all) => {
      const first = (all[index - 1] ?? 0) + 1;
      const stretch = { name: STAND_IN, words: STAND_IN, sent: first, through: sent - 1 };
      return [...(first < sent ? [stretch] : []), positionAfter(sent, target)];
    });
  return [START, { name: 'after-head', words: 'after the head', sent: 0 }, ...afterData];
}

/** Which of a fault's samples a position is. A long answer is sampled, so that the default set does not grow with it. */
export function samplesAt({ sent }: Position, { messages }: Target): Sample[] {
  const places = {
    start: sent === -1,
    middle: sent === Math.floor(messages / 2),
    last: sent === messages,
    idle: sent === Infinity,
  };
  const named = (Object.keys(places) as (keyof typeof places)[]).filter((place) => places[place]);
  return !places.idle && (named.length > 0 || sent <= 3) ? ['every', ...named] : named;
}

export function onRoute({ name }: Target): string {
  return name ? ` on ${name}` : '';
}
