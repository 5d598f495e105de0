// The script as it stands: its routes by path, each with its text, within the size that a script may have.
import { LARGEST_FILE_BYTES } from '../../basics/input/data-file.ts';
import { PLACEHOLDER } from '../../logs/hidden.ts';
import type { Codec } from '../../upstreams/codecs/codec.ts';
import { besideWebSockets } from './beside-ws.ts';
import { textIn, type Credentials } from './credentials.ts';
import { TooLargeError } from './decompress.ts';
import { doubtfulPlacesIn } from './doubts.ts';
import { sortIn, type Kind, type Sample, type Sorted } from './kinds.ts';
import type { Recorded } from './protocol.ts';
import { checkRoute } from './route-check.ts';
import { asData, type ScriptText } from './script-text.ts';
import { joinedTexts } from './texts.ts';
import { matchFor } from './traits.ts';

/** For the script's settings, and for quotes around a credential that is hidden later. */
const ROOM_FOR_ROUTES = LARGEST_FILE_BYTES - 8 * 1024;
const WILDCARD = /\*|\/:[a-z_]\w*/gi;

export interface Target {
  /** Absent on gRPC and Connect. */
  method: string | undefined;
  path: string;
  protocol: Recorded;
  codec: Codec;
}

type Route = Pick<Kind, 'asks' | 'answer'>;

interface Written {
  route: Route;
  /** All that it says, for a credential to be looked for in. */
  words: string;
  text: Buffer;
}

interface Entry {
  target: Target;
  kinds: readonly Kind[];
  written: Written[];
}

export class Draft {
  readonly #format: ScriptText;
  readonly #credentials: Credentials;
  #paths = new Map<string, Entry>();
  #protocol: Recorded | undefined;
  #size = 0;

  constructor(format: ScriptText, credentials: Credentials) {
    this.#format = format;
    this.#credentials = credentials;
  }

  /** The first route that matches wins, so those with a wildcard go last, and the widest of them at the very end. */
  get routes(): Buffer[] {
    const entries = [...this.#paths.values()].map(({ target: { path }, written }) => {
      const fixed = path.replaceAll(WILDCARD, '');
      return { written, narrowness: fixed === path ? Number.MAX_SAFE_INTEGER : fixed.length };
    });
    entries.sort((a, b) => b.narrowness - a.narrowness);
    return entries.flatMap(({ written }) => written.map(({ text }) => text)).filter(({ length }) => length > 0);
  }

  /** For each method and path that has any, the places that may hold a credential all the same. */
  get doubts(): { name: string; places: string[] }[] {
    return [...this.#paths.values()].flatMap(({ target: { method, path }, written }) => {
      const routes = written.filter(({ text }) => text.length > 0).map(({ route }) => route);
      const places = doubtfulPlacesIn([
        { path },
        ...routes.flatMap(({ asks, answer }) => [{ match: matchFor(undefined, '/', [...asks]) }, ...answer.steps]),
      ]);
      return places.length > 0 ? [{ name: [method, path].filter(Boolean).join(' '), places }] : [];
    });
  }

  /** Throws, and changes nothing, if there is no room for the call or no route can play it. */
  add(given: Target, sample: Sample): { hasChanged: boolean; leftOut: Sorted['leftOut'] } {
    const target = this.#withoutCredentials(given);
    const isSameProtocol = target.protocol === this.#protocol;
    const paths = isSameProtocol ? this.#paths : this.#rewrittenFor(target);
    const key = `${target.method} ${target.path}`;
    const before = paths.get(key);
    const { kinds, leftOut } = sortIn(before?.kinds ?? [], sample);
    // A kind's `asks` is a new list whenever its route changes.
    const kept = new Map(before?.kinds.map(({ asks }, at) => [asks, before.written[at]]));
    const written = kinds.map((kind) => kept.get(kind.asks) ?? this.#write(target, kind));
    const soFar = isSameProtocol ? this.#size : sizeOf([...paths.values()].flatMap((entry) => entry.written));
    const size = soFar + sizeOf(written) - sizeOf(before?.written ?? []);
    if (size > ROOM_FOR_ROUTES && size > this.#size) throw new TooLargeError();
    this.#size = size;
    this.#protocol = target.protocol;
    this.#paths = paths.set(key, { target, kinds, written });
    return { hasChanged: !isSameProtocol || written.some((route, at) => route !== before?.written[at]), leftOut };
  }

  /** An answer may give out a value that only a later call shows to be a credential. Says whether any had. */
  hideFresh(): boolean {
    const hasFresh = this.#credentials.takeFresh();
    let hasChanged = false;
    for (const entry of hasFresh ? this.#paths.values() : []) {
      for (const stale of entry.written.filter(({ words }) => hasFresh?.(words))) {
        entry.target = this.#withoutCredentials(entry.target);
        this.#size -= stale.text.length;
        try {
          Object.assign(stale, this.#write(entry.target, stale.route));
        } catch {
          // The placeholder does not fit its field, and no route is better than one with the credential.
          Object.assign(stale, { words: '', text: Buffer.alloc(0) });
        }
        this.#size += stale.text.length;
        hasChanged = true;
      }
    }
    return hasChanged;
  }

  #withoutCredentials(target: Target): Target {
    return { ...target, path: this.#credentials.hideIn(target.path).replaceAll(PLACEHOLDER, '*') };
  }

  /** The first WebSocket changes the script's protocol, and with it what its routes may say. */
  #rewrittenFor({ protocol, codec }: Target): Map<string, Entry> {
    const paths = new Map<string, Entry>();
    for (const [key, entry] of this.#paths) {
      const target = { ...entry.target, protocol, codec };
      const written = entry.written.map((old) => (old.text.length > 0 ? this.#write(target, old.route) : old));
      paths.set(key, { ...entry, target, written });
    }
    return paths;
  }

  #write({ method, path, protocol, codec }: Target, given: Route): Written {
    const route = this.#credentials.hideIn({ asks: given.asks, answer: given.answer });
    const match = matchFor(method, path, [...route.asks]);
    const { preset, startAfter, steps } = protocol === 'ws' ? besideWebSockets(route.answer) : route.answer;
    const { hasFaults } = checkRoute(asData({ match, preset, startAfter, steps }), protocol, codec);
    // A scenario that never reaches a recorded error has not thereby proved nothing.
    const data = asData({ match, preset, startAfter, optional: hasFaults || undefined, steps }) as object;
    return {
      route,
      words: textIn([match, route.answer.steps, ...joinedTexts(route.answer.steps).values()]),
      text: this.#format.route(data),
    };
  }
}

function sizeOf(routes: Written[]): number {
  return routes.reduce((sum, { text }) => sum + text.length, 0);
}
