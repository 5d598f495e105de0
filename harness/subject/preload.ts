// The first code in a scenario's process, through NODE_OPTIONS: the network guard, then the agent.
// The scenario's threads and Node children inherit it.
import { isMainThread } from 'node:worker_threads';
import { Agent } from '../agent/agent.ts';
import { joinScenario } from '../agent/link.ts';
import { GuardPolicy } from './guard-policy.ts';
import { installGuard } from './guard.ts';
import { bypassProxy } from './proxy-variables.ts';

const { SOAK_SCRATCH: scratch, SOAK_LINK: port, SOAK_CHILD: spawned, SOAK_WORKER: worker } = process.env;

export const guardPolicy = scratch === undefined ? undefined : new GuardPolicy(scratch);
if (guardPolicy) {
  installGuard(guardPolicy);
  bypassProxy();
}

// A worker's own children are no workers, and it joins no other scenario.
if (worker) for (const name of ['SOAK_WORKER', 'SOAK_CHILD', 'SOAK_LINK']) delete process.env[name];
export const sendToCommand = worker ? process.send?.bind(process) : undefined;
// A subject should find an ordinary process, with no parent to report to.
if (worker) process.send = undefined;
const [child, jumpedMs] = spawned?.split('+').map(Number) ?? [];
export const agent = isMainThread && (worker ?? port) ? new Agent(worker ? 0 : jumpedMs) : undefined;
if (agent && !worker) joinScenario(agent, Number(port), child);
