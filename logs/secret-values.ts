// What a value's looks say about it, and the ways in which it may be spelt.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { unescape } from 'node:querystring';

/** A word, in any usual case, a small number, or the like of `v1`, `4o` and `utf8`. */
const PLAIN_PART = /^(?:[A-Z]{1,20}|[A-Z]?[a-z]{1,20}(?:[A-Z][a-z]{2,20}){0,3}|\d{1,5}|[a-z\d]{1,4}|[a-z]{1,5}\d)$/;
/** A URL with no login or query, a path, a media type, or the name of a host or a file. */
const PLACE = /^(?=.*\/|[\w.-]+\.[a-z]{2,5}(?::\d+)?$|(?:[\d.]+|localhost|\[::1\])(?::\d+)?$)[\w ./:+*;=,()[\]-]+$/;
/** As in `production` and `gpt-4o-mini`. A password that people choose has a year in it, or a mark. */
const WORDS = /^(?!.*\d{3})[\p{L}\d ._-]{1,12}$/u;
const ON_LOOPBACK = /^\w+:\/\/(?:\w+@)?(?:127\.0\.0\.1|localhost)(?::\d+)?[\w/.-]*(?:\?sslmode=\w+)?$/;
const NUMBER_OR_TIME = /^(?:-?\d{1,7}(?:0{3,6}|\.\d{1,6})?|\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[+-][\d:]+)?)?)$/;

/** Neither a word nor a number. */
export function isNoWord(value: string): boolean {
  return /\d/.test(value) && /[a-z]/i.test(value) && !/\s/.test(value);
}

/** Unlike a name such as `v4.channel.k8s.io`, it has a long stretch that is no word. */
export function looksLikeKey(value: string): boolean {
  return value.length >= 16 && value.split(/[^a-z\d]/i).some((run) => run.length >= (isNoWord(run) ? 10 : 20));
}

/** Nothing in it looks random. */
export function isPlain(value: string): boolean {
  return value.split(/[^\p{L}\d]+/u).every((part) => part === '' || PLAIN_PART.test(part));
}

/** It is short, a small or round number, or a date; or it is plain, and a few words, an address, a path or a media type. */
export function isHarmless(value: string): boolean {
  if (value.length < 8 || NUMBER_OR_TIME.test(value)) return true;
  if (value.length > 1000) return false;
  if (ON_LOOPBACK.test(value)) return !looksLikeKey(value);
  if (/^\/.+\//.test(value) && existsSync(dirname(value))) return true;
  const codes = value.split(/[^a-z\d]/i).filter((part) => part.length > 2 && isNoWord(part));
  if (!isPlain(value) || codes.length > 1) return false;
  if (PLACE.test(value)) return (value.match(/[a-z]{8,}/gi) ?? []).every(isSpeakable);
  return WORDS.test(value) && isSpeakable(value);
}

/** As in words, a fifth of its letters are vowels, no five in a row are consonants, and at most one is rare. */
function isSpeakable(text: string): boolean {
  const count = (letter: RegExp): number => text.match(letter)?.length ?? 0;
  const vowels = count(/[aeiouy]/gi);
  return vowels > 0 && 5 * vowels >= count(/[a-z]/gi) && !/[b-df-hj-np-tv-xz]{5}/i.test(text) && count(/[jqxz]/gi) <= 1;
}

/** As it is, in a URL or a form, decoded from one, in JSON, in JSON inside JSON, in XML, in SQL, and in a case's id. */
export function spellingsOf(value: string): string[] {
  if (/^[\w.-]+$/.test(value)) return [value];
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const inUrl = encodeURIComponent(Buffer.from(value).toString());
  const spellings = [
    value,
    unescape(value),
    // A query reads the "+" of a key that was not escaped as a space.
    value.replaceAll(' ', '+'),
    inUrl,
    inUrl.replaceAll(/%../g, (escape) => escape.toLowerCase()),
    new URLSearchParams({ v: value }).toString().slice('v='.length),
    inJson(value),
    inJson(inJson(value)),
    inJson(value).replaceAll('/', '\\/'),
    // Go escapes the first three, and Python all that is not ASCII.
    ...[/[<>&]/g, /[^ -~]/g].map((escaped) =>
      inJson(value).replaceAll(escaped, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`),
    ),
    value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    value.replaceAll("'", "''"),
    value.replaceAll(/[^\w.]+/g, '-').replaceAll(/^-|-$/g, ''),
  ];
  return [...new Set(spellings)];
}

/** Inside longer base64, such as a login's, it may start at any of three offsets. Its edges mix with their neighbours. */
export function base64SpellingsOf(value: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(value).subarray(offset);
    return bytes.toString('base64', 0, bytes.length - (bytes.length % 3));
  });
}
