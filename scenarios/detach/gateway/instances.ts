// The upstream instances, and the leases that keep each within its capacity.
import type { AgentClient } from './agent-client.ts';
import type { Telemetry } from './telemetry.ts';

export interface Lease {
  readonly instance: number;
  readonly agent: AgentClient;
  release(): void;
}

export class Instances {
  readonly #instances: { agent: AgentClient; leases: Set<Lease> }[];
  readonly #capacity: number;
  readonly #telemetry: Telemetry;

  constructor(agents: AgentClient[], capacity: number, telemetry: Telemetry) {
    this.#instances = agents.map((agent) => ({ agent, leases: new Set() }));
    this.#capacity = capacity;
    this.#telemetry = telemetry;
  }

  /** On the given instance, or else on the least busy. There is none if that one is full. */
  lease(instance = this.#leastBusy()): Lease | undefined {
    const { agent, leases } = this.#instances[instance] ?? {};
    if (!agent || !leases || leases.size >= this.#capacity) return undefined;
    const release = (): void => {
      if (leases.delete(lease)) this.#telemetry.leases.dec();
    };
    const lease = { instance, agent, release };
    leases.add(lease);
    this.#telemetry.leases.inc();
    return lease;
  }

  close(): void {
    for (const { agent } of this.#instances) agent.close();
  }

  #leastBusy(): number {
    const loads = this.#instances.map(({ leases }) => leases.size);
    return loads.indexOf(Math.min(...loads));
  }
}
