// A scripted upstream on a loopback port: a listener, a codec and a list of routes.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { InputError, inside } from '../input/input-error.ts';
import { unknownName } from '../input/nearest.ts';
import { fields, oneOf, validate } from '../input/validate.ts';
import type { Waiter } from '../logs/waiter.ts';
import type { Codec } from './codecs/codec.ts';
import { connectCodec } from './codecs/connect.ts';
import { grpcCodec } from './codecs/grpc.ts';
import { Methods } from './codecs/methods.ts';
import { plainCodec } from './codecs/plain.ts';
import { Holds, type Gate } from './script/holds.ts';
import { Player, type PlayerEvents } from './script/player.ts';
import { LiveRoute, routeSchema } from './script/route.ts';
import type { Protocol } from './script/script.ts';
import { Listener, type HttpVersion } from './wire/listener.ts';

const VERSIONS: Record<Protocol, HttpVersion> = { http1: 'http1', h2c: 'http2', grpc: 'http2', connect: 'either' };

const scriptSchema = fields({
  protocol: oneOf('protocol', Object.keys(VERSIONS) as Protocol[]),
  proto: v.optional(v.union([v.string(), v.instance(URL)])),
  name: v.optional(v.pipe(v.string(), v.regex(/^[\w-]+$/, 'may have letters, digits, "-" and "_"'))),
  routes: v.array(routeSchema),
});

export interface UpstreamOptions extends PlayerEvents {
  waiter: Waiter;
  /** Where a relative `proto` is looked for. */
  folder: string;
  port?: number;
}

export class ScriptedUpstream {
  readonly player: Player;
  readonly listener: Listener;

  private constructor(player: Player, listener: Listener) {
    this.player = player;
    this.listener = listener;
  }

  static async start(input: unknown, options: UpstreamOptions): Promise<ScriptedUpstream> {
    const { protocol, proto, routes } = validate(scriptSchema, input);
    const codec = await codecFor(protocol, proto, options.folder);
    const holds = new Holds(options.waiter);
    const live = routes.map((route, index) =>
      inside(['routes', index], () => new LiveRoute(route, protocol, codec, holds)),
    );
    const player = new Player(live, codec, holds, options);
    const listener = new Listener(VERSIONS[protocol], options.port ?? 0, (wire) => player.answer(wire));
    await listener.listen();
    return new ScriptedUpstream(player, listener);
  }

  get url(): string {
    return `http://127.0.0.1:${this.listener.port}`;
  }

  /** The full name of a route. A gRPC or Connect route also goes by its method alone. */
  routeName(name: string): string {
    const names = [...new Set(this.player.routes.map((route) => route.name))];
    if (names.includes(name)) return name;
    const [found, rival] = names.filter((full) => full.endsWith(`/${name}`) || full.endsWith(` ${name}`));
    if (rival) throw new InputError(`"${name}" could be the route "${found}" or "${rival}"`);
    if (!found) throw new InputError(unknownName('route', name, names));
    return found;
  }

  hold(name: string): Gate {
    const { holds, routes } = this.player;
    // Computed steps may name a hold that no call has reached yet.
    if (!holds.all.has(name) && routes.every(({ fixedSteps }) => fixedSteps)) {
      throw new InputError(unknownName('hold', name, holds.all.keys()));
    }
    return holds.named(name);
  }

  async close(): Promise<void> {
    this.player.stopAll();
    await this.listener.close();
  }
}

async function codecFor(protocol: Protocol, proto: string | URL | undefined, folder: string): Promise<Codec> {
  if (protocol !== 'grpc' && protocol !== 'connect') {
    if (proto !== undefined) throw new InputError(`is for grpc and connect, not ${protocol}`, ['proto']);
    return plainCodec;
  }
  let methods = new Methods();
  if (proto !== undefined) {
    const { loadMethods } = await import('./codecs/schema.ts');
    const file = proto instanceof URL ? fileURLToPath(proto) : resolve(folder, proto);
    methods = new Methods(inside(['proto'], () => loadMethods(file)));
  }
  return protocol === 'grpc' ? grpcCodec(methods) : connectCodec(methods);
}
