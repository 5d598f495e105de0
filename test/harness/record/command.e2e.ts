import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { parse } from 'yaml';
import { loadScriptFile } from '../../../upstreams/start.ts';
import { patience, project, ROOT, soak } from '../../support/cli.ts';
import { http2Session } from '../../support/clients.ts';
import { KEY, listening, started } from '../../support/recording.ts';

async function recording(t, server, { flags = [], path = '', file = 'api.yaml' } = {}) {
  const folder = project(t);
  const recorder = await started(t, folder, ['record', (await listening(t, server)) + path, file, ...flags]);
  const text = () => readFileSync(join(folder, file), 'utf8');
  const get = async (target: string, init?) => (await fetch(recorder.url + target, init)).text();
  return { ...recorder, folder, text, get, routes: () => parse(text()).routes };
}

const echo = () => http.createServer(({ url }, response) => response.end(url));

t.test('bad input gets one line, and leaves no file', async (t) => {
  const origin = await listening(t, echo());
  const folder = project(t, { 'old.yaml': 'mine' });
  for (const [args, message] of [
    [[], /takes a URL and a file/],
    [['ftp://127.0.0.1', 'new.yaml'], /expected a URL that starts with http/],
    [[origin, 'old.yaml'], /old.yaml exists already; add --force/],
    [[origin, origin], /takes a URL and a file/],
    [[origin, '.', '--force'], /it is not a file/],
    [[origin, 'new.yaml', '--proto', 'no.proto'], /--proto: there is no file/],
    [[origin, 'new.yaml', '--port', new URL(origin).port], /it is in use/],
  ]) {
    const { code, stderr } = await soak(folder, ['record', ...args]);
    t.match([code, stderr, stderr.split('\n').length], [2, message, 2]);
  }
  t.same(readdirSync(folder), ['old.yaml']);
  const { url, stop } = await started(t, folder, ['record', origin, 'old.yaml', '--force']);
  t.equal(readFileSync(join(folder, 'old.yaml'), 'utf8'), 'mine');
  await fetch(`${url}/new`);
  t.match(await stop('SIGTERM'), { code: 0, stdout: /old.yaml has 1 route\n/ });
});

for (const file of ['api.yaml', 'api.json'])
  t.test(`${file} stops at the size limit, and after a kill has every call that finished before`, async (t) => {
    const server = http.createServer(({ url }, response) => response.end('x'.repeat(Number(url.split('/')[1]))));
    const { get, stop, routes, folder } = await recording(t, server, { file });
    for (let call = 0; call < 22; call++) t.equal((await get(`/50000/${call}`)).length, 50_000);
    t.equal((await get('/3000000')).length, 3_000_000);
    await get('/5');
    const { stderr } = await stop('SIGKILL');
    t.match(stderr, /GET \/50000\/20 is not recorded: the script would pass its size limit of 1 MiB.*\/3000000 is/s);
    t.same([routes().length, routes().at(-1).match], [21, 'GET /5']);
    await t.resolves(loadScriptFile(join(folder, file)));
  });

t.test('credentials are gone from echoes, even from one that came first, and other content stays', async (t) => {
  const ticket = 'c0ffee5566778899aabb';
  const prose = 'password: hunter22 in us-east-1, Bearer example123';
  const server = http.createServer(async ({ url }, response) => {
    if (url === '/login') return response.end(JSON.stringify({ ticket, prose }));
    response.setHeader('set-cookie', 'sid=5e55105e55105e55; Domain=example.com').setHeader('x-echo', KEY);
    await sleep(5, response.write(`5e55105e55105e55 example.com ${KEY.slice(0, 9)}`));
    response.end(KEY.slice(9));
  });
  const { get, text, routes } = await recording(t, server);
  await get('/login');
  await get(`/keys/${KEY}?key=${KEY}`, { headers: { cookie: `region=us-east-1; t=${ticket}` } });
  t.match(routes(), [
    { steps: [{ send: { ticket: '[hidden-', prose } }] },
    { match: 'GET /keys/*', steps: [{}, { send: /^\[hidden-\d\] example.com \[hidden-\d\]$/ }] },
  ]);
  t.notMatch(text(), /sk-live|c0ffee|5e5510/);
});

t.test("it honours the URL's path, declines other upgrades, and warns of a second protocol", async (t) => {
  const { get, url, routes, stop } = await recording(t, echo(), { path: '/v1/?v=2' });
  t.equal(await get('/items?a=1'), '/v1/items?a=1&v=2');
  const offer = http.get(`${url}/offer`, { headers: { connection: 'upgrade', upgrade: 'h2c' } });
  t.equal(String(await (await once(offer, 'response'))[0].toArray()), '/v1/offer?v=2');
  const [head] = await once(http2Session(t, { url }).request({ ':path': '/two' }), 'response');
  t.equal(head[':status'], 502);
  t.match((await stop()).stderr, /cannot relay GET \/two .* does not answer in HTTP\/2/);
  t.same(
    routes().map(({ match }) => match),
    ['GET /items', 'GET /offer'],
  );
});

t.test('an https origin is called in the version that it offers', async (t) => {
  for (const protocol of ['h2', 'http1']) {
    const script = `{ protocol: ${protocol}, tls: true, routes: [{ match: '*', steps: [{ send: a }, { send: b }] }] }`;
    const folder = project(t, { 'origin.yaml': script });
    const origin = await started(t, folder, ['serve', 'origin.yaml', '--ca-file', 'ca.pem']);
    const { url, stop } = await started(t, folder, ['record', origin.url, 'api.yaml'], {
      NODE_EXTRA_CA_CERTS: 'ca.pem',
    });
    t.equal(await (await fetch(url, { method: 'POST', body: 'x' })).text(), 'ab');
    t.equal((await http2Session(t, { url }).request({ ':path': '/two' }).toArray()).join(''), 'ab');
    t.match(
      (await stop()).stderr,
      /GET \/two is not recorded: it is HTTP\/2, and one script cannot hold that and HTTP\/1.1/,
    );
  }
});

t.test('a caller that leaves is not passed on as one that finished', async (t) => {
  const server = http2.createServer();
  const { url, stop, routes } = await recording(t, server);
  const upload = http2Session(t, { url }).request({ ':method': 'POST' }, { waitForTrailers: true });
  upload.write('part');
  const [stream] = await once(server, 'stream');
  stream.respond();
  stream.pipe(stream);
  t.equal(String(await once(upload, 'data')), 'part');
  upload.close(http2.constants.NGHTTP2_CANCEL);
  await patience.until('the reset', () => stream.closed);
  t.equal(stream.rstCode, http2.constants.NGHTTP2_CANCEL);
  await stop();
  t.same(routes(), [{ match: 'POST /', startAfter: 'headers', optional: true, steps: [{ send: 'part' }, 'stall'] }]);
});

t.test('an HTTP/2 origin that dies in an answer is not taken for one that ended it', async (t) => {
  const server = http2.createServer().on('stream', (stream) => {
    stream.on('error', () => {}).respond();
    stream.write('part');
  });
  const connected = once(server, 'connection');
  const { url, routes } = await recording(t, server);
  const session = http2Session(t, { url });
  const call = session.request({ ':path': '/' }).on('error', () => {});
  await once(call, 'data');
  (await connected)[0].destroy();
  await patience.until('the connection to close', () => session.destroyed);
  t.same(routes()[0].steps, [{ send: 'part' }, 'close']);
});

t.test('--pauses keeps them, and a sweep takes the script', async (t) => {
  const server = http.createServer(async (_, response) => {
    response.setHeader('content-type', 'text/event-stream');
    for (const text of ['one', 'two', 'three']) await sleep(50, response.write(`data: {"text":"${text}"}\n\n`));
    response.end();
  });
  const { get, stop, text, folder } = await recording(t, server, { flags: ['--pauses'] });
  await get('/');
  await stop();
  t.match(text(), /delay: \d+ms/);
  const id = 'upstream/close/after-2/once';
  const subject = [process.execPath, join(ROOT, 'test/support/proxies/http1.js')];
  const { byId, stderr } = await soak(folder, [
    'sweep',
    '--script',
    'api.yaml',
    '--request',
    'GET /',
    '--case',
    id,
    '--',
    ...subject,
  ]);
  t.match(byId[id], { verdict: 'pass' }, stderr);
});

t.test('a caller that leaves at the last event does not turn a whole answer into a stall', async (t) => {
  const server = http.createServer(({ url }, response) => {
    if (url === '/later') response.end();
    else response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: [DONE]\n\n');
  });
  const { url, get, stop, routes } = await recording(t, server);
  const leave = async (path: string) => {
    const asked = once(server, 'request');
    const [response] = await once(http.get(url + path), 'response');
    await once(response, 'data');
    await once(response.destroy().socket, 'close');
    return (await asked)[1];
  };
  const ends = await leave('/ends');
  // By the time this is answered, the recorder has seen the caller leave.
  await get('/later');
  ends.end();
  await once(await leave('/stays'), 'close');
  await stop();
  const lastStep = (path: string) =>
    routes()
      .find(({ match }) => match === `GET ${path}`)
      .steps.at(-1);
  t.same(['/ends', '/stays'].map(lastStep), [{ send: '[DONE]' }, 'stall']);
});

t.test('a redirect within the origin leads back to the recorder, and so to the replay', async (t) => {
  const server = http.createServer(({ url, headers }, response) => {
    const location = { '/v1/a': `http://${headers.host}/v1/b?n=1`, '/v1/b?n=1': '/v1/c' }[url];
    response.writeHead(location ? 302 : 200, location && { location }).end(url);
  });
  const { get, routes } = await recording(t, server, { path: '/v1' });
  t.equal(await get('/a'), '/v1/c');
  t.same(
    routes().map(({ steps }) => steps[0].head?.headers.location),
    ['/b?n=1', '/c', undefined],
  );
});
