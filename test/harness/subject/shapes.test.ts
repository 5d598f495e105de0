// Each shape writes "one", waits, and must notice that its client has gone.
import { createServer } from 'node:http';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { Server } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import express from 'express';
import fastify from 'fastify';
import Koa from 'koa';
import t from 'tap';
import { BRISK, ends, passes, play } from '../../support/play.ts';

const plain = (left) => (_, response) => response.on('close', left).write('one');
const stream = (left) => {
  const body = new PassThrough().on('close', left);
  body.write('one');
  return body;
};

const SHAPES = {
  '(request, response)': plain,
  'node:http server': (left) => createServer(plain(left)),
  Express: (left) => express().get('/', plain(left)),
  Koa: (left) => {
    const app = new Koa().use((context) => (context.body = stream(left)));
    return app.on('error', () => {});
  },
  Fastify: (left, protocol) => fastify({ http2: protocol === 'h2c' } as object).get('/', async () => stream(left)),
  Fetch: (left) => ({
    fetch: () => new Response(new ReadableStream({ start: (sink) => sink.enqueue(Buffer.from('one')), cancel: left })),
  }),
  streamer: (left) => async (request) => (response) => plain(left)(request, response),
  'async generator': (left) =>
    async function* () {
      try {
        for (;;) yield await new Promise((resolve) => setImmediate(resolve, 'one'));
      } finally {
        left();
      }
    },
};

for (const [name, make] of Object.entries(SHAPES)) {
  for (const protocol of name === 'Express' ? ['http1'] : ['http1', 'h2c']) {
    t.test(`${name} on ${protocol}`, async (t) => {
      const playing = play(BRISK, async (run) => {
        const stats = { left: 0 };
        run.counters(stats);
        const service = await run.serve(
          make(() => void stats.left++, protocol),
          { protocol } as object,
        );
        const since = await run.mark();
        run.equal((await service.call('/', { cutAfterWrite: 1 })).text, 'one');
        await since.counted('left', 1);
      });
      await passes(t, playing);
    });
  }
}

t.test('a grpc-js service', async (t) => {
  const Feed = loadSync(join(import.meta.dirname, '../../support/feed.proto'))['demo.Feed'];
  const playing = play(BRISK, async (run) => {
    const stats = { cancelled: 0 };
    const server = new Server();
    server.addService(Feed as never, {
      Get: (call, reply) => reply(null, { value: `got ${call.request.value}` }),
      Watch: (call) => {
        call.on('cancelled', () => stats.cancelled++);
        for (const value of ['one', 'two', 'three']) call.write({ value });
      },
    });
    run.counters(stats);
    const service = await run.serve(server);
    const whole = await service.call({ grpc: { method: Feed.Get, message: { value: 'it' } } });
    run.equal([whole.ended, whole.messages, whole.trailers['grpc-status']], ['complete', [{ value: 'got it' }], '0']);
    const since = await run.mark();
    const cut = await service.call({ grpc: { method: Feed.Watch, message: {} } }, { cutAfterWrite: 2 });
    run.equal(cut.messages, [{ value: 'one' }, { value: 'two' }]);
    await since.counted('cancelled', 1);
  });
  await passes(t, playing);
});

t.test('a handler that throws, and what cannot be served', async (t) => {
  const calling = (app, options?) => play(BRISK, async (run) => void (await (await run.serve(app, options)).call('/')));
  const boom = async () => {
    throw new Error('boom');
  };
  await ends(t, 'fail', /the handler of GET \/ threw: Error: boom/, calling(boom));
  await ends(t, 'fail', /boom/, calling({ fetch: boom }));
  await ends(
    t,
    'error',
    /served as \{ fetch: handler \}/,
    calling(() => new Response('x')),
  );
  await ends(t, 'error', /cannot serve an object with app/, calling({ app: 1 }));
  await ends(t, 'error', /Express cannot run on HTTP\/2/, calling(express(), { protocol: 'h2c' }));
});

t.test('a Fetch proxy is quiet about a lost client, and cancels its upstream', async (t) => {
  const playing = play(BRISK, async (run) => {
    const steps = [{ send: (call) => call.body }, { hold: 'rest' }];
    const upstream = await run.upstream({ protocol: 'http1', routes: [{ match: '*', steps }] });
    let signal;
    const service = await run.serve({
      fetch: async (request) =>
        fetch(upstream.url, { method: 'POST', body: await request.text(), signal: (signal = request.signal) }),
    });
    const since = await run.mark();
    run.equal((await service.call({ body: 'one' }, { cutAfterWrite: 1 })).text, 'one');
    await since.counted(upstream.cancelled(), 1);
    run.equal(signal.reason.name, 'AbortError');
  });
  await passes(t, playing);
});

t.test('a handler that teardown interrupts has not failed', async (t) => {
  const playing = play(BRISK, async (run) => {
    const service = await run.serve(
      (_, response) => new Promise((_, reject) => response.on('close', reject).write('one')),
    );
    await service.start('/', { background: true }).received('one');
    run.equal(1, 1);
  });
  await passes(t, playing);
});
