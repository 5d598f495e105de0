import { once } from 'node:events';
import module from 'node:module';
import { connect } from 'node:net';
import { resolve } from 'node:path';
import { Transform, type Duplex } from 'node:stream';
import * as v from 'valibot';
import { InputError, messageOf } from '../../basics/input/input-error.ts';
import { wholeNumber } from '../../basics/input/validate.ts';
import { visible } from '../../basics/text.ts';
import { Waiter } from '../../basics/time/waiter.ts';
import { learnFromCall } from '../../upstreams/call-secrets.ts';
import { startFrom, startFromVariable } from '../../upstreams/start.ts';
import type { ScriptedUpstream, UpstreamOptions } from '../../upstreams/upstream.ts';
import { Listener } from '../../upstreams/wire/listener.ts';
import { http } from '../../upstreams/wire/node-http.ts';
import { replaceFile } from '../report/replace-file.ts';
import { wordsOf } from '../result/event-words.ts';
import { defineCommand, seedFlag, toggle } from './flags.ts';
import { secrets, warn } from './secrets.ts';

/** With --quiet no one may be reading, and a full pipe would stop the server. */
const COMPLAINTS_WHEN_QUIET = 20;

const VARIABLE = 'SOAK_SCRIPT';

const port = v.optional(wholeNumber(0, 65_535), 0);

export default defineCommand({
  usage: 'soak serve [SCRIPT] [flags]',
  about:
    'Runs a YAML or JSON script as an upstream on loopback, until it is interrupted.\n' +
    'The first line printed is its URL. The second is the admin port, with counts, recent calls, holds and metrics.\n' +
    `With no file, the script is the text of ${VARIABLE}.`,
  example: 'soak serve upstream.yaml --port 9000',
  flags: {
    port: { takes: 'N', help: 'the port to listen on; by default a free one', schema: port },
    'admin-port': { takes: 'N', help: 'the admin port; by default a free one', schema: port },
    stdio: toggle(
      'speak on the standard input and output, as a debug adapter does; all else goes to the standard error',
    ),
    quiet: toggle('do not print each call'),
    seed: seedFlag,
    'ca-file': {
      takes: 'FILE',
      help: "where a TLS upstream's CA certificate goes; by default .soak/ca-PORT.pem",
      schema: v.optional(v.string()),
    },
  },
  async run([script, surplus], flags, signal) {
    if ((script ?? process.env[VARIABLE]) === undefined || surplus !== undefined)
      throw new InputError('serve takes one script file, as in: soak serve upstream.yaml');
    const { quiet, seed, stdio } = flags;
    const out = stdio ? process.stderr : process.stdout;
    let complaints = 0;
    const complain = (text: string): void => {
      if (++complaints <= COMPLAINTS_WHEN_QUIET || !quiet) warn(text);
    };
    const print: UpstreamOptions['onEvent'] = (what, call) => {
      learnFromCall(secrets, what, call);
      out.write(`#${call.id} ${visible(secrets.hide(wordsOf(what)))}\n`);
    };
    const upstream = await (script === undefined ? startFromVariable : startFrom)(script ?? VARIABLE, {
      folder: '.',
      port: flags.port,
      seed,
      waiter: new Waiter(0),
      onEvent: quiet ? undefined : print,
      onUnscripted: (message) => complain(`unscripted call, ${message}`),
      onScriptError: (error, where) => complain(`${where}: ${messageOf(error)}`),
    });
    const admin = adminOf(upstream, flags['admin-port']);
    try {
      await admin.listen();
      const lines = [upstream.url, `admin http://127.0.0.1:${admin.port}`, `seed ${seed}`];
      if (upstream.ca) {
        const caFile = resolve(flags['ca-file'] ?? `.soak/ca-${upstream.listener.port}.pem`);
        replaceFile(caFile, upstream.ca);
        lines.push(`ca ${caFile}`);
      }
      out.write(`${lines.join('\n')}\n`);
      // A server is often killed outright, and would then never save what makes its next start quick.
      (module as { flushCompileCache?: () => void }).flushCompileCache?.();
      if (stdio) return Math.max(await relayStdio(upstream.listener, signal), Math.sign(complaints));
      if (!signal.aborted) await once(signal, 'abort');
    } finally {
      admin.goDown();
      upstream.close();
    }
    return 0;
  },
});

/** Resolves to 0 once the client has left, or to 1 if the script has dropped the connection. */
async function relayStdio(listener: Listener, signal: AbortSignal): Promise<number> {
  const deaf = (): Duplex => new Transform({ transform: (_, __, done) => done(), signal });
  const socket = (
    listener.isAccepting ? connect({ port: listener.port, host: '127.0.0.1', noDelay: true, signal }) : deaf()
  ).on('error', () => {});
  process.stdin.pipe(socket).pipe(process.stdout);
  await new Promise((resolve) => socket.once('close', resolve));
  const hasClientLeft = process.stdin.readableEnded;
  process.stdin.destroy();
  return hasClientLeft ? 0 : 1;
}

function adminOf(upstream: ScriptedUpstream, adminPort: number): Listener {
  const server = http.createServer(
    (request, response) =>
      void import('../../upstreams/admin.ts').then(({ answerAdmin }) =>
        answerAdmin(upstream, request, response, secrets),
      ),
  );
  return new Listener(adminPort, ({ socket }) => server.emit('connection', socket), console.error);
}
