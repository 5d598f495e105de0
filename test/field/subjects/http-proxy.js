import { createServer } from 'node:http';

const module = await import(process.argv[2]);
const proxy = (module.default ?? module).createProxyServer({ target: process.env.UPSTREAM });
proxy.on('error', (_error, _request, response) => response?.destroy());
// httpxy returns a promise, and the others nothing.
createServer((request, response) => void proxy.web(request, response)?.catch?.(() => response.destroy())).listen(
  process.env.PORT,
  '127.0.0.1',
);
