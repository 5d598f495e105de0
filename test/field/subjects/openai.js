// Streams a completion for each request. Every call shares one signal, as a service's shutdown signal is shared.
import { setMaxListeners } from 'node:events';
import { createServer } from 'node:http';

const { default: OpenAI } = await import(process.argv[2]);
const client = new OpenAI({ apiKey: 'none', baseURL: `${process.env.UPSTREAM}/v1` });
const { signal } = new AbortController();
// Node's warning would give the leak away before the trend does.
setMaxListeners(0, signal);

createServer(async (_, response) => {
  const chunks = await client.chat.completions.create({ model: 'm', messages: [], stream: true }, { signal });
  for await (const { choices } of chunks) response.write(choices[0]?.delta.content ?? '');
  response.end();
}).listen(Number(process.env.PORT), '127.0.0.1');
