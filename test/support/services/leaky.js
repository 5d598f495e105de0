// A handler that keeps, for each request, whatever LEAK names. Run with a PORT, it serves.
import { createServer } from 'node:http';
import { connect } from 'node:net';

class Receipt {
  lines = Array.from({ length: 128 }, (_, index) => index + 0.5);
}
const kept = [];
const cache = new Map();
let requests = 0;

const KEEP = {
  timer: () => setInterval(() => {}, 3_600_000).unref(),
  socket: () => connect(Number(new URL(process.env.UPSTREAM).port), '127.0.0.1').on('error', () => {}),
  heap: () => kept.push(new Receipt()),
  buffer: () => kept.push(Buffer.alloc(16_384)),
  // A batch that is emptied now and then, and a cache that fills.
  nothing() {
    if (kept.push(new Receipt()) > 90) kept.length = 0;
    cache.set(requests++ % 600, new Receipt());
  },
};

export function handle(_, response) {
  KEEP[process.env.LEAK]();
  response.end('ok');
}
if (process.env.PORT) createServer(handle).listen(Number(process.env.PORT), '127.0.0.1');
