import http from 'node:http';
import { join } from 'node:path';
import { readFileSync } from 'node:fs';
import t from 'tap';
import { project } from '../../support/cli.ts';
import { listening, started } from '../../support/recording.ts';

const json = JSON.stringify;
const delta = (text: string) => `data: ${json({ delta: { text } })}\n\n`;
/** Every secret has `plum` in it, and every answer has `kept`. */
const ANSWERS: Record<string, [type: string, ...chunks: string[]]> = {
  token: ['application/json', json({ auth: { client_token: 'hvs.plum7731plum7731a' }, note: 'kept' })],
  nested: ['application/json', json({ Text: json({ inner: json({ password: 'plum"7731/b' }), user: 'kept' }) })],
  indented: ['application/json', json({ api_keys: ['plum7731c', 'plum7731d'], password: 'plum', a: 'kept' }, null, 1)],
  words: ['application/json', json({ passphrase: 'ripe plum trée', db: { password: 'plum' }, a: 'kept' })],
  url: ['text/plain', 'kept at amqps://app:plum%407731e@queue.test/'],
  pem: ['text/plain', `kept\n-----BEGIN EC PRIVATE KEY-----\n${'plum'.repeat(16)}\n-----END EC PRIVATE KEY-----\n`],
  escaped: [
    'application/json',
    json({ kept: '-----BEGIN PRIVATE KEY-----\nplum7731plum7731f\n-----END PRIVATE KEY-----\n' }),
  ],
  xml: [
    'text/xml',
    '<r a="kept" apiKey="plum7731g"><s:SessionToken>plum&amp;7731h</s:SessionToken><Password>plum</Password></r>',
  ],
  form: ['application/x-www-form-urlencoded', 'access_token=plum%2F7731i&scope=kept&password=plum'],
  library: ['text/plain', `kept ghp_${'plum'.repeat(8)}7731`],
  chunks: ['application/json', '{"a":"kept","client_se', 'cret":"plu', 'm7731j"}'],
  events: ['text/event-stream', delta('kept sk-plum77'), delta('31plum'), delta('7731plumk.')],
};

t.test('credentials of every kind are left out, the rest is played, and what is doubtful is named', async (t) => {
  const doubtful = {
    id: 'msg_Zq7Lm41Xv90Ab23Cd45Ef',
    grant: { blob: 'Zq7Lm41Xv90Ab23Cd45Ef67' },
    hint: 'password: hunter22',
  };
  const server = http.createServer(({ url }, response) => {
    const [type, ...chunks] = ANSWERS[url.slice(1)] ?? ['application/json', json(doubtful)];
    response.setHeader('content-type', type);
    for (const chunk of chunks) response.write(chunk);
    response.end();
  });
  const [origin, folder] = [await listening(t, server), project(t)];
  const get = async (url: string, path: string) => (await fetch(`${url}/${path}`)).text();
  const recorder = await started(t, folder, ['record', origin, 'api.yaml']);
  for (const [path, [, ...chunks]] of Object.entries(ANSWERS))
    t.equal(await get(recorder.url, path), chunks.join(''), `${path} is relayed as it is`);
  await get(recorder.url, 'doubtful');
  const { stderr } = await recorder.stop();
  t.equal(stderr, 'soak: note: in api.yaml, GET /doubtful may hold a credential, at send.grant.blob, send.hint\n');
  t.notMatch(readFileSync(join(folder, 'api.yaml'), 'utf8'), /plu|7731/);

  const { url } = await started(t, folder, ['serve', 'api.yaml']);
  for (const path of Object.keys(ANSWERS)) t.match(await get(url, path), 'kept', path);
  t.match(JSON.parse(JSON.parse(JSON.parse(await get(url, 'nested')).Text).inner), { password: '[hidden-' });
  t.equal(new Set(JSON.parse(await get(url, 'indented')).api_keys).size, 2, 'two keys stay two');
  t.same(JSON.parse(await get(url, 'doubtful')), doubtful);
});
