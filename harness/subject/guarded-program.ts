// The network guard of one program that a command starts: its folder, its proxy, and its environment.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeScratch, removeScratch } from '../process/leftovers.ts';
import { guardedEnvironment } from './environment.ts';
import { GuardPolicy } from './guard-policy.ts';
import { bundleVariables, proxyVariables } from './proxy-variables.ts';
import { GuardProxy } from './proxy.ts';
import { Refusals } from './refusals.ts';

export interface Guard {
  scratch: string;
  /** The whole environment, with these variables. One of this process's that is to be removed is `undefined`. */
  environmentWith: (own: Record<string, string>, shell?: NodeJS.ProcessEnv) => NodeJS.ProcessEnv;
  refusals: Refusals;
  /** Removes the folder too. */
  close: () => void;
}

/** `hosts` gives the port that answers for each, and `ca` the authority to trust there. */
export async function startGuard(hosts: [host: string, port: number][] = [], ca?: string): Promise<Guard> {
  const scratch = makeScratch();
  const policy = new GuardPolicy(scratch);
  for (const [host, port] of hosts) policy.map(host, port);
  const caFile = join(scratch, 'ca.pem');
  if (ca) writeFileSync(caFile, ca);
  const proxy = await GuardProxy.start(policy);
  const refusals = new Refusals(policy.refusalsFile);
  const removed = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  return {
    scratch,
    environmentWith: (own, shell = process.env) => ({
      ...removed,
      ...guardedEnvironment(scratch, shell, { ...(ca && bundleVariables(caFile)), ...own }),
      ...proxyVariables(proxy.url),
    }),
    refusals,
    close() {
      proxy.close();
      refusals.close();
      removeScratch(scratch);
    },
  };
}
