// Loads the subject after its environment and its preloads.
import * as v from 'valibot';
import { findingOf, FindingError } from '../../assertions/verdict.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { callback, fields, isRecord, validate } from '../../basics/input/validate.ts';
import { allowNamedIn } from './machine-servers.ts';
import { textsOf, withoutInherited } from './named.ts';

type Load = (specifier: string | URL) => Promise<unknown>;

const importable = v.union([callback<() => Promise<unknown>>(), v.string(), v.instance(URL)]);
const optionsSchema = fields({
  env: v.optional(v.record(v.string(), v.optional(v.union([v.string(), v.number()]))), {}),
  preload: v.optional(v.array(importable), []),
});

export class Importer {
  readonly #loadFile: Load;
  readonly #hasFreshProcesses: boolean;
  readonly #earlier = new Map<string, { env: string; anExport: unknown }>();

  constructor(loadFile: Load, hasFreshProcesses: boolean) {
    this.#hasFreshProcesses = hasFreshProcesses;
    this.#loadFile = loadFile;
  }

  async import(given: unknown, options: unknown = {}): Promise<unknown> {
    const subject = validate(importable, given, 'run.import');
    const { env, preload } = validate(optionsSchema, options, 'run.import');
    allowNamedIn(textsOf([], withoutInherited(env)));
    for (const [name, value] of Object.entries(env)) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = String(value);
    }
    for (const module of preload) await this.#load(module);
    const module = await this.#load(subject);
    if (Object.keys(env).length > 0) this.#refuseStale(String(subject), JSON.stringify(env), module);
    return module;
  }

  async #load(module: v.InferOutput<typeof importable>): Promise<unknown> {
    try {
      return await (typeof module === 'function' ? module() : this.#loadFile(module));
    } catch (error) {
      const finding = findingOf(error, 'error');
      throw new FindingError({
        ...finding,
        verdict: 'error',
        message: `the subject does not load: ${finding.message}`,
      });
    }
  }

  /** The loader wraps a module anew each time, so it is known by one of its exports. */
  #refuseStale(name: string, env: string, module: unknown): void {
    const anExport = isRecord(module) ? Object.values(module).find((value) => value instanceof Object) : module;
    const earlier = this.#earlier.get(name);
    if (earlier && earlier.env !== env && earlier.anExport === anExport) {
      const advice = this.#hasFreshProcesses ? 'import it only once in a cycle, case or order' : "set fresh: 'process'";
      throw new InputError(`the subject is loaded already, and will not read the new environment; ${advice}`);
    }
    this.#earlier.set(name, { env, anExport });
  }
}
