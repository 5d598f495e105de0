import { createServer } from 'node:http';
import { createProxyMiddleware } from 'http-proxy-middleware';

const error = (_error, _request, response) =>
  response.headersSent ? response.destroy() : response.writeHead(502).end();
const proxy = createProxyMiddleware({
  target: process.env.UPSTREAM,
  ...(process.argv[2] === 'fixed' && { on: { error } }),
});
createServer(proxy).listen(process.env.PORT, '127.0.0.1');
