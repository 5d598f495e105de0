// The admin port of a served script: counts, recent calls, holds and Prometheus metrics.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { InputError, messageOf } from '../basics/input/input-error.ts';
import { unknownName } from '../basics/input/nearest.ts';
import { validate, wholeNumber } from '../basics/input/validate.ts';
import { shorten } from '../basics/text.ts';
import { SECRET_NAME, type Secrets } from '../logs/secrets.ts';
import { countRoutes } from './counts.ts';
import type { Call } from './engine/call.ts';
import type { ScriptedUpstream } from './upstream.ts';

const SHOWN_BODY_BYTES = 2000;

type Route = (upstream: ScriptedUpstream, name: string, query: URLSearchParams, secrets: Secrets) => unknown;

const ROUTES: Record<string, Route> = {
  'GET /counts': ({ player, listener }) => ({
    calls: player.calls,
    unscripted: player.unscripted,
    connections: listener.connections,
    routes: countRoutes(player),
  }),
  'GET /calls': ({ player }, _name, _query, secrets) => secrets.hideIn(player.recent.list().map(describeCall)),
  'GET /holds': ({ player }) =>
    [...player.holds.all].map(([name, { parked, isOpen }]) => ({ name, parked, open: isOpen })),
  'GET /metrics': async (upstream) => (await import('./metrics.ts')).metricsOf(upstream),
  'POST /holds/NAME/release': (upstream, name, query) => {
    const count = query.has('count') ? validate(wholeNumber(1), query.get('count'), 'count') : Infinity;
    return { released: upstream.hold(name).letGo(count) };
  },
  'POST /holds/NAME/open': (upstream, name) => upstream.hold(name).open(),
  'POST /holds/NAME/close': (upstream, name) => upstream.hold(name).close(),
  'POST /refuse': ({ listener }) => listener.refuse(),
  'POST /accept': ({ listener }) => listener.listen(),
  'POST /restart': (upstream) => upstream.restart(),
};

export async function answerAdmin(
  upstream: ScriptedUpstream,
  request: IncomingMessage,
  response: ServerResponse,
  secrets: Secrets,
): Promise<void> {
  const answer = (status: number, body: unknown): void => {
    const isText = typeof body === 'string';
    response.writeHead(status, {
      'content-type': isText ? 'text/plain; version=0.0.4; charset=utf-8' : 'application/json',
    });
    response.end(isText ? body : `${JSON.stringify(body ?? {}, undefined, 2)}\n`);
  };
  try {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://admin');
    const [, name] = /^\/holds\/([^/]+)\//.exec(pathname) ?? [];
    const key = `${request.method} ${name === undefined ? pathname : pathname.replace(`/holds/${name}/`, '/holds/NAME/')}`;
    const route = ROUTES[key];
    if (key === 'GET /') return answer(200, Object.keys(ROUTES));
    if (!route) return answer(404, { error: unknownName('route', key, Object.keys(ROUTES)) });
    answer(200, await route(upstream, decodeURIComponent(name ?? ''), searchParams, secrets));
  } catch (error) {
    answer(error instanceof InputError || error instanceof URIError ? 400 : 500, { error: messageOf(error) });
  }
}

function describeCall({ id, method, path, query, route, outcome, headers, bytes, body }: Call): object {
  const redacted = (entries: [string, unknown][]): object =>
    Object.fromEntries(
      entries.map(([name, value]) => [name, SECRET_NAME.test(name) || name === 'key' ? '(hidden)' : value]),
    );
  return {
    id,
    method,
    path,
    query: redacted([...query]),
    route,
    outcome,
    headers: redacted(Object.entries(headers)),
    bytes,
    body: shorten(body.toString('utf8', 0, 2 * SHOWN_BODY_BYTES), SHOWN_BODY_BYTES),
  };
}
