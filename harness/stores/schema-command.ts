// Runs the user's command that fills a new store, under the same guard as their service.
import { InputError } from '../../basics/input/input-error.ts';
import type { Waiter } from '../../basics/time/waiter.ts';
import { ProcessHost } from '../process/process-host.ts';
import { allowNamedIn } from '../subject/machine-servers.ts';
import { textsOf, withoutInherited } from '../subject/named.ts';
import { explainRefusal } from '../subject/refusal-words.ts';
import { checkSchemaCommand } from './real-servers.ts';
import type { StoreKind } from './servers/backend.ts';
import { runProgram } from './servers/programs.ts';

const SCHEMA_MS = 300_000;

export interface StoreAddress {
  kind: StoreKind;
  environment: Record<string, string>;
}

export interface StorePlan {
  kind: StoreKind;
  /** Makes the tables, or the first keys. The command has the variables of every store too. */
  schema?: {
    cwd: string;
    launchFor(stores: readonly StoreAddress[]): { command: string[]; env: Record<string, string> };
  };
}

export async function runSchema({ kind, schema }: StorePlan, stores: StoreAddress[], waiter: Waiter): Promise<void> {
  if (!schema) return;
  const { command, env: own } = schema.launchFor(stores);
  const [word = ''] = command;
  if (/\.sql$/i.test(word))
    throw new InputError(`the schema is a command, not a file: write 'psql -v ON_ERROR_STOP=1 -f ${word}'`);
  const typed = schema.launchFor([]);
  checkSchemaCommand(kind, typed.command);
  allowNamedIn(textsOf([], withoutInherited(typed.env)));
  const guard = await (await import('../subject/guarded-program.ts')).startGuard();
  const ofStores = Object.fromEntries(stores.flatMap(({ environment }) => Object.entries(environment)));
  const env = guard.environmentWith({ ...ofStores, ...own });
  try {
    const program = new ProcessHost({ command, cwd: schema.cwd, env, outputs: ['pipe', 'pipe'] });
    await runProgram(`the schema's command for ${kind}`, program, waiter, SCHEMA_MS);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError([error.message, ...guard.refusals.all.map((target) => explainRefusal(target))].join('\n'));
  } finally {
    guard.close();
  }
}

/** Does the work, and tells whether anything connected to this Redis meanwhile. */
export async function usesRedis(url: string, work: () => Promise<void>): Promise<boolean> {
  const client = new (await import('./redis/client.ts')).RedisClient(Number(new URL(url).port));
  const connections = async (): Promise<string | undefined> =>
    /total_connections_received:(\d+)/.exec(String((await client.send(['INFO', 'stats'])).text))?.[1];
  try {
    const before = await connections();
    await work();
    return (await connections()) !== before;
  } finally {
    client.close();
  }
}
