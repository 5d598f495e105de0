// A correct proxy in front of a gRPC upstream. CLIENT=grpc makes it speak gRPC itself.
import { createServer } from 'node:http';
import { Client, credentials, Server, ServerCredentials } from '@grpc/grpc-js';

const { PORT, UPSTREAM, CLIENT } = process.env;
const client = new Client(new URL(UPSTREAM).host, credentials.createInsecure());
const watch = (request) => client.makeServerStreamRequest('/demo.Feed/Watch', Buffer.from, Buffer.from, request);

if (CLIENT === 'grpc') {
  const server = new Server();
  const relay = (caller) => {
    const call = watch(caller.request).on('error', (error) => caller.emit('error', error));
    call.pipe(caller.on('cancelled', () => call.cancel()));
  };
  server.register('/demo.Feed/Watch', relay, Buffer.from, Buffer.from, 'serverStream');
  server.bindAsync(`127.0.0.1:${PORT}`, ServerCredentials.createInsecure(), () => {});
} else {
  createServer((_, response) => {
    const call = watch('').on('error', () => response.destroy());
    call.pipe(response.on('close', () => call.cancel()));
  }).listen(PORT, '127.0.0.1');
}
