// The shape of a service's description: a service file, the options of `run.sweep()`, or what the flags amount to.
import * as v from 'valibot';
import { durationMs, positiveMs } from '../../../basics/input/duration.ts';
import { spelledAs } from '../../../basics/input/nearest.ts';
import {
  callback,
  fields,
  isRecord,
  oneOf,
  pattern,
  patternText,
  wholeNumber,
  type Schema,
} from '../../../basics/input/validate.ts';
import { HTTP_PROTOCOL_NAMES, PRESET_NAMES } from '../../../upstreams/protocols.ts';
import { STORE_KINDS } from '../../stores/servers/backend.ts';
import { hostGlob, hostName } from '../../subject/network.ts';
import { POLICIES } from '../policies/list.ts';

const MOST_ITEMS = 1000;
const MOST_UPSTREAMS = 32;
const LONGEST_SECRET = 10_000;

const maybe = v.optional;
const described = <Output>(schema: Schema<Output>, words: string): Schema<Output> =>
  v.pipe(schema, v.description(words));

/** YAML reads an unquoted `{port}` as a map. */
const text: Schema<string> = v.pipe(
  v.union([v.string(), v.number(), v.boolean()], ({ input, received }) =>
    isRecord(input) ? 'expected text; text that starts with "{" needs quotes' : `expected text, got ${received}`,
  ),
  v.transform(String),
);
const name = v.pipe(
  v.string(),
  v.regex(/^[a-zA-Z][\w-]*$/, 'a name has letters, digits, "-" and "_", and starts with a letter'),
);
const path = v.pipe(v.string(), v.startsWith('/', 'must start with "/"'));
const anyPattern = v.union([patternText, pattern], (issue) => issue.issues?.[0].message ?? 'expected a pattern');

/** Tells the JSON Schema which shorter form is taken too. */
type Mark = { shortForm: 'item' | 'text' };

/** A list, or its one item. */
function listOf<Item>(item: Schema<Item>): Schema<Item[]> {
  const list = v.pipe(v.array(item), v.maxLength(MOST_ITEMS, `is over the limit of ${MOST_ITEMS} items`));
  return v.pipe(
    v.unknown(),
    v.transform((input) => (input === null ? [] : [input].flat())),
    list,
    v.metadata<Item[], Mark>({ shortForm: 'item' }),
  );
}

/** A list would pass for a map whose keys are numbers. */
function mapOf<Value>(key: v.GenericSchema<string, string>, value: Schema<Value>): Schema<Record<string, Value>> {
  return v.pipe(
    v.unknown(),
    v.transform((input) => input ?? {}),
    v.check(isRecord, ({ received }) => `expected lines of the form "name: value", got ${received}`),
    v.record(key, value),
  );
}

/** An object, or the text that stands for its most used key. */
function orShort<Output>(long: Schema<Output>, expand: (short: string) => object): Schema<Output> {
  return v.pipe(
    v.unknown(),
    v.transform((input) => (typeof input === 'string' ? expand(input) : (input ?? {}))),
    long,
    v.metadata<Output, Mark>({ shortForm: 'text' }),
  );
}

const command = v.pipe(
  v.unknown(),
  v.check(
    (input) => typeof input !== 'string' || !/["'|&;<>$\\]/.test(input),
    "no shell reads this; write a list of words, as in [node, server.js] or [sh, -c, '…']",
  ),
  v.transform((input) => (typeof input === 'string' ? (input.match(/\S+/g) ?? []) : input)),
  v.array(text, 'expected a list of words, as in [node, server.js]'),
  v.nonEmpty('is empty'),
  v.metadata({ shortForm: 'text' }),
);

const yesOrNo = v.boolean('expected true or false');

export const SCHEMAS = {
  protocol: oneOf('protocol', HTTP_PROTOCOL_NAMES),
  preset: oneOf('preset', PRESET_NAMES),
  client: oneOf('client', ['http1', 'h2c', 'grpc', 'ws']),
  messages: wholeNumber(1, 100),
  port: wholeNumber(1, 65_535),
  policy: oneOf('policy', POLICIES),
  grace: v.pipe(durationMs, v.minValue(100, 'must be at least 100 ms')),
  path,
  hostGlob,
  command,
  store: oneOf('store', STORE_KINDS),
  instances: wholeNumber(1, 5),
  orders: wholeNumber(2, 100_000),
  status: wholeNumber(400, 599),
};

const headers = maybe(mapOf(v.pipe(v.string(), v.regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is no name of a header')), text));
const requestEntries = {
  request: maybe(described(v.string(), 'A method and a path, such as POST /chat.')),
  headers,
  body: maybe(described(v.unknown(), 'Text, or a value that is sent as JSON.')),
  'body-file': maybe(v.string()),
};
const requestSchema = orShort(fields(requestEntries), (request) => ({ request }));
const setupSchema = orShort(
  fields({
    ...requestEntries,
    request: v.string(),
    keep: maybe(
      described(mapOf(name, v.string()), 'Names for values of the reply: body.a.b, headers.NAME or cookies.NAME.'),
    ),
  }),
  (request) => ({ request }),
);

const upstreamSchema = orShort(
  fields({
    script: maybe(
      described(
        v.union(
          [v.string(), callback<() => unknown>(), v.record(v.string(), v.unknown())],
          'expected a file or a script',
        ),
        'A script of healthy answers, or its file.',
      ),
    ),
    preset: maybe(SCHEMAS.preset),
    protocol: maybe(SCHEMAS.protocol),
    messages: maybe(described(SCHEMAS.messages, 'The length of the built-in answer.')),
    hosts: maybe(described(listOf(hostName), "The subject's calls to these hosts come here, as http or https.")),
    port: maybe(described(SCHEMAS.port, 'A fixed port, for a service that is already running.')),
    require: maybe(described(listOf(SCHEMAS.policy), 'Policies to judge in the cases at this upstream.')),
    allow: maybe(described(listOf(v.string()), 'Invariants not to judge in the cases at this upstream.')),
  }),
  (word) => ({ [spelledAs(word, PRESET_NAMES) ? 'preset' : word.includes('.') ? 'script' : 'protocol']: word }),
);

const storeSchema = orShort(
  fields({
    kind: SCHEMAS.store,
    schema: maybe(described(command, 'Makes its tables or first keys. It gets the same variables as the service.')),
  }),
  (kind) => ({ kind }),
);

const raceSchema = fields({
  requests: maybe(described(listOf(requestSchema), 'The actors. By default, "request" twice.')),
  // oxlint-disable-next-line unicorn/no-thenable
  then: maybe(described(listOf(requestSchema), 'Made alone after each order. Their replies are compared too.')),
  jump: maybe(described(positiveMs, 'One more actor, which moves the clock this far.')),
  instances: maybe(described(SCHEMAS.instances, 'How many copies of the service the actors are spread over.')),
  orders: maybe(described(SCHEMAS.orders, 'The most orders to try.')),
  refusals: maybe(described(listOf(SCHEMAS.status), 'Statuses that, like 409, may mean that a request never ran.')),
  'compare-calls': maybe(described(yesOrNo, "Compare the count of each upstream's calls other than GET too.")),
  quiet: maybe(described(durationMs, 'How long the service must stand still after each step.')),
});

const secret = v.pipe(
  text,
  v.regex(/[^\s*]/, 'would hide everything; give a name or a value'),
  v.maxLength(LONGEST_SECRET, `is over the limit of ${LONGEST_SECRET} characters`),
  v.check((entry) => entry.split('*').length <= 3, 'has more than two "*"'),
);
/** YAML reads `value:abc` as one word, and that value would not be hidden. */
const secretName = v.pipe(
  secret,
  v.check((entry) => !/^(value:|name:\s)/i.test(entry), 'needs a plain space after its ":"'),
);
const secretSchema = orShort(
  fields({
    name: maybe(described(secretName, 'A variable, header, parameter, field, column or key whose value is hidden.')),
    value: maybe(
      described(v.pipe(secret, v.minLength(4, 'is too short to hide: it needs 4 characters')), 'Text to hide.'),
    ),
  }),
  (entry) => ({ name: entry }),
);

const readySchema = orShort(
  fields({
    path: maybe(described(path, 'It is ready when this answers 2xx.')),
    log: maybe(described(anyPattern, 'It is ready at a line of its output that matches this.')),
    port: maybe(described(text, 'The port to ask, if not {port}.')),
    timeout: maybe(positiveMs),
  }),
  (word) => (spelledAs(word, ['port']) ? {} : { path: word }),
);

export const serviceEntries = {
  command: maybe(described(command, 'What starts the service, in the foreground.')),
  url: maybe(described(v.string(), 'A service that is already running on loopback, in place of a command.')),
  env: maybe(mapOf(v.string(), text)),
  files: maybe(described(mapOf(v.string(), text), 'The name and text of files, written into {dir} before each start.')),
  ports: maybe(described(listOf(name), 'Names for further free ports, each filled in as {NAME.port}.')),
  ready: maybe(readySchema),
  client: maybe(described(SCHEMAS.client, 'What the service speaks.')),
  upstream: maybe(described(upstreamSchema, 'The one upstream, where it needs no name.')),
  upstreams: maybe(
    v.pipe(
      mapOf(name, upstreamSchema),
      v.check((all) => Object.keys(all).length <= MOST_UPSTREAMS, `is over the limit of ${MOST_UPSTREAMS}`),
    ),
  ),
  messages: maybe(described(SCHEMAS.messages, 'The length of the built-in answers.')),
  store: maybe(described(listOf(storeSchema), 'A throwaway redis or postgres, or both.')),
  ignore: maybe(described(listOf(text), 'Tables, columns, keys and fields that are not compared.')),
  secrets: maybe(described(listOf(secretSchema), 'Names and values to hide in all output. In each, * is anything.')),
  race: maybe(described(raceSchema, 'What `soak race` does.')),
  setup: maybe(described(listOf(setupSchema), 'Requests made once on each fresh subject, with no fault.')),
  request: maybe(described(requestSchema, 'The request that each case makes.')),
  counters: maybe(
    described(
      orShort(fields({ path, headers, port: maybe(text) }), (page) => ({ path: page })),
      'A Prometheus or JSON page.',
    ),
  ),
  gauges: maybe(described(listOf(v.string()), 'Each is back at its resting value after every case.')),
  'at-most-once': maybe(described(listOf(v.string()), 'Each grows by at most one for each request.')),
  require: maybe(described(listOf(SCHEMAS.policy), 'Policies to judge.')),
  allow: maybe(described(listOf(v.string()), 'Invariants not to judge.')),
  'allow-refusal': maybe(
    described(listOf(hostGlob), 'Hosts, paths of Unix sockets or globs that the service may call in vain.'),
  ),
  known: maybe(
    described(
      listOf(fields({ case: v.string(), breaks: v.string(), why: v.pipe(text, v.regex(/\S/, 'is empty')) })),
      'Findings that do not fail the run. An entry that matches none does.',
    ),
  ),
  deadline: maybe(described(durationMs, 'How long the service may wait for a silent upstream or store.')),
  grace: maybe(described(SCHEMAS.grace, 'How long it has to react to anything else.')),
  'error-pattern': maybe(described(anyPattern, 'What its in-band errors look like.')),
  until: maybe(described(anyPattern, 'The message that ends an answer, on a WebSocket that the service keeps open.')),
  full: maybe(described(yesOrNo, 'Every case, not only the default set.')),
};

export const serviceSchema = fields(serviceEntries);

export type Description = v.InferOutput<typeof serviceSchema>;
export type UpstreamDescription = v.InferOutput<typeof upstreamSchema>;
export type RequestDescription = v.InferOutput<typeof requestSchema>;
