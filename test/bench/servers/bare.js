// The least that Node can do: node servers/bare.js http1|h2c|grpc PORT
const [protocol, port] = process.argv.slice(2);
const GRPC_REPLY = Buffer.from('00000000040a026f6b', 'hex');

function answerGrpc(stream) {
  stream.resume().on('end', () => {
    stream.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).end(GRPC_REPLY);
  });
}

function answerH2c(stream) {
  stream.respond({ ':status': 200 });
  stream.end('ok');
}

const server =
  protocol === 'http1'
    ? process.getBuiltinModule('node:http').createServer((_, response) => response.end('ok'))
    : process
        .getBuiltinModule('node:http2')
        .createServer()
        .on('stream', protocol === 'grpc' ? answerGrpc : answerH2c);
server.listen(Number(port), '127.0.0.1');
// h2load drops its connections when a round ends.
process.on('uncaughtException', (error) => {
  if (!/^(ECONNRESET|EPIPE|ERR_HTTP2_)/.test(error.code)) throw error;
});
