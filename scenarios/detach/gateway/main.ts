// Runs the gateway as a service, set up by its environment.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createGateway } from './gateway.ts';
import { DEFAULTS } from './options.ts';

const { PORT = '8080', UPSTREAM, TRANSPORT, ACCOUNTS, ADMIN_TOKEN, DETACH, POLL_MS } = process.env;
if (!UPSTREAM) {
  console.error('Set UPSTREAM to the upstream instances, as host:port,host:port');
  process.exit(2);
}

const gateway = await createGateway({
  instances: UPSTREAM.split(',').map((address) => address.replace(/^\s*(http:\/\/)?|\/?\s*$/g, '')),
  transport: TRANSPORT === 'connect' ? 'connect' : 'grpc',
  accounts: ACCOUNTS?.split(',') ?? DEFAULTS.accounts,
  adminToken: ADMIN_TOKEN,
  detach: DETACH !== 'off',
  pollMs: Number(POLL_MS ?? DEFAULTS.pollMs),
});
const server = createServer((request, response) => void gateway.handle(request, response));
server.listen(Number(PORT), '127.0.0.1', () => {
  console.log(JSON.stringify({ level: 'info', msg: 'listening', port: (server.address() as AddressInfo).port }));
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => {
    server.close();
    void gateway.shutdown().then(() => server.closeAllConnections());
  });
}
