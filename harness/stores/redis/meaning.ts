// What a Redis command is, from the server's own table of commands.
import { createHash } from 'node:crypto';
import { shorten } from '../../../basics/text.ts';
import { LONGEST_TEXT, shapeOf, type Footprint, type Meaning } from '../relay/conversation.ts';

export interface CommandInfo {
  flags: string[];
  /** The places of its keys among its words. `last` counts from the end if it is negative. */
  first: number;
  last: number;
  step: number;
}

/** What a server answers that is full, that has become a replica, or that is loading its data. */
export const REFUSALS = {
  denyoom: "OOM command not allowed when used memory > 'maxmemory'.",
  write: "READONLY You can't write against a read only replica.",
  any: 'LOADING Redis is loading the dataset in memory',
};

export interface RedisMeaning extends Meaning {
  /** An error that a real server could answer it with. */
  refusal: string;
}

const FREE =
  /^(HELLO|AUTH|SELECT|CLIENT|INFO|PING|ECHO|SCRIPT|FUNCTION|COMMAND|CONFIG|QUIT|RESET|UNWATCH|READONLY|READWRITE|CLUSTER|ROLE|MODULE|ACL|PUBSUB|S?PUBLISH)$/;
const BLOCKING = /^(BLPOP|BRPOP|BRPOPLPUSH|BLMOVE|BLMPOP|BZPOPMIN|BZPOPMAX|BZMPOP|WAIT|WAITAOF)$/;
const SCRIPTED = /^(EVAL|EVALSHA|FCALL)(_RO)?$/;
const OF_THE_CLOCK = /^(TIME|H?P?EXPIREAT|H?P?EXPIRETIME)$/;
const CLOCK_IN_SCRIPT = /call\s*\(\s*["']time["']|["'](h?p?expireat|[ep]xat)["']/i;
/** A call of a command by name, with its first arguments that are given keys and nothing more. */
const CALL_ON_KEYS = /\b(?:redis|server)\.p?call\s*\(\s*["'](\w+)["'](?:\s*,\s*KEYS\[\w+\])+\s*([,)])/g;
/** Any other call, the API under another name, and a change to `KEYS`. */
const MAY_REACH_FURTHER =
  /\.\s*p?call\b|\b(redis|server)\b(?!\.)|\b_G\b|loadstring|(?<!#)\bKEYS\b(?!\[\w+\](?!\s*=[^=]))/;

/** One for each server, since a script that one connection has loaded is there for all. */
export class Vocabulary {
  readonly #commands: ReadonlyMap<string, CommandInfo>;
  readonly #scripts = new Map<string, string>();
  /** Whether the server may have scripts whose digests are not known here. */
  hasUnseenScripts = false;

  constructor(commands: ReadonlyMap<string, CommandInfo>) {
    this.#commands = commands;
  }

  forgetScripts(): void {
    this.#scripts.clear();
    this.hasUnseenScripts = false;
  }

  blocks([name = '', ...rest]: string[]): boolean {
    if (!/^XREAD(GROUP)?$/.test(name)) return BLOCKING.test(name);
    // A group, a consumer or a key may be named `block` too.
    const options = rest.slice(/^group$/i.test(rest[0] ?? '') ? 3 : 0);
    return /^block$/i.test(options.find((word) => /^(block|streams)$/i.test(word)) ?? '');
  }

  /** The first word is in capitals. */
  meaningOf(words: string[]): RedisMeaning | undefined {
    const [name = '', first = '', second = ''] = words;
    if (/^EVAL(_RO)?$/.test(name)) this.#learn(first);
    if (name === 'SCRIPT' && /^load$/i.test(first)) this.#learn(second);
    if (name === 'SCRIPT' && /^flush$/i.test(first)) this.forgetScripts();
    if (FREE.test(name) || name === '') return undefined;
    if (SCRIPTED.test(name)) return this.#meaningOfScript(words);
    const { flags = [], first: from = 0, last = 0, step = 1 } = this.#commands.get(name) ?? {};
    const end = last < 0 ? words.length + last : last;
    const keys = from === 0 ? [] : words.filter((_, at) => at >= from && at <= end && (at - from) % step === 0);
    // A command with subcommands, such as XGROUP, has no flags of its own.
    const isRead = flags.includes('readonly') || name === 'WATCH' || name === 'TIME';
    const isKnown = keys.length > 0 && !flags.includes('movablekeys');
    return {
      name,
      text: describeWords(words),
      shape: [name, ...keys.slice(0, 1).map(shapeOf)].join(' '),
      isRead,
      footprint: () => (isKnown ? { reads: keys, writes: isRead ? [] : keys } : undefined),
      shows: (field) => (field === 'ttl' ? /TTL$|EXPIRETIME$/.test(name) : isRead || /^GET|POP/.test(name)),
      refusal: refusalFor(flags),
      cannotFail: flags.includes('loading'),
      readsClock: OF_THE_CLOCK.test(name) || words.slice(2).some((word) => /^[ep]xat$/i.test(word)),
    };
  }

  #learn(script: string): void {
    // Bytes that were not text are lost, and its digest with them.
    this.hasUnseenScripts ||= script.includes('\uFFFD');
    this.#scripts.set(createHash('sha1').update(script).digest('hex'), script);
  }

  /** A script has one name however it is called. A digest that the server will refuse is no command yet. */
  #meaningOfScript([name = '', given = '', count = '0', ...rest]: string[]): RedisMeaning | undefined {
    const source = name.startsWith('EVALSHA') ? this.#scripts.get(given.toLowerCase()) : given;
    if (source === undefined && !this.hasUnseenScripts) return undefined;
    const script = source ?? '';
    const keys = rest.slice(0, Number(count));
    const isFunction = name.startsWith('FCALL');
    const calls = new Set([...script.matchAll(/call\s*\(\s*["'](\w+)/g)].map(([, each = '']) => each.toUpperCase()));
    const lead = isFunction ? `FCALL ${script}` : `EVAL (${source === undefined ? given : [...calls].join(', ')})`;
    const isRead = name.endsWith('_RO');
    const isKnown = !isFunction && source !== undefined && this.#keepsToItsKeys(script);
    return {
      name: isFunction ? 'FCALL' : 'EVAL',
      text: `${lead} ${describeWords(rest)}`.trimEnd(),
      shape: [lead, ...keys.slice(0, 1).map(shapeOf)].join(' '),
      isRead,
      footprint: () => (isKnown ? { reads: keys, writes: isRead ? [] : keys } : undefined),
      shows: () => true,
      refusal: refusalFor([...calls].flatMap((each) => this.#commands.get(each)?.flags ?? [])),
      readsClock: CLOCK_IN_SCRIPT.test(script),
    };
  }

  #keepsToItsKeys(script: string): boolean {
    const rest = script.replaceAll(CALL_ON_KEYS, (call: string, name: string, next: string) => {
      const { flags = [], first, last } = this.#commands.get(name.toUpperCase()) ?? {};
      return first === 1 && !flags.includes('movablekeys') && (last === 1 || next === ')') ? '' : call;
    });
    return !MAY_REACH_FURTHER.test(rest);
  }
}

/** `MULTI` to `EXEC` runs as one, and depends on the keys that are watched too. */
export function meaningOfTransaction(queued: Meaning[], watched: string[]): Meaning {
  const joined = (part: 'text' | 'shape'): string =>
    shorten(['MULTI', ...queued.map((each) => each[part]), 'EXEC'].join('; '), LONGEST_TEXT);
  return {
    name: 'EXEC',
    text: joined('text'),
    shape: joined('shape'),
    isRead: queued.every(({ isRead }) => isRead),
    footprint(): Footprint | undefined {
      const all = queued.flatMap((each) => each.footprint() ?? []);
      if (all.length < queued.length) return undefined;
      return { reads: [...watched, ...all.flatMap(({ reads }) => reads)], writes: all.flatMap(({ writes }) => writes) };
    },
    shows: (field) => queued.some((each) => each.shows(field)),
    readsClock: queued.some(({ readsClock }) => readsClock),
  };
}

function refusalFor(flags: string[]): string {
  return flags.includes('denyoom') ? REFUSALS.denyoom : flags.includes('write') ? REFUSALS.write : REFUSALS.any;
}

function describeWords(words: string[]): string {
  const shown = words.slice(0, LONGEST_TEXT).map((word) => shorten(word, LONGEST_TEXT));
  return shorten(shown.map((word) => (/^\S+$/.test(word) ? word : `'${word}'`)).join(' '), LONGEST_TEXT);
}
