// The referee: dsh's own packages, unmodified, from wherever they are installed.
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { LogEvent } from 'soak-harness';

interface Persistence {
  create(header: object): Promise<void>;
  append(id: string, events: LogEvent[]): Promise<void>;
  readFrom(id: string, seq: number): Promise<{ meta: object; events: LogEvent[] }>;
  load(id: string): Promise<unknown>;
}

interface Packages {
  Context: new () => {
    plugin(plugin: unknown, config?: object): PromiseLike<unknown>;
    sessionPersistence: Persistence;
    fiber: { dispose(): Promise<void> };
  };
  Session: { fromRestore(id: string, events: LogEvent[], header: object): { deriveMessages(): unknown[] } };
  default: unknown;
}

export class Official {
  readonly #packages: [Packages, Packages, Packages];

  /** `folder` is any from which the packages resolve. If they are missing there, another version may be found above. */
  constructor(folder: string, wanted?: string) {
    const require = createRequire(pathToFileURL(join(resolve(folder), 'any.js')));
    const { version } = require('@deepseek-ai/dsh-session-persistence-jsonl/package.json') as { version: string };
    if (version !== (wanted ?? version)) throw new Error(`${wanted} is not installed in ${folder}; this is ${version}`);
    const load = (name: string): Packages => require(`@deepseek-ai/${name}`) as Packages;
    this.#packages = [load('cordis'), load('dsh-session'), load('dsh-session-persistence-jsonl')];
  }

  async use<T>(root: string, compression: 'zstd' | 'none', work: (persistence: Persistence) => Promise<T>): Promise<T> {
    const [{ Context }, sessions, jsonl] = this.#packages;
    const context = new Context();
    try {
      await context.plugin(sessions.default);
      await context.plugin(jsonl.default, { root, compression });
      return await work(context.sessionPersistence);
    } finally {
      await context.fiber.dispose();
    }
  }

  /** A log is accepted if it is contiguous from 0 and its history renders. It is then loaded, which may rewrite it. */
  read(file: string, root: string): Promise<LogEvent[]> {
    const id = basename(dirname(file)).replaceAll(/~([\dA-F]{4})/g, (_, code: string) =>
      String.fromCharCode(parseInt(code, 16)),
    );
    return this.use(root, file.endsWith('.zstd') ? 'zstd' : 'none', async (persistence) => {
      const { meta, events } = await persistence.readFrom(id, 0);
      if (events.some(({ seq }, index) => seq !== index)) throw new Error('the events are not contiguous from 0');
      this.#packages[1].Session.fromRestore(id, structuredClone(events), structuredClone(meta)).deriveMessages();
      await persistence.load(id);
      return events;
    });
  }
}
