// What is written in place of a secret: `[hidden-3fa9]`. Within one command, the same value has the same tag.
import { createHmac, randomBytes } from 'node:crypto';

/** For a message that speaks of the placeholder, and for a place that has no one value. */
export const HIDDEN = '[hidden]';
export const PLACEHOLDER = /\[hidden(?:-[\da-f]{1,6})?\]/g;

let key: string | undefined;

/** The tag is keyed, so that no one can try guesses against it. The key cannot come from the seed, which is published. */
export function placeholderFor(value: string): string {
  key ??= process.env.SOAK_TAG_SECRET || randomBytes(16).toString('hex');
  return `[hidden-${createHmac('sha256', key).update(value).digest('hex').slice(0, 4)}]`;
}

/** Workers inherit the key, and so make the same tags. Its variable has a name by which it is hidden too. */
export function shareTagKey(): void {
  key = process.env.SOAK_TAG_SECRET ||= key ?? randomBytes(16).toString('hex');
}

export function hasPlaceholder(text: string): boolean {
  return text.search(PLACEHOLDER) !== -1;
}

/** For text that is compared between runs, whose tags differ. */
export function withoutTags(text: string): string {
  return text.replaceAll(PLACEHOLDER, HIDDEN);
}

/** Where a secret stands in a text. `value` is the secret itself, if the text only spells it or has its start. */
export interface Span {
  start: number;
  end: number;
  value: string;
}

/** Spans that overlap are hidden as one, with the tag of the first. A placeholder stays as it is. */
export function hideSpans(text: string, spans: Span[]): string {
  if (spans.length === 0) return text;
  const kept = Array.from(text.matchAll(PLACEHOLDER), ({ 0: { length }, index }) => ({
    start: index,
    end: index + length,
    value: undefined,
  }));
  let [result, copiedTo] = ['', 0];
  for (const { start, end, value } of [...kept, ...spans].sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= copiedTo)
      result += text.slice(copiedTo, start) + (value === undefined ? text.slice(start, end) : placeholderFor(value));
    copiedTo = Math.max(copiedTo, end);
  }
  return result + text.slice(copiedTo);
}
