// A throwaway Redis or Valkey. Each store is a process of its own, since one starts in a moment.
import { InputError } from '../../../basics/input/input-error.ts';
import type { Waiter } from '../../../basics/time/waiter.ts';
import { removeScratch } from '../../process/leftovers.ts';
import type { Backend, Preparation, Server } from '../servers/backend.ts';
import { findProgram, serverFolder, startServer } from '../servers/programs.ts';
import { RedisClient } from './client.ts';
import { RedisConversation } from './conversation.ts';
import { Keys } from './keys.ts';
import { Vocabulary, type CommandInfo } from './meaning.ts';
import { OWN_NAME, readNumber } from './numbers.ts';
import type { Value } from './resp.ts';

export function redisServer(waiter: Waiter): Server {
  const program = findProgram(['redis-server', 'valkey-server']);
  if (!program)
    throw new InputError(
      'there is no redis-server or valkey-server on the PATH; install the package redis-server (Debian, Ubuntu, conda-forge), valkey (Fedora) or redis (Homebrew)',
    );
  return {
    open(preparation) {
      return start(program, waiter, preparation);
    },
    close: async () => {},
  };
}

async function start(file: string, waiter: Waiter, preparation?: Preparation): Promise<Backend> {
  const cwd = serverFolder();
  const commandFor = (port: number): string[] => [file, '--port', String(port), '--bind', '127.0.0.1', '--save', ''];
  const { program, port } = await startServer(file, (each) => ({ command: commandFor(each), cwd }), waiter);
  // A user's command may block, or select another database.
  const [own, users] = [new RedisClient(port), new RedisClient(port)];
  for (const client of [own, users]) await client.send(['CLIENT', 'SETNAME', OWN_NAME]);
  const keys = new Keys(own);
  const vocabulary = new Vocabulary(commandsIn(await own.send(['COMMAND'])));
  const backend: Backend = {
    port,
    environmentFor: (at) => ({ REDIS_URL: `redis://127.0.0.1:${at}` }),
    converse: () => new RedisConversation(vocabulary),
    save: () => keys.save(),
    async query(text, values) {
      const words = values.map((value) => (value instanceof Uint8Array ? Buffer.from(value) : String(value)));
      const [name = '', ...rest] = [...text.trim().split(/\s+/), ...words];
      // It may load a script that the subject calls by its digest.
      vocabulary.meaningOf([String(name).toUpperCase(), ...rest.map(String)]);
      return plainValue(await users.send([name, ...rest]));
    },
    readNumber: (key) => readNumber(own, key),
    async areAllBlocked(ports) {
      const clients = String((await own.send(['CLIENT', 'LIST'])).text);
      return ports.every((each) => new RegExp(`\\baddr=127.0.0.1:${each} .* flags=\\w*b`).test(clients));
    },
    expiry: { shortestMs: () => keys.shortestMs(), age: (ms) => keys.age(ms) },
    async onRestart() {
      vocabulary.forgetScripts();
      await own.send(['SCRIPT', 'FLUSH']);
    },
    async close() {
      for (const client of [own, users]) client.close();
      await program.kill();
      removeScratch(cwd);
    },
  };
  await preparation
    ?.run(backend.environmentFor(port))
    .catch((error: unknown) => backend.close().then(() => Promise.reject(error)));
  const { text: memory } = await own.send(['INFO', 'memory']);
  vocabulary.hasUnseenScripts = !/number_of_cached_scripts:0\b/.test(String(memory));
  return backend;
}

function commandsIn({ items: table = [] }: Value): Map<string, CommandInfo> {
  const rows = table.map(({ items = [] }) => items.slice(0, 6).map(plainValue));
  return new Map(
    (rows as [string, number, string[], number, number, number][]).map(([name, , flags, first, last, step]) => [
      name.toUpperCase(),
      { flags, first, last, step },
    ]),
  );
}

function plainValue({ type, text, items }: Value): unknown {
  return items?.map(plainValue) ?? (text === undefined ? null : type === ':' ? Number(String(text)) : String(text));
}
