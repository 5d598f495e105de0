import { once } from 'node:events';
import { existsSync, lstatSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import * as v from 'valibot';
import { InputError, inside, messageOf } from '../../basics/input/input-error.ts';
import { wholeNumber } from '../../basics/input/validate.ts';
import { Origin } from '../record/origin.ts';
import { Recorder } from '../record/recorder.ts';
import { Recording, type RecordingOptions } from '../record/recording.ts';
import { makeFolder } from '../report/replace-file.ts';
import { defineCommand, toggle } from './flags.ts';
import { warn } from './secrets.ts';

const EXAMPLE = 'soak record https://api.example.com/v1 upstream.yaml --port 9000';
/** No one may be reading, and a full pipe would stop the relay. */
const MOST_WARNINGS = 100;

export default defineCommand({
  usage: 'soak record URL FILE [flags]',
  about:
    'Relays calls from a loopback port to URL, and keeps them in FILE as a script for soak serve and soak sweep.\n' +
    'The first line printed is the URL to call. It takes HTTP/1.1, HTTP/2, gRPC, Connect and WebSocket, until it is interrupted.\n' +
    'FILE is YAML, or JSON if its name ends in .json. Credentials are left out, and at the end it names each place that may still hold one.',
  example: EXAMPLE,
  endsBySignal: true,
  flags: {
    port: {
      takes: 'N',
      help: 'the port to listen on; by default a free one',
      schema: v.optional(wholeNumber(0, 65_535), 0),
    },
    proto: {
      takes: 'FILE',
      help: 'a .proto, to write gRPC and Connect messages as fields and not as bytes',
      schema: v.optional(v.string()),
    },
    pauses: toggle("keep the origin's pauses, as delay steps"),
    force: toggle('replace FILE if it exists'),
  },
  async run([url, file, surplus], flags, signal) {
    if (!url || !file || file.includes('://') || surplus !== undefined)
      throw new InputError(`record takes a URL and a file, as in: ${EXAMPLE}`);
    const origin = new Origin(url);
    const isNew = checkFile(file, flags.force);
    const warned = new Set<string>();
    const warnOnce = (text: string): void => {
      if (warned.has(text) || warned.size > MOST_WARNINGS) return;
      warn(
        warned.add(text).size > MOST_WARNINGS ? 'further warnings are not shown' : recording.credentials.hideIn(text),
      );
    };
    const proto = await readProto(flags.proto);
    const recording: Recording = new Recording({ file, proto, keepsPauses: flags.pauses, warn: warnOnce });
    const recorder = new Recorder(origin, recording, flags.port, warnOnce);
    let routes: number;
    try {
      await recorder.listener.listen();
      recording.begin(isNew);
      console.log(`http://127.0.0.1:${recorder.listener.port}`);
      if (!signal.aborted) await once(signal, 'abort');
    } finally {
      routes = await recorder.stop();
    }
    for (const doubt of recording.doubts) warn(`note: in ${file}, ${doubt}`);
    if (routes > 0) console.log(`${file} has ${routes} ${routes === 1 ? 'route' : 'routes'}`);
    else warn(`no call was recorded, so ${file} ${isNew ? 'has no routes' : 'is as it was'}`);
    return 0;
  },
});

/** Says whether the file is new. */
function checkFile(file: string, mayReplace: boolean): boolean {
  try {
    makeFolder(dirname(file));
    if (!lstatSync(file, { throwIfNoEntry: false })) return true;
  } catch (error) {
    throw new InputError(`cannot write ${file}: ${messageOf(error)}`);
  }
  if (existsSync(file) && !statSync(file).isFile()) throw new InputError(`cannot write ${file}: it is not a file`);
  if (!mayReplace) throw new InputError(`${file} exists already; add --force to replace it`);
  return false;
}

async function readProto(file: string | undefined): Promise<RecordingOptions['proto']> {
  if (file === undefined) return undefined;
  const { loadMethods } = await import('../../upstreams/codecs/schema.ts');
  return { file, methods: inside([], () => loadMethods(resolve(file)), '--proto') };
}
