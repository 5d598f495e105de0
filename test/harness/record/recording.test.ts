import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { parse } from 'yaml';
import { Origin } from '../../../harness/record/origin.ts';
import { Recorder } from '../../../harness/record/recorder.ts';
import { Recording } from '../../../harness/record/recording.ts';
import { Transcript } from '../../../harness/record/transcript.ts';
import { loadScriptFile } from '../../../upstreams/start.ts';
import { project } from '../../support/cli.ts';
import { KEY } from '../../support/recording.ts';

const HANDSHAKE = { transport: 'ws', status: 101 };

async function recorded(t, calls: object[], origin = 'http://127.0.0.1') {
  const file = join(project(t), 'api.yaml');
  const warnings = [];
  const warn = (text: string) => warnings.push(text);
  const recording = new Recording({ file, keepsPauses: false, warn });
  const recorder = new Recorder(new Origin(origin), recording, 0, warn);
  recording.begin(true);
  for (const { transport = 'http1', url = '/', headers = {}, status = 200, head = {}, body = 'fine' } of calls) {
    const call = new Transcript(transport, { method: 'GET', url, headers }, (ended) => recording.take(ended));
    if (transport !== 'ws') call.callerEnded();
    call.originBegan(status, head);
    call.originSent(Buffer.from(body), true);
    await call.end(status === 101 ? { how: 'close-frame', by: 'origin', code: 1000, reason: '' } : { how: 'end' });
  }
  await recorder.stop();
  await t.resolves(loadScriptFile(file));
  const text = readFileSync(file, 'utf8');
  return { text, routes: parse(text).routes, warnings };
}

t.test('a route with a wildcard does not take the calls of another', async (t) => {
  const ticket = 'c0ffee5566778899aabb';
  const { routes } = await recorded(t, [
    { url: `/tickets/${ticket}` },
    { url: `/keys/${KEY}`, headers: { 'x-api-key': KEY } },
    { url: '/:name' },
    { url: '/keys/list', headers: { cookie: `t=${ticket}` } },
  ]);
  t.same(
    routes.map(({ match }) => match),
    ['GET /keys/list', 'GET /tickets/*', 'GET /keys/*', 'GET /:name'],
  );
});

t.test('a refused handshake is stored decoded', async (t) => {
  const refusal = { ...HANDSHAKE, status: 401, head: { 'content-encoding': 'gzip' }, body: gzipSync('not you') };
  t.same((await recorded(t, [refusal])).routes[0].steps, [{ status: { code: 401, body: 'not you' } }]);
});

t.test('an answer of too many messages is turned down before they are written out', async (t) => {
  const lines = { head: { 'content-type': 'application/x-ndjson' }, body: '\n'.repeat(1_000_000) };
  const before = process.resourceUsage().maxRSS;
  t.match((await recorded(t, [lines])).warnings, [/size limit/]);
  t.ok(process.resourceUsage().maxRSS - before < 200 * 1024);
});

t.test('a key stays out of the file', async (t) => {
  const offer = (offered: string, picked: string) => ({
    ...HANDSHAKE,
    headers: { 'sec-websocket-protocol': offered },
    head: { 'sec-websocket-protocol': picked },
  });
  const cases = {
    'as a subprotocol': [offer(KEY, KEY)],
    'beside a subprotocol': [offer('v1', 'v1'), { ...offer(`v1, ${KEY}`, 'v1'), body: 'other' }],
    'in a header of any name': [{}, { headers: { 'x-tenant': KEY }, body: 'other' }],
    'in a name that only looks like a cursor': [{ headers: { 'x-pagerduty-token': KEY }, body: KEY }],
    'as a code': [{}, { url: `/?code=${KEY}`, body: 'other' }],
    'in a form': [{ body: `access_token=${KEY}&scope=all` }],
    'in a link': [{ head: { link: `</next?access_token=${KEY}>; rel=next` } }],
    'in a signed URL': [{ body: `{"url":"/file?v=1\\u0026X-Amz-Signature=${KEY}"}` }],
    'with an escape': [{ body: `{"refresh_token":"1\\/${KEY}"}` }],
    'as the value of a secret': [{ body: `{"client_secret":{"value":"${KEY}"}}` }],
  };
  for (const [name, calls] of Object.entries(cases)) t.notMatch((await recorded(t, calls)).text, KEY, name);
  t.notMatch((await recorded(t, [{ body: KEY }], `http://${KEY}:X@127.0.0.1`)).text, KEY, 'as a user name');
  t.notMatch((await recorded(t, [offer(`token.${KEY}`, `token.${KEY}`)])).text, 'protocol: token', 'as the one picked');
});

t.test('what only looks like a key stays in', async (t) => {
  const subprotocol = { 'sec-websocket-protocol': 'v1.kernel.websocket.jupyter.org' };
  const body = `/docs?api_key=YOUR_KEY_HERE&pageToken=4f9a8b7c6d5e4f3a2b1c&code=en-GB`;
  const { routes } = await recorded(t, [
    { ...HANDSHAKE, url: `/?pageToken=4f9a8b7c6d5e4f3a2b1c`, headers: subprotocol, head: subprotocol, body },
  ]);
  t.same(routes[0].steps, [{ head: { headers: subprotocol } }, { send: body }]);
});

t.test('a URL that cannot be read is shown without its login', async (t) => {
  t.throws(() => new Origin('me:hunter22@127.0.0.1/v1'), /got "\[hidden\]@127.0.0.1\/v1"/);
});
