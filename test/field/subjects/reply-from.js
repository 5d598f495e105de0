import fastify from 'fastify';

const app = fastify();
await app.register(import(process.argv[2]), {
  base: process.env.UPSTREAM,
  ...(process.argv[3] === 'http2' && { http2: true }),
});
app.all('/*', (request, reply) => void reply.from(request.url));
await app.listen({ port: Number(process.env.PORT), host: '127.0.0.1' });
