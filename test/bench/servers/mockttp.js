import { Server } from 'node:net';
import { getLocal } from 'mockttp';

// mockttp cannot be told an address, and would listen on all of them.
const listen = Reflect.get(Server.prototype, 'listen');
Server.prototype.listen = function (port, ...rest) {
  return listen.call(
    this,
    typeof port === 'number' ? port : 0,
    '127.0.0.1',
    rest.find((arg) => typeof arg === 'function'),
  );
};

const server = getLocal({ recordTraffic: false, http2: true });
await server.forGet('/ok').always().thenReply(200, 'ok');
await server.start(Number(process.argv[2]));
