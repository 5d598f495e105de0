import { fileURLToPath } from 'node:url';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';

const server = new Server({ 'grpc.enable_channelz': 0 });
const service = loadSync(fileURLToPath(new URL('../../support/feed.proto', import.meta.url)))['demo.Feed'];
server.addService(service, { Get: (_, reply) => reply(null, { value: 'ok' }) });
server.bindAsync(`127.0.0.1:${process.argv[2]}`, ServerCredentials.createInsecure(), () => {});
