// The credentials that this command was started with, and those that it comes to see.
import { InputError } from '../../basics/input/input-error.ts';
import { formatCommand, visible } from '../../basics/text.ts';
import { hasPlaceholder, PLACEHOLDER, shareTagKey } from '../../logs/hidden.ts';
import { Secrets } from '../../logs/secrets.ts';

shareTagKey();
export const secrets = new Secrets();
// Subjects inherit the environment.
secrets.learnEnvironment(process.env);
secrets.learnCommand(process.argv.slice(2));

/** A line on the standard error. */
export function warn(text: string): void {
  console.error(`soak: ${visible(secrets.hide(text))}`);
}

export function formatSafeCommand(words: readonly string[]): string {
  // A sweep takes a glob for a case, so an id with a secret in it needs no filling in.
  const isGlob = (at: number): boolean => words[1] === 'sweep' && words[at - 1] === '--case';
  const safe = secrets.hideCommand(words);
  return formatCommand(safe.map((word, at) => (isGlob(at) ? word.replaceAll(PLACEHOLDER, '*') : word)));
}

/** A replay that ran with the placeholder would fail for another reason, or pass. */
export function refusePlaceholder(place: string, words: readonly string[]): void {
  const at = words.findIndex((word) => hasPlaceholder(word));
  if (at === -1) return;
  const [placeholder] = words[at]?.match(PLACEHOLDER) ?? [];
  const shown = words.slice(words[at] === placeholder ? Math.max(0, at - 1) : at, at + 1);
  throw new InputError(`${place}: put the real value in place of ${placeholder}, in ${formatSafeCommand(shown)}`);
}
