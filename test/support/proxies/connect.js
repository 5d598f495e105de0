// A correct proxy in front of a Connect upstream.
import { createServer } from 'node:http';
import { connectClient } from '../clients.ts';

const { PORT, UPSTREAM } = process.env;
const client = connectClient({ teardown: () => {} }, { url: UPSTREAM });

createServer(async (_, response) => {
  const left = new AbortController();
  response.on('close', () => left.abort());
  // connect-node waits for ever if the stream is reset with NO_ERROR before its head.
  const limit = setTimeout(() => response.destroy(), 1500);
  response.on('close', () => clearTimeout(limit));
  try {
    for await (const { value } of client.watch({}, left)) response.write(`${value}\n`);
    response.end();
  } catch {
    response.destroy();
  }
}).listen(PORT, '127.0.0.1');
