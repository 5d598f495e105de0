// A service may bill once for each id that it gets, so a fake must never give one twice.
import t from 'tap';
import { project } from '../support/cli.ts';
import { started } from '../support/recording.ts';
import { upstreamFor } from '../support/upstream.ts';

const STEPS = [{ send: 'Hel' }, { send: 'lo' }, { send: { tool: { name: 'a' } } }, { send: { tool: { name: 'b' } } }];
/** The start of each id in an answer to those steps. */
const IDS = {
  openai: ['req_', 'chatcmpl-', 'call_', 'call_'],
  'openai-responses': ['req_', 'resp_', 'msg_', 'fc_', 'call_', 'fc_', 'call_'],
  anthropic: ['req_', 'msg_', 'toolu_', 'toolu_'],
  gemini: [''],
};

/** The distinct ids of one answer, in the order in which they first come. */
async function idsFrom(url: string, stream: boolean): Promise<string[]> {
  const path = `/models/m:${stream ? 'streamGenerateContent' : 'generateContent'}`;
  const answer = await fetch(url + path, { method: 'POST', body: JSON.stringify({ stream }) });
  const inBody = [...(await answer.text()).matchAll(/"(?:id|item_id|call_id|responseId)": ?"(.*?)"/g)];
  const header = answer.headers.get('x-request-id') ?? answer.headers.get('request-id') ?? [];
  return [...new Set([header, ...inBody.map(([, id]) => id)].flat())];
}

for (const [preset, starts] of Object.entries(IDS)) {
  t.test(`${preset}: each thing keeps its id through an answer, and no other call has it`, async (t) => {
    const script = { preset, routes: [{ match: '*', steps: STEPS }] };
    const [first, second] = [await upstreamFor(t, script), await upstreamFor(t, script)];
    const all: string[] = [];
    for (const { url } of [first, second, first]) {
      for (const stream of [true, false]) {
        const ids = await idsFrom(url, stream);
        t.same(
          ids.map((id) => id.replace(/[a-f][\da-f]{21,}$/, '')),
          starts,
        );
        all.push(...ids);
      }
    }
    t.equal(new Set(all).size, all.length);
  });
}

t.test("a script's own ids stand", async (t) => {
  const steps = [{ head: { headers: { 'X-Request-Id': 'mine' } } }, { send: { tool: { name: 'a', id: 'also-mine' } } }];
  const { url } = await upstreamFor(t, { preset: 'openai', routes: [{ match: '*', steps }] });
  t.match(await idsFrom(url, true), [/^mine$/, /^chatcmpl-/, /^also-mine$/]);
});

t.test('a run with the same seed has the same ids', async (t) => {
  const folder = project(t, { 'api.yaml': "{ preset: openai, routes: [{ match: '*', steps: [send: hi] }] }" });
  const idsWith = async (seed: string) =>
    idsFrom((await started(t, folder, ['serve', 'api.yaml', '--seed', seed])).url, false);
  const [first, again, other] = await Promise.all(['1', '1', '2'].map(idsWith));
  t.same(again, first);
  t.equal(new Set([...first, ...other]).size, 4);
});
