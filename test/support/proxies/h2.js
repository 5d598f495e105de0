// A correct proxy in front of an HTTP/2 upstream, with TLS or without. CLIENT=h2c makes it speak HTTP/2 itself.
import http from 'node:http';
import http2 from 'node:http2';

const { PORT, UPSTREAM, CLIENT, FLAW } = process.env;
let session;

function relay(incoming, response) {
  if (!session || session.closed || session.destroyed) session = http2.connect(UPSTREAM).on('error', () => {});
  if (FLAW === 'drain') session.once('goaway', () => response.destroy());
  const left = new AbortController();
  const stream = session.request(
    { ':method': incoming.method, ':path': incoming.url },
    { endStream: false, signal: left.signal },
  );
  stream
    .on('response', (head) => stream.pipe(response.writeHead(head[':status']), { end: false }))
    .on('error', () => {});
  stream.on('close', () => (stream.rstCode === 0 && response.headersSent ? response.end() : response.destroy()));
  response.on('close', () => left.abort());
  incoming.pipe(stream);
}

(CLIENT === 'h2c' ? http2 : http).createServer(relay).listen(PORT, '127.0.0.1');
