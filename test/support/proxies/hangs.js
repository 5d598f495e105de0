// It serves a healthy request, and handles nothing else: not a lost client, not an error, not a broken answer.
import { createServer, get } from 'node:http';

createServer((_, response) => {
  get(process.env.UPSTREAM, (answer) => answer.on('error', () => {}).statusCode === 200 && answer.pipe(response)).on(
    'error',
    () => {},
  );
}).listen(process.env.PORT, '127.0.0.1');
