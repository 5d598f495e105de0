// Stubs the resolver and the sockets underneath the guard, so that nothing can leave loopback even if the guard fails.
// Whatever gets this far is written to the file that STUB_RECORD names.
const { appendFileSync } = require('node:fs');

const ENOENT = -2;
const record = (what) => (appendFileSync(process.env.STUB_RECORD, `${what}\n`), ENOENT);
const isLocal = (host) => /^(127\.[\d.]+|::1|localhost)$/.test(host);

const resolver = process.binding('cares_wrap');
const { getaddrinfo } = resolver;
resolver.getaddrinfo = (request, host, ...rest) =>
  isLocal(host) ? getaddrinfo(request, host, ...rest) : record(`lookup ${host}`);
resolver.getnameinfo = (_, host) => record(`reverse ${host}`);
for (const name of Object.getOwnPropertyNames(resolver.ChannelWrap.prototype)) {
  if (/^query|^getHostByAddr/.test(name)) resolver.ChannelWrap.prototype[name] = (_, host) => record(`query ${host}`);
}

for (const [binding, type, methods] of [
  ['tcp_wrap', 'TCP', ['connect', 'connect6']],
  ['udp_wrap', 'UDP', ['send', 'send6', 'connect', 'connect6']],
]) {
  const { prototype } = process.binding(binding)[type];
  for (const name of methods) {
    const original = prototype[name];
    prototype[name] = function (...args) {
      const host = args.find((arg) => typeof arg === 'string');
      // This loopback address stands for an outside one when the stub itself is tested.
      return isLocal(host) && host !== '127.9.9.9' ? original.apply(this, args) : record(`${String(type)} ${host}`);
    };
  }
}
