// The flags of `soak sweep`, and how they override the description of its service.
import { resolve } from 'node:path';
import * as v from 'valibot';
import { durationMs, positiveMs } from '../../basics/input/duration.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { spelledAs, unknownName } from '../../basics/input/nearest.ts';
import { patternText, validate, wholeNumber } from '../../basics/input/validate.ts';
import { POLICIES } from '../sweep/policies/list.ts';
import { SCHEMAS, type Description } from '../sweep/service/schema.ts';
import type { KnownFinding } from '../sweep/settings.ts';
import { toggle, type Values } from './flags.ts';
import { definedIn, headersWith, listIn, repeated, serviceFlags, withServiceFlags } from './service-flags.ts';
import { metricsFlag, verdictFlags } from './verdicts.ts';

export const CONCURRENCY = 8;
/** Each takes up to three sockets in the subject, and many systems allow a process 1,024. */
const MOST_CONCURRENCY = 256;

const maybe = v.optional;
const text = maybe(v.string());

export const sweepFlags = {
  ...serviceFlags,
  url: { takes: 'URL', help: 'a service that is already running on loopback, in place of a command', schema: text },
  'upstream-port': repeated('[NAME=]N', 'the port at which a running service calls its upstream'),
  request: { takes: "'POST /x'", help: 'the request to make; by default GET /', schema: text },
  body: { takes: 'TEXT', help: "its body; on gRPC, its message's field 1; on ws, the first message", schema: text },
  'body-file': { takes: 'FILE', help: 'its body, from a file', schema: text },
  header: repeated("'k: v'", 'a header of the request'),
  allow: repeated('INVARIANT', 'do not judge this invariant'),
  require: repeated('POLICY', `judge this policy: ${POLICIES.join(', ')}`),
  known: repeated("'GLOB:NAME'", 'these cases are known to break this invariant'),
  deadline: {
    takes: '5s',
    help: 'how long the subject may wait for a silent upstream or store',
    schema: maybe(durationMs),
  },
  grace: { takes: '2s', help: 'how long the subject has to react to anything else', schema: maybe(SCHEMAS.grace) },
  'error-pattern': { takes: 'REGEX', help: 'what an in-band error looks like in a reply', schema: maybe(patternText) },
  until: {
    takes: 'REGEX',
    help: 'the message that ends an answer, on a WebSocket that the subject keeps open',
    schema: maybe(patternText),
  },
  full: toggle('try every case, not only the default set'),
  list: toggle('print the ids of the cases, and play none'),
  duration: {
    takes: '8h',
    help: 'keep one subject for this long, mix the cases on it, and find what it leaks',
    schema: maybe(positiveMs),
  },
  concurrency: {
    takes: 'N',
    help: `with --duration: how many requests meet a case at once; by default ${CONCURRENCY}`,
    schema: maybe(wholeNumber(1, MOST_CONCURRENCY)),
  },
  'metrics-port': metricsFlag,
  ...verdictFlags,
  case: repeated('GLOB', "only the cases with such an id, as in '*/close/*'"),
  // Most of a case is waiting.
  jobs: {
    ...verdictFlags.jobs,
    help: 'the most subjects that run side by side; by default 8, and 32 after a finding',
    schema: maybe(wholeNumber(1), 32),
  },
};

export type SweepValues = Values<typeof sweepFlags>;

/** Lists are added to, and a header takes the place of that of its name. */
export function withFlags(given: Description, values: SweepValues, command: string[]): Description {
  const { url, deadline, grace, body, 'body-file': bodyFile } = values;
  if (url !== undefined && command.length > 0) throw new InputError('--url does not go with a command');
  return {
    ...withPorts(withServiceFlags(given, values, command), values['upstream-port']),
    ...definedIn({
      deadline,
      grace,
      until: values.until,
      'error-pattern': values['error-pattern'],
      full: values.full || undefined,
    }),
    ...(url !== undefined && { url, command: undefined }),
    request: {
      ...given.request,
      ...definedIn({ request: values.request }),
      ...((body ?? bodyFile) !== undefined && { body, 'body-file': bodyFile && resolve(bodyFile) }),
      headers: headersWith(given.request?.headers, values.header),
    },
    allow: [...(given.allow ?? []), ...listIn(values.allow)],
    require: [
      ...(given.require ?? []),
      ...listIn(values.require).map((name) => validate(SCHEMAS.policy, name, '--require')),
    ],
    known: [...(given.known ?? []), ...values.known.map(knownIn)],
  };
}

function withPorts(description: Description, words: string[]): Description {
  if (words.length === 0) return description;
  const { upstream, upstreams } = description;
  const all = { ...(upstreams ?? { '': upstream ?? {} }) };
  const [sole = '', ...others] = Object.keys(all);
  const named = new Set<string>();
  for (const word of words) {
    const [, typed, port] = /^(?:(.*)=)?(.*)$/s.exec(word) ?? [];
    if (typed === undefined && others.length > 0)
      throw new InputError(`--upstream-port: say which upstream, as in ${sole}=${port}`);
    const name = typed === undefined ? sole : spelledAs(typed, Object.keys(all));
    if (name === undefined)
      throw new InputError(`--upstream-port: ${unknownName('upstream', typed ?? '', Object.keys(upstreams ?? {}))}`);
    if (named.has(name)) throw new InputError(`--upstream-port is given twice for ${name || 'the upstream'}`);
    named.add(name);
    all[name] = { ...all[name], port: validate(SCHEMAS.port, port, '--upstream-port') };
  }
  return { ...description, ...(upstreams ? { upstreams: all } : { upstream: all[''] }) };
}

/** An id has no colon, but the name of a gauge may. */
function knownIn(word: string): KnownFinding {
  const [, glob, breaks] = /^\s*([^:]+?)\s*:\s*(.+?)\s*$/.exec(word) ?? [];
  if (!glob || !breaks)
    throw new InputError(`--known: expected 'GLOB:INVARIANT', as in 'upstream/close/*:settle', got "${word}"`);
  return { case: glob, breaks, why: 'given with --known' };
}
