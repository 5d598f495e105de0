// The flags that `soak sweep` and `soak race` share, which say what the service is.
import { resolve } from 'node:path';
import * as v from 'valibot';
import { positiveMs } from '../../basics/input/duration.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { patternText, validate } from '../../basics/input/validate.ts';
import { PLACEHOLDER } from '../../logs/hidden.ts';
import { HTTP_PROTOCOL_NAMES, PRESET_NAMES } from '../../upstreams/protocols.ts';
import { SCHEMAS, type Description, type UpstreamDescription } from '../sweep/service/schema.ts';
import type { Flag, Values } from './flags.ts';

const maybe = v.optional;
const text = maybe(v.string());

export function repeated(takes: string, help: string): Flag<string[]> {
  return {
    takes,
    help: `${help}; may be repeated`,
    schema: maybe(v.array(v.string(`needs a value: ${takes}`)), []),
    repeats: true,
  };
}

export const serviceFlags = {
  service: { takes: 'FILE', help: 'a file that describes the service; the other flags override it', schema: text },
  store: repeated('KIND', 'give the subject a throwaway redis or postgres'),
  schema: {
    takes: "'COMMAND'",
    help: "makes the store's tables, as in 'psql -f schema.sql'",
    schema: maybe(SCHEMAS.command),
  },
  ignore: repeated('NAME', 'a table, column, key or field that is not compared'),
  'allow-refusal': repeated('HOST', 'a host or glob that the subject may call in vain, such as its telemetry'),
  upstream: {
    takes: 'PROTOCOL',
    help: `what the subject's upstream speaks: ${HTTP_PROTOCOL_NAMES.join(', ')}`,
    schema: maybe(SCHEMAS.protocol),
  },
  preset: { takes: 'NAME', help: `answer in this format: ${PRESET_NAMES.join(', ')}`, schema: maybe(SCHEMAS.preset) },
  script: { takes: 'FILE', help: 'a script with the healthy answers, instead of the built-in ones', schema: text },
  messages: {
    takes: 'N',
    help: "how many messages the upstream's answer has; by default 4",
    schema: maybe(SCHEMAS.messages),
  },
  client: {
    takes: 'PROTOCOL',
    help: 'what the subject speaks: http1 (the default), h2c, grpc, ws',
    schema: maybe(SCHEMAS.client),
  },
  'ready-log': { takes: 'REGEX', help: 'the subject is ready at this line of its output', schema: maybe(patternText) },
  'ready-path': { takes: '/PATH', help: 'the subject is ready when this answers 2xx', schema: maybe(SCHEMAS.path) },
  'ready-timeout': { takes: '30s', help: 'how long the subject may take to start', schema: maybe(positiveMs) },
};

export type ServiceValues = Values<typeof serviceFlags>;

export function withServiceFlags(given: Description, values: ServiceValues, command: string[]): Description {
  const { client, messages } = values;
  const [log, path] = [values['ready-log'], values['ready-path']];
  if (log && path) throw new InputError('--ready-log does not go with --ready-path');
  const store = storesWith(given.store ?? [], values);
  return {
    ...given,
    ...definedIn({ client, messages }),
    ...(command.length > 0 && { url: undefined, command }),
    ...upstreamsWith({ ...given, store }, values),
    store,
    ignore: [...(given.ignore ?? []), ...listIn(values.ignore)],
    'allow-refusal': [
      ...(given['allow-refusal'] ?? []),
      ...listIn(values['allow-refusal']).map((host) => validate(SCHEMAS.hostGlob, host, '--allow-refusal')),
    ],
    ready: {
      ...given.ready,
      ...((log ?? path) && { log, path: log ? undefined : path }),
      ...definedIn({ timeout: values['ready-timeout'] }),
    },
  };
}

/** A comma parts two names, but not inside the braces of a selector or a glob. */
export function listIn(words: string[]): string[] {
  return words.flatMap((word) => word.match(/(?:[^,{]|\{[^}]*\})+/g) ?? []);
}

export function definedIn<Fields extends object>(fields: Fields): Partial<Fields> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<Fields>;
}

/** A line takes the place of the header of its name. */
export function headersWith(own: Record<string, string> = {}, lines: string[]): Record<string, string> {
  const names = [...new Set(lines)].map((line) => headerIn(line)[0].toLowerCase());
  const twice = names.find((name, at) => names.indexOf(name) < at);
  if (twice) throw new InputError(`--header is given twice for ${twice}; put both values in one`);
  return Object.fromEntries(
    [...Object.entries(own), ...lines.map(headerIn)].map(([name, value]) => [name.toLowerCase(), value]),
  );
}

function headerIn(line: string): [name: string, value: string] {
  const [, name, value = ''] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*(.*?)\s*$/.exec(line) ?? [];
  if (name === undefined) throw new InputError("--header: expected 'name: value'");
  const [placeholder] = value.match(PLACEHOLDER) ?? [];
  if (placeholder) throw new InputError(`--header: put the real value of ${name} in place of ${placeholder}`);
  return [name, value];
}

/** Of two stores, `--schema` is for PostgreSQL. */
function storesWith(given: NonNullable<Description['store']>, { store, schema }: ServiceValues): Description['store'] {
  const kinds = new Set(listIn(store).map((kind) => validate(SCHEMAS.store, kind, '--store')));
  const all = [
    ...given,
    ...[...kinds].filter((kind) => !given.some((each) => each.kind === kind)).map((kind) => ({ kind })),
  ];
  if (schema && all.length === 0) throw new InputError('--schema needs --store');
  return all.map((each) => (schema && (all.length === 1 || each.kind === 'postgres') ? { ...each, schema } : each));
}

function upstreamsWith({ upstream, upstreams, store = [] }: Description, values: ServiceValues): Partial<Description> {
  const { upstream: protocol, preset, script, messages } = values;
  if (store.length > 0 && !(upstream ?? upstreams ?? protocol ?? preset ?? script)) return {};
  const all: Record<string, UpstreamDescription> = { ...(upstreams ?? { '': upstream ?? {} }) };
  const [sole = '', ...others] = Object.keys(all);
  if (protocol ?? preset ?? script) {
    const flag = script ? 'script' : preset ? 'preset' : 'upstream';
    if (others.length > 0)
      throw new InputError(`--${flag} cannot say which of the service's upstreams it means; change the file`);
    const answer = (preset ?? script) && { preset, script: script && resolve(script), ...(script && { protocol }) };
    all[sole] = { ...all[sole], ...definedIn({ protocol }), ...answer };
  }
  for (const [name, own] of Object.entries(all)) all[name] = { ...own, ...definedIn({ messages }) };
  return upstreams ? { upstreams: all } : { upstream: all[''] };
}
