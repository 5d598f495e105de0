// One script, read by each maker's own SDK, streamed and not.
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
import t from 'tap';
import { upstreamFor } from '../support/upstream.ts';

const ASK = { model: 'some-model', max_tokens: 10, messages: [{ role: 'user' as const, content: 'hi' }] };
const PROMPT = { model: 'some-model', input: 'hi' };
const CONTENTS = { model: 'some-model', contents: 'hi' };
const TEXT = [{ send: 'Hel' }, { send: 'lo\n"✓"' }];
const TOOLS = [
  { name: 'search', arguments: { query: 'a: "b"', limit: 2 } },
  { name: 'now', arguments: {} },
];
const CALLS = [{ send: { tool: TOOLS[0] } }, { send: { tool: { name: 'now' } } }];

const OPTIONS = { apiKey: 'none', maxRetries: 0, logLevel: 'off' as const };
const openai = (url) => new OpenAI({ ...OPTIONS, baseURL: `${url}/v1` });
const anthropic = (baseURL) => new Anthropic({ ...OPTIONS, baseURL });
const gemini = (baseUrl) => new GoogleGenAI({ apiKey: 'none', vertexai: false, httpOptions: { baseUrl } });
const parsed = ({ name, arguments: json }) => ({ name, arguments: JSON.parse(json) });

/** `finishes` has the API's words for stop, tool-calls, length and content-filter. */
const APIS = {
  openai: {
    finishes: ['stop', 'tool_calls', 'length', 'content_filter'],
    async ask(url, streams) {
      const chat = openai(url).chat.completions;
      const { choices, usage } = await (streams
        ? chat.stream({ ...ASK, stream_options: { include_usage: true } }).finalChatCompletion()
        : chat.create(ASK));
      const [{ message, finish_reason: finish }] = choices;
      const tools = (message.tool_calls ?? []).map((call) => parsed(call.function));
      return { text: message.content ?? '', tools, finish, usage: [usage.prompt_tokens, usage.completion_tokens] };
    },
  },
  'openai-responses': {
    finishes: ['completed', 'completed', 'max_output_tokens', 'content_filter'],
    async ask(url, streams) {
      const { responses } = openai(url);
      const response = await (streams ? responses.stream(PROMPT).finalResponse() : responses.create(PROMPT));
      if (response.error) throw new Error(response.error.message);
      return {
        text: response.output_text,
        tools: response.output.flatMap((item) => (item.type === 'function_call' ? [parsed(item)] : [])),
        finish: response.status === 'incomplete' ? response.incomplete_details.reason : response.status,
        usage: [response.usage.input_tokens, response.usage.output_tokens],
      };
    },
  },
  anthropic: {
    finishes: ['end_turn', 'tool_use', 'max_tokens', 'refusal'],
    async ask(url, streams) {
      const { messages } = anthropic(url);
      const { content, stop_reason, usage } = await (streams
        ? messages.stream(ASK).finalMessage()
        : messages.create(ASK));
      return {
        text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
        tools: content.flatMap((block) =>
          block.type === 'tool_use' ? [{ name: block.name, arguments: block.input }] : [],
        ),
        finish: stop_reason,
        usage: [usage.input_tokens, usage.output_tokens],
      };
    },
  },
  gemini: {
    finishes: ['STOP', 'STOP', 'MAX_TOKENS', 'SAFETY'],
    async ask(url, streams) {
      const { models } = gemini(url);
      const chunks = streams
        ? await Array.fromAsync(await models.generateContentStream(CONTENTS))
        : [await models.generateContent(CONTENTS)];
      const parts = chunks.flatMap(({ candidates }) => candidates[0].content?.parts ?? []);
      const { candidates, usageMetadata: usage } = chunks.at(-1);
      return {
        text: parts.map(({ text }) => text ?? '').join(''),
        tools: parts.flatMap(({ functionCall: call }) => (call ? [{ name: call.name, arguments: call.args }] : [])),
        finish: candidates[0].finishReason,
        usage: [usage.promptTokenCount, usage.candidatesTokenCount],
      };
    },
  },
};

async function urlOf(t, preset, steps?) {
  return (await upstreamFor(t, { preset, routes: steps && [{ match: '*', steps }] })).url;
}

for (const [preset, { ask, finishes }] of Object.entries(APIS)) {
  for (const streams of [true, false]) {
    t.test(`${preset}, ${streams ? 'streamed' : 'not streamed'}`, async (t) => {
      const answer = async (steps?) => ask(await urlOf(t, preset, steps), streams);
      const [stop, toolCalls, length, filter] = finishes;
      const text = 'Hello\n"✓"';
      t.strictSame(await answer(), { text: 'This answer is scripted.', tools: [], finish: stop, usage: [10, 4] });
      t.strictSame(await answer([]), { text: '', tools: [], finish: stop, usage: [10, 0] });
      t.strictSame(await answer(CALLS), { text: '', tools: TOOLS, finish: toolCalls, usage: [10, 2] });
      t.strictSame(await answer([TEXT[0], ...CALLS, TEXT[1]]), {
        text,
        tools: TOOLS,
        finish: toolCalls,
        usage: [10, 4],
      });
      const cutShort = { end: { finish: 'length', usage: { input: 100, output: 7 } } };
      t.strictSame(await answer([...TEXT, cutShort]), { text, tools: [], finish: length, usage: [100, 7] });
      t.has(await answer([{ end: { finish: 'content_filter' } }]), { finish: filter });
      await t.rejects(answer([{ status: { code: 429, message: 'slow down' } }]), { status: 429, message: /slow down/ });
      if (streams) await t.rejects(answer([TEXT[0], { 'error-event': 503 }, TEXT[1]]), /scripted failure/);
      else await t.rejects(answer([TEXT[0], { status: 503 }]), { status: 503 });
    });
  }
}

t.test("scripts in an API's own notation", async (t) => {
  const deltas = [
    { index: 0, id: 'call_1', type: 'function', function: { name: 'search', arguments: '{"a"' } },
    { index: 0, function: { arguments: ':1}' } },
  ].map((call) => ({ send: { tool_calls: [call] } }));
  const events = [
    { type: 'content_block_start', index: 1, content_block: { type: 'tool_use', id: 'x', name: 'search', input: {} } },
    { type: 'content_block_delta', index: 1, delta: { type: 'input_json_delta', partial_json: '{"a":1}' } },
    { type: 'content_block_stop', index: 1 },
  ].map((send) => ({ send }));
  const part = { send: { functionCall: { name: 'search', args: { a: 1 } } } };
  const tools = [{ name: 'search', arguments: { a: 1 } }];
  t.has(await APIS.openai.ask(await urlOf(t, 'openai', deltas), false), { tools, finish: 'tool_calls' });
  t.has(await APIS.anthropic.ask(await urlOf(t, 'anthropic', events), true), { tools, finish: 'tool_use' });
  t.has(await APIS.gemini.ask(await urlOf(t, 'gemini', [part]), false), { tools });
});

t.test('a fault on a message spares the start of its block', async (t) => {
  const url = await urlOf(t, 'anthropic', [CALLS[1], 'drop', TEXT[0], TEXT[0], 'duplicate']);
  t.match((await anthropic(url).messages.stream(ASK).finalMessage()).content, [{ name: 'now' }, { text: 'HelHel' }]);
});

t.test('anthropic sends no block for an empty answer, and no JSON for empty arguments', async (t) => {
  const { messages } = anthropic(await urlOf(t, 'anthropic', []));
  const empty = { stop_details: null, usage: { cache_creation_input_tokens: 0, cache_read_input_tokens: 0 } };
  for (const message of [await messages.create(ASK), await messages.stream(ASK).finalMessage()]) {
    t.strictSame(message.content, []);
    t.hasStrict(message, empty);
  }
  const url = await urlOf(t, 'anthropic', [CALLS[1]]);
  const events = await Array.fromAsync(await anthropic(url).messages.create({ ...ASK, stream: true }));
  t.strictSame(
    events.flatMap((event) => (event.type === 'content_block_delta' ? [event.delta] : [])),
    [{ type: 'input_json_delta', partial_json: '' }],
  );
});

t.test("a script may start anthropic's first block itself", async (t) => {
  const thinking = [
    { type: 'content_block_start', index: 0, content_block: { type: 'thinking', thinking: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'thinking_delta', thinking: 'Hm' } },
    { type: 'content_block_stop', index: 0 },
  ].map((send) => ({ send }));
  const { messages } = anthropic(await urlOf(t, 'anthropic', [...thinking, TEXT[0]]));
  t.same((await messages.stream(ASK).finalMessage()).content, [
    { type: 'thinking', thinking: 'Hm' },
    { type: 'text', text: 'Hel' },
  ]);
});

t.test('an error has the type and the code that go with its status', async (t) => {
  const errors = [
    ['openai', 401, { code: 'invalid_api_key' }],
    ['openai', 429, { type: 'requests', code: 'rate_limit_exceeded' }],
    ['anthropic', 402, { type: 'billing_error', error: { request_id: /^req_\w{24}$/ } }],
    ['anthropic', 504, { type: 'timeout_error' }],
  ] as const;
  for (const [preset, status, error] of errors)
    await t.rejects(APIS[preset].ask(await urlOf(t, preset, [{ status }]), false), error);
  const url = await urlOf(t, 'openai-responses', ['error-event']);
  const stream = await (await fetch(url, { method: 'POST', body: '{"stream":true}' })).text();
  t.has(JSON.parse(/^event: error\ndata: (.*)/m.exec(stream)[1]), {
    error: { type: 'server_error', code: 'server_error', message: 'scripted failure' },
  });
});

t.test("OpenAI's answers have the fields that its types require", async (t) => {
  const { choices } = await openai(await urlOf(t, 'openai')).chat.completions.create(ASK);
  t.hasStrict(choices, [{ logprobs: null, message: { refusal: null } }]);
  const { responses } = openai(await urlOf(t, 'openai-responses'));
  const own = { temperature: 0, metadata: { user: 'a' } };
  t.hasStrict(await responses.create({ ...PROMPT, ...own }), { ...own, instructions: null, top_p: 1 });
});

t.test('the events of the Responses API', async (t) => {
  const eventsOf = async (steps) =>
    Array.fromAsync(
      await openai(await urlOf(t, 'openai-responses', steps)).responses.create({ ...PROMPT, stream: true }),
    );
  const events = await eventsOf([TEXT[0], CALLS[0]]);
  t.same(
    events.map(({ type }) => type.replace('response.', '')).join(' '),
    'created in_progress output_item.added content_part.added output_text.delta output_text.done content_part.done ' +
      'output_item.done output_item.added function_call_arguments.delta function_call_arguments.delta ' +
      'function_call_arguments.done output_item.done completed',
  );
  t.same(
    events.map(({ sequence_number }) => sequence_number),
    [...events.keys()],
  );
  t.same(JSON.parse(events[9].delta + events[10].delta), TOOLS[0].arguments);
  t.match((await eventsOf([TEXT[0], { status: 500 }])).at(-1), {
    type: 'response.failed',
    response: { status: 'failed', error: { code: 'server_error' } },
  });
  t.equal((await eventsOf([TEXT[0], 'omit-trailers'])).at(-1).type, 'response.output_text.delta');
  t.equal((await eventsOf([TEXT[0], { 'bad-trailers': 'no-status' }])).at(-1).type, 'response.output_item.done');
});

t.test("gemini's chat keeps a streamed answer, and its error after data is bare JSON", async (t) => {
  const chat = gemini(await urlOf(t, 'gemini', TEXT)).chats.create({ model: 'some-model' });
  await Array.fromAsync(await chat.sendMessageStream({ message: 'hi' }));
  t.equal(
    chat
      .getHistory(true)
      .map(({ parts }) => parts[0].text)
      .join('|'),
    'hi|Hel|lo\n"✓"|',
  );

  const steps = [TEXT[0], { hold: 'read' }, { status: 503 }];
  const upstream = await upstreamFor(t, { preset: 'gemini', routes: [{ match: '*', steps }] });
  const chunks = await gemini(upstream.url).models.generateContentStream(CONTENTS);
  t.match((await chunks.next()).value, { text: 'Hel', modelVersion: 'some-model' });
  upstream.hold('read').open();
  await t.rejects(chunks.next(), { status: 503, message: /UNAVAILABLE/ });
});

t.test('gemini without alt=sse streams one JSON array', async (t) => {
  const arrayOf = async (steps) => {
    const url = `${await urlOf(t, 'gemini', steps)}/v1beta/models/m:streamGenerateContent`;
    const response = await fetch(url, { method: 'POST', body: '{}' });
    t.equal(response.headers.get('content-type'), 'application/json');
    return response.json();
  };
  const reasons = async (steps) =>
    (await arrayOf(steps)).map((chunk) => chunk.error?.code ?? chunk.candidates[0].finishReason);
  t.strictSame(await reasons(TEXT), [undefined, undefined, 'STOP']);
  t.strictSame(await reasons([TEXT[0], { status: 503 }]), [undefined, 503]);
  t.strictSame(await reasons(['head', { delay: 0 }, { status: 503 }]), [503]);
  t.strictSame(await reasons([{ status: 429 }]), [429]);
  t.strictSame(await reasons(['error-event']), [500, 'STOP']);
  t.strictSame(await reasons([{ 'bad-trailers': 'no-status' }]), [undefined]);
  await t.rejects(arrayOf([TEXT[0], 'omit-trailers']), SyntaxError);
});

t.test('mistakes in a script are refused before any call', async (t) => {
  await t.rejects(urlOf(t, 'gemini', [{ send: { tool: { name: 'a', args: {} } } }]), /args/);
  await t.rejects(urlOf(t, 'openai', [{ send: { tool: { name: 'a', arguments: '{}' } } }]), /expected fields/);
  await t.rejects(urlOf(t, 'openai', [{ end: { finish: 'lenght' } }]), /did you mean "length"/);
  await t.rejects(urlOf(t, 'sse', [{ end: { finish: 'length' } }]), /presets of chat APIs/);
});
