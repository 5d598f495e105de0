import { createServer } from 'node:http';
import { pipeline } from 'node:stream/promises';

const { default: fetch } = await import(process.argv[2]);
createServer(async (request, response) => {
  const left = new AbortController();
  response.on('close', () => left.abort());
  try {
    const answer = await fetch(process.env.UPSTREAM + request.url, { signal: left.signal });
    answer.body.on('error', () => {});
    await pipeline(answer.body, response.writeHead(answer.status));
  } catch {
    response.destroy();
  }
}).listen(process.env.PORT, '127.0.0.1');
