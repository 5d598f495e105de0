// What `soak race` is to do, from the description of a service.
import { InputError, inside } from '../../basics/input/input-error.ts';
import type { CallRequest } from '../client/call.ts';
import { requestOf } from '../sweep/service/request.ts';
import type { Description } from '../sweep/service/schema.ts';
import type { Service } from '../sweep/service/service.ts';

/** Each one-at-a-time order may have to be run, and there are 120 of five actors. */
const MOST_ACTORS = 5;
export const JUMP = 'jump';

export interface Actor {
  /** `a`, `b` and so on, or `jump`. */
  name: string;
  /** Its request, in a line. */
  label: string;
  request?: CallRequest;
  /** Which copy of the subject it calls, from 0. */
  instance: number;
}

export interface RaceSettings {
  service: Service;
  actors: Actor[];
  afterwards: CallRequest[];
  jumpMs: number | undefined;
  instances: number;
  /** Whether it may also be raced with an instance for each request. */
  mayRunApart: boolean;
  orders: number;
  /** A reply with one of these statuses may stand for a request that never ran. */
  refusals: number[];
  comparesCalls: boolean;
  quietMs: number;
  /** How long a request may wait with nothing held. */
  deadlineMs: number;
}

export function labelOf({ method, path }: CallRequest): string {
  return `${method} ${path}`;
}

/** The setup goes to the first instance, so the first actor is kept from that one. */
function instanceOf(index: number, instances: number): number {
  return instances - 1 - (index % instances);
}

export function withInstanceEach(settings: RaceSettings): RaceSettings {
  const instances = settings.actors.filter(({ request }) => request).length;
  const actors = settings.actors.map((actor, at) =>
    actor.request ? { ...actor, instance: instanceOf(at, instances) } : actor,
  );
  return { ...settings, instances, actors };
}

export function raceSettingsOf({ race = {} }: Description, service: Service): RaceSettings {
  const { requests = [], jump: jumpMs, instances = 1, orders = 200, refusals = [], quiet: quietMs = 0 } = race;
  const defaults = { folder: service.folder, isGrpc: false };
  const resolve = (key: 'requests' | 'then'): CallRequest[] =>
    (race[key] ?? []).map((request, index) => inside(['race', key, index], () => requestOf(request, defaults)));
  const actors: Actor[] = resolve('requests').map((request, index) => ({
    name: String.fromCharCode(97 + index),
    label: labelOf(request),
    request,
    instance: instanceOf(index, instances),
  }));
  if (jumpMs) actors.push({ name: JUMP, label: 'the clock jumps', instance: 0 });
  if (requests.length === 0 || actors.length < 2)
    throw new InputError(
      `a race needs two actors: give --request twice, or once with --jump, or list "requests" under "race" in a service file`,
    );
  if (actors.length > MOST_ACTORS) throw new InputError(`${actors.length} actors are over the limit of ${MOST_ACTORS}`);
  if (service.client === 'grpc' || service.client === 'ws')
    throw new InputError('soak race makes HTTP requests; race gRPC calls and WebSockets in a scenario');
  if (service.address) throw new InputError('soak race starts the service itself, so it needs a command and no url');
  return {
    service,
    actors,
    afterwards: resolve('then'),
    jumpMs,
    instances,
    mayRunApart: race.instances !== 1 && instances < requests.length,
    orders,
    refusals: [409, 429, ...refusals],
    comparesCalls: race['compare-calls'] ?? false,
    quietMs,
    deadlineMs: service.settings.deadlineMs ?? 5 * service.settings.graceMs,
  };
}
