// Finds what a script has kept, since nothing showed it to be a credential, but which a person should look at.
import { findByForm } from '../../logs/secret-forms.ts';
import { secrecyOf } from '../../logs/secret-names.ts';
import { isHarmless, isNoWord, looksLikeKey } from '../../logs/secret-values.ts';
import { hasPlaceholder } from '../../logs/hidden.ts';
import { isCredential } from './credentials.ts';
import { namedValuesIn } from './named-values.ts';
import { asText, mapTexts } from './texts.ts';

/** Ids and digests look random too. */
const OF_AN_ID = /(?:^|[-_.])(?:ids?|uuid|etag|hash|sha\d*|digest|checksum|cursor|fingerprint|nonce)$|[a-z]Ids?$/;
const LONG_WORD = /(?<![\w+/-])[\w+/-]{20,200}(?![\w+/-])/g;
/** What takes the place of a short credential. */
const FILLER = /^x+\d*$/;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;

/** Each place once, such as `send.ticket`. */
export function doubtfulPlacesIn(data: unknown): string[] {
  const places = new Set<string>();
  mapTexts(data, (value, place, name) => {
    if (typeof value === 'number') return;
    const text = asText(value);
    const inner = namedValuesIn(text).filter((each) => each.name);
    for (const each of inner) if (isDoubtful(each.name, each.value)) places.add(`${place} (${each.name})`);
    const rest = inner.length > 0 && /^\s*(?:[[{<]|data:|event:)/.test(text) ? '' : text;
    if (isDoubtful(name, rest)) places.add(place);
  });
  return [...places];
}

function isDoubtful(name: string, value: string): boolean {
  if (FILLER.test(value)) return false;
  if (findByForm(value).some((found) => !FILLER.test(found.value))) return true;
  const isNamed = secrecyOf(name) === 'certain' || (isCredential(name, value) && isNoWord(value));
  if (isNamed && !isHarmless(value) && !hasPlaceholder(value)) return true;
  const words = value.replaceAll(UUID, ' ').match(LONG_WORD) ?? [];
  return !OF_AN_ID.test(name) && words.some((word) => isNoWord(word) && looksLikeKey(word));
}
