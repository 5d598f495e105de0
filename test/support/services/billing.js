// Bills each order once, by its key. With BUG set, the key is noted only after the charge has come back.
import { createServer } from 'node:http';

const { PORT, UPSTREAM, BUG } = process.env;
const charges = new Map();

async function charge(key) {
  await (await fetch(`${UPSTREAM}/charge`, { method: 'POST', body: key })).text();
}

createServer(async (request, response) => {
  const key = request.url;
  await (await fetch(`${UPSTREAM}/quote`)).text();
  if (!charges.has(key)) charges.set(key, BUG ? await charge(key) : charge(key));
  await charges.get(key);
  response.end('paid');
}).listen(Number(PORT), '127.0.0.1');
