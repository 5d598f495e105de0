// The ids in an upstream's answers. A service may bill once for each, so no two calls get the same.
import { createHash } from 'node:crypto';

/** Gives the id of one thing in one call's answer: that many hexadecimal digits, up to 64. */
export type IdMaker = (call: number, thing: string, digits: number) => string;

const LETTERS = 'abcdef';

/** A service's store may outlive an upstream, so one that is started later must not repeat the ids of the first. */
let upstreams = 0;

/**
 * A run that starts its upstreams in the same order gets the same ids from its seed.
 * They are hexadecimal, since other letters would now and then spell a word by which a sweep knows an answer.
 */
export function newIdMaker(seed: number, name: string | undefined): IdMaker {
  const upstream = `${seed}/${name}/${++upstreams}`;
  return (call, thing, digits) => {
    const hash = createHash('sha256').update(`${upstream}/${call}/${thing}`).digest();
    // Digits alone would be taken for a number.
    return `${LETTERS[hash.readUInt8(0) % LETTERS.length]}${hash.toString('hex').slice(1, digits)}`;
  };
}
