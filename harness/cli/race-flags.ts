// The flags of `soak race`, and how they override the description of its service.
import * as v from 'valibot';
import { durationMs, positiveMs } from '../../basics/input/duration.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { validate } from '../../basics/input/validate.ts';
import { SCHEMAS, type Description, type RequestDescription } from '../sweep/service/schema.ts';
import { toggle, type Values } from './flags.ts';
import { definedIn, headersWith, repeated, serviceFlags, withServiceFlags } from './service-flags.ts';
import { verdictFlags } from './verdicts.ts';

const maybe = v.optional;
const { seed, case: onlyCase, reporter, out } = verdictFlags;

export const raceFlags = {
  request: repeated("'POST /x BODY'", 'an actor; the body is optional'),
  setup: repeated("'POST /x BODY'", 'a request made alone before each order, whose cookies are kept'),
  // oxlint-disable-next-line unicorn/no-thenable
  then: repeated("'GET /x'", 'a request made alone after each order, whose reply is compared too'),
  header: repeated("'k: v'", 'a header of every request'),
  jump: {
    takes: '61s',
    help: "one more actor, which moves the subject's clock and the keys' expiry",
    schema: maybe(positiveMs),
  },
  instances: {
    takes: 'N',
    help: 'spread the actors over this many copies of the subject; 1 says that there is never a second',
    schema: maybe(SCHEMAS.instances),
  },
  orders: { takes: 'N', help: 'the most orders to try; by default 200', schema: maybe(SCHEMAS.orders) },
  refusal: repeated('STATUS', 'a status that, like 409 and 429, may mean that the request never ran'),
  'compare-calls': toggle("compare the count of each upstream's calls other than GET too"),
  quiet: { takes: '0ms', help: 'how long the subject must stand still after each step', schema: maybe(durationMs) },
  grace: { takes: '2s', help: 'how long after a reply its last command may come', schema: maybe(SCHEMAS.grace) },
  deadline: {
    takes: '10s',
    help: 'how long a request may wait with nothing held; by default five times the grace',
    schema: maybe(positiveMs),
  },
  ...serviceFlags,
  seed,
  case: onlyCase,
  reporter,
  out,
};

/** Requests given as flags take the place of the file's. */
export function withRaceFlags(given: Description, values: Values<typeof raceFlags>, command: string[]): Description {
  const { jump, instances, orders, quiet, grace, deadline } = values;
  const { race = {} } = given;
  const requests = <Request extends RequestDescription>(
    flag: 'request' | 'setup' | 'then',
    own: Request[] = [],
  ): Request[] =>
    (values[flag].length > 0 ? values[flag].map((line) => requestIn(flag, line) as Request) : own).map((request) => ({
      ...request,
      headers: headersWith(request.headers, values.header),
    }));
  return {
    ...withServiceFlags(given, values, command),
    ...definedIn({ grace, deadline }),
    setup: requests('setup', given.setup),
    race: {
      ...race,
      ...definedIn({ jump, instances, orders, quiet, 'compare-calls': values['compare-calls'] || undefined }),
      requests: requests('request', race.requests ?? (given.request && [given.request, given.request])),
      // oxlint-disable-next-line unicorn/no-thenable
      then: requests('then', race.then),
      refusals: [
        ...(race.refusals ?? []),
        ...values.refusal.map((status) => validate(SCHEMAS.status, status, '--refusal')),
      ],
    },
  };
}

function requestIn(flag: string, line: string): RequestDescription {
  const [, request, body] = /^\s*((?:[a-z]+\s+)?\/\S*)(?:\s+(\S.*?))?\s*$/is.exec(line) ?? [];
  if (request === undefined)
    throw new InputError(`--${flag}: expected a method and path, such as 'POST /spend', got "${line}"`);
  const isForm = /^[\w.[\]%-]+=\S*$/.test(body ?? '');
  return { request, body, headers: isForm ? { 'content-type': 'application/x-www-form-urlencoded' } : {} };
}
