import { createServer } from 'node:http';
import { createRequire } from 'node:module';

// Each version needs its exact peer, so each is installed under a folder of its own.
const require = createRequire(new URL(`../${process.argv[2]}/`, import.meta.url));
const { MethodKind, StringValue } = require('@bufbuild/protobuf');
const { createPromiseClient } = require('@connectrpc/connect');
const { createGrpcTransport } = require('@connectrpc/connect-node');

const watch = { name: 'Watch', I: StringValue, O: StringValue, kind: MethodKind.ServerStreaming };
const transport = createGrpcTransport({ baseUrl: process.env.UPSTREAM, httpVersion: '2' });
const client = createPromiseClient({ typeName: 'demo.Feed', methods: { watch } }, transport);

createServer(async (_, response) => {
  const left = new AbortController();
  response.on('close', () => left.abort());
  try {
    for await (const { value } of client.watch({}, { signal: left.signal })) response.write(`${value}\n`);
    response.end();
  } catch {
    response.destroy();
  }
}).listen(process.env.PORT, '127.0.0.1');
