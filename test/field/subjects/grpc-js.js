import { createServer } from 'node:http';

const { default: grpc } = await import(process.argv[2]);
const client = new grpc.Client(new URL(process.env.UPSTREAM).host, grpc.credentials.createInsecure());

function watch(response) {
  const call = client.makeServerStreamRequest('/demo.Feed/Watch', Buffer.from, Buffer.from, '');
  call.on('error', () => response.destroy()).pipe(response);
  return call;
}

function upload(response) {
  const onReply = (error, reply) => (error ? response.destroy() : response.end(reply));
  return client.makeClientStreamRequest('/demo.Feed/Upload', Buffer.from, Buffer.from, onReply).end('a');
}

createServer((request, response) => {
  const call = (request.url === '/upload' ? upload : watch)(response);
  response.on('close', () => call.cancel());
}).listen(process.env.PORT, '127.0.0.1');
