// A scripted upstream on a loopback port: a listener, a codec and a list of routes.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError, inside } from '../basics/input/input-error.ts';
import { spelledAs, unknownName } from '../basics/input/nearest.ts';
import { isRecord, validate } from '../basics/input/validate.ts';
import { turnGiver } from '../basics/time/turns.ts';
import type { Waiter } from '../basics/time/waiter.ts';
import type { Preset } from './codecs/codec.ts';
import { newIdMaker } from './engine/answer-ids.ts';
import { Holds, type LiveHold } from './engine/holds.ts';
import { Player, type PlayerEvents } from './engine/player.ts';
import { LiveRoute } from './engine/route.ts';
import { routeSchema, scriptSchema } from './engine/schema.ts';
import { isRpc, loadCodec, PRESETS, VERSIONS } from './protocols.ts';
import type { PresetName } from './script/script.ts';
import { loadStepKinds } from './step-kinds.ts';
import { createAcceptor } from './wire/acceptor.ts';
import { Listener } from './wire/listener.ts';

/** What a preset answers if its script has no routes. */
const STOCK_ANSWER = ['This ', 'answer ', 'is ', 'scripted.'].map((piece) => ({ send: piece }));

const NOT_FOR = {
  rpc: ['preset'],
  http: ['proto', 'gzip'],
  ws: ['preset', 'proto', 'gzip'],
  dap: ['preset', 'proto', 'gzip', 'tls'],
} as const;

export interface UpstreamOptions extends PlayerEvents {
  waiter: Waiter;
  seed: number;
  /** Where a relative `proto` is looked for. */
  folder: string;
  port?: number;
  /** It takes TLS as well, since it stands for a host that may be called as https. */
  takesTls?: boolean;
}

export class ScriptedUpstream {
  readonly player: Player;
  readonly listener: Listener;
  /** The certificate of its authority, as PEM, if it speaks TLS. */
  readonly ca: string | undefined;
  readonly #scheme: string;

  private constructor(player: Player, listener: Listener, ca: string | undefined, scheme: string) {
    this.player = player;
    this.listener = listener;
    this.ca = ca;
    this.#scheme = scheme;
  }

  static async start(input: unknown, options: UpstreamOptions): Promise<ScriptedUpstream> {
    const script = validate(
      scriptSchema,
      isShortForm(input) ? (await import('./script/short-form.ts')).expandShortForm(input) : input,
    );
    const { protocol, proto, gzip = false, tls = protocol === 'h2' } = script;
    if (tls !== (protocol === 'h2') && protocol.startsWith('h2'))
      throw new InputError('h2 has TLS, and h2c has none', ['tls']);
    for (const key of NOT_FOR[protocol === 'dap' || protocol === 'ws' ? protocol : isRpc(protocol) ? 'rpc' : 'http']) {
      if (script[key] !== undefined) throw new InputError(`does not apply to ${protocol}`, [key]);
    }
    if (script.includeDirs && !proto) throw new InputError('needs a "proto"', ['includeDirs']);
    const pathOf = (given: string | URL): string =>
      given instanceof URL ? fileURLToPath(given) : resolve(options.folder, given);
    const codec = await loadCodec(protocol, proto && pathOf(proto), gzip, script.includeDirs?.map(pathOf));
    const presetOf = async (name: PresetName | 'none' | undefined): Promise<Preset | undefined> =>
      name === undefined || name === 'none' ? undefined : (await PRESETS[name]()).preset;

    const stock = await presetOf(script.preset);
    const own =
      script.routes ?? stock?.defaultMatches.map((match) => validate(routeSchema, { match, steps: STOCK_ANSWER }));
    if (!own && !codec.stockRoutes) throw new InputError('a script needs "routes", or a "preset"');
    // A stock route that no call could reach would have a count of zero, which a check could take for evidence.
    const takesAll = own?.some(({ match, times }) => match === '*' && times === undefined);
    const stockRoutes = codec.stockRoutes ?? stock?.stockRoutes?.(STOCK_ANSWER) ?? [];
    const routes = [...(own ?? []), ...(takesAll ? [] : stockRoutes.map((route) => validate(routeSchema, route)))];
    const holds = new Holds(options.waiter);
    const version = VERSIONS[protocol];
    const live: LiveRoute[] = [];
    const giveTurn = turnGiver();
    for (const [index, route] of routes.entries()) {
      await giveTurn();
      const preset = await presetOf(route.preset ?? script.preset);
      if (preset && (codec.isRpc || protocol === 'dap' || protocol === 'ws'))
        throw new InputError(`does not apply to ${protocol}`, ['routes', index, 'preset']);
      const random = { seed: options.seed, name: `${script.name}/${index}` };
      const setting = { protocol, version, isRpc: codec.isRpc, holds, random, kinds: await loadStepKinds(route.steps) };
      live.push(inside(['routes', index], () => new LiveRoute(route, codec, preset, setting)));
    }

    const tapped = live.some(({ needsSocket }) => needsSocket);
    const { accept, ca } = await createAcceptor(
      { version, tls: tls || (options.takesTls ? 'too' : false), tapped },
      (wire) => player.answer(wire),
      (message) => options.onUnscripted(message),
    );
    const listener = new Listener(options.port ?? 0, accept, (error) => options.onScriptError(error, 'its port'));
    const player = new Player(live, codec, holds, listener, options, newIdMaker(options.seed, script.name));
    await listener.listen();
    if (script.refuse) listener.refuse();
    return new ScriptedUpstream(player, listener, ca, codec.hasBareNames ? 'tcp' : tls ? 'https' : 'http');
  }

  get url(): string {
    return `${this.#scheme}://127.0.0.1:${this.listener.port}`;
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

  hold(name: string): LiveHold {
    const { holds, routes } = this.player;
    // Computed steps may name a hold that no call has reached yet.
    if (!holds.all.has(name) && routes.every(({ fixedSteps }) => fixedSteps)) {
      throw new InputError(unknownName('hold', name, holds.all.keys()));
    }
    return holds.named(name);
  }

  /** Drops every connection, and listens again. Counts and `times` carry on. */
  restart(): Promise<void> {
    this.listener.goDown();
    return this.listener.listen();
  }

  close(): void {
    this.player.stopAll();
    this.listener.close();
  }
}

function isShortForm(input: unknown): input is Record<string, unknown> {
  const entries = isRecord(input) ? Object.entries(input) : [];
  const isOrdinary = entries.some(([key]) => spelledAs(key, ['protocol', 'routes', 'preset']));
  return !isOrdinary && entries.some(([key, value]) => isRecord(value) || spelledAs(key, ['neverAccept']));
}
