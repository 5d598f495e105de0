// Reads the options of `run.sweep()` as the description of a service.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { InputError, insideAsync } from '../../../basics/input/input-error.ts';
import { spelledAs } from '../../../basics/input/nearest.ts';
import { callback, fields, isRecord, validate, withoutEditorKeys } from '../../../basics/input/validate.ts';
import type { CallRequest } from '../../client/call.ts';
import { requestIn } from '../../client/plan.ts';
import type { SweepOptions } from './options.ts';
import { serviceEntries } from '../service/schema.ts';
import { resolveService, type Service } from '../service/service.ts';

const PLACE = 'run.sweep';
const SCRIPT_KEYS = ['routes', 'tls', 'gzip', 'proto', 'refuse', 'name'];

export interface ScenarioSweep extends Pick<SweepOptions, 'start'> {
  service: Service;
  invariants: NonNullable<SweepOptions['invariants']>;
}

const optionsSchema = fields({
  ...serviceEntries,
  service: v.optional(v.union([v.string(), v.instance(URL)], 'expected the path of a service file')),
  start: v.optional(callback<SweepOptions['start']>()),
  invariants: v.optional(v.record(v.string(), callback<ScenarioSweep['invariants'][string]>()), {}),
});

export async function readOptions(given: unknown, scenarioFolder: string): Promise<ScenarioSweep> {
  const input = typeof given === 'string' || given instanceof URL ? { service: given } : withoutEditorKeys(given);
  const request = isRecord(input) ? callRequestIn(input) : undefined;
  const {
    service: file,
    start,
    invariants,
    ...own
  } = validate(optionsSchema, isRecord(input) ? asDescription(input, request) : input, PLACE);
  const { description, folder } =
    file === undefined
      ? { description: {}, folder: scenarioFolder }
      : await (
          await import('../service/file.ts')
        ).readServiceFile(file instanceof URL ? fileURLToPath(file) : resolve(scenarioFolder, file));
  const overrides = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  const service = await insideAsync([], resolveService({ ...description, ...overrides }, folder), PLACE);
  if (service.address)
    throw new InputError('each case needs a fresh subject; `soak sweep` takes a url', ['url'], PLACE);
  if (!start && !service.command) throw new InputError('is required, unless there is a command', ['start'], PLACE);
  const { webSocket } = service.settings.request as CallRequest;
  if (request !== undefined)
    service.settings.request = webSocket
      ? { webSocket, ...(typeof request === 'string' ? requestIn(request) : request) }
      : request;
  return { service, start, invariants };
}

/** A request as `subject.call()` takes it is made as it is, with no default for its method or body. */
function callRequestIn({ request, start }: Record<string, unknown>): CallRequest | string | undefined {
  if (typeof request === 'string') return start ? request : undefined;
  if (!isRecord(request) || 'request' in request) return undefined;
  return start || ['method', 'path', 'json', 'grpc'].some((key) => key in request) ? request : undefined;
}

function asDescription(input: Record<string, unknown>, request: unknown): Record<string, unknown> {
  const { upstream, upstreams } = input;
  const named = isRecord(upstreams) && Object.entries(upstreams).map(([name, each]) => [name, asUpstream(each)]);
  return {
    ...input,
    ...(request !== undefined && { request: undefined }),
    ...(upstream !== undefined && { upstream: asUpstream(upstream) }),
    ...(named && { upstreams: Object.fromEntries(named) }),
  };
}

function asUpstream(given: unknown): unknown {
  if (typeof given === 'function') return { script: given };
  return isRecord(given) && Object.keys(given).some((key) => spelledAs(key, SCRIPT_KEYS))
    ? { script: () => given }
    : given;
}
