// A correct streaming proxy. FLAW plants a bug in it.
import { createServer, request } from 'node:http';
import { pipeline } from 'node:stream';

const { PORT, UPSTREAM, FLAW } = process.env;
let isWedged = false;

createServer(function relay(incoming, response) {
  if (isWedged) return response.writeHead(429).end();
  if (FLAW === 'recover') response.on('close', () => (isWedged ||= !response.writableEnded));
  const outgoing = request(UPSTREAM + incoming.url, { method: incoming.method }, (answer) => {
    response.writeHead(answer.statusCode).flushHeaders();
    if (FLAW === 'settle' || FLAW === 'cancel') answer.pipe(response);
    else if (FLAW === 'honest') answer.on('close', () => response.end()).pipe(response);
    else pipeline(answer, response, (error) => FLAW === 'alive' && error && response.missing());
    if (FLAW === 'cancel') answer.on('error', () => response.destroy());
  });
  outgoing.on('error', () => {
    if (FLAW === 'bounded' && !response.headersSent && !response.destroyed) relay(incoming, response);
    else if (response.headersSent) response.destroy();
    else response.writeHead(502).end();
  });
  if (FLAW !== 'cancel') response.on('close', () => outgoing.destroy());
  incoming.pipe(outgoing);
}).listen(PORT, '127.0.0.1');
