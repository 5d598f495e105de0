// The scenario's side of the network guard: what it has mapped, what it expects to be refused, and what was.
import * as v from 'valibot';
import type { Ledger } from '../../assertions/ledger.ts';
import { contains, pattern, validate } from '../../basics/input/validate.ts';
import { plural } from '../../basics/text.ts';
import { FileTail } from '../../logs/file-tail.ts';
import type { Timeline } from '../../logs/timeline.ts';
import { isLoopback, normalHost, type GuardPolicy } from './guard-policy.ts';
import { MachineServers } from './machine-servers.ts';
import { explainRefusal, hostIn, UNROUTED } from './refusals.ts';
import { unroutedCount } from './socket-tables.ts';

const REMEMBERED = 100;
export const hostName = v.pipe(v.string(), v.regex(/^[\w.:-]+$/, 'expected a host such as api.example.com, not a URL'));

export class Network {
  readonly #policy: GuardPolicy;
  readonly #ledger: Ledger;
  readonly #tail: FileTail;
  readonly #refused = new Map<string, number>();
  readonly #allowed: (string | RegExp)[] = [];

  constructor(policy: GuardPolicy, ledger: Ledger, timeline: Timeline) {
    this.#policy = policy;
    this.#ledger = ledger;
    this.#tail = new FileTail(policy.refusalsFile, 'start', (target) => {
      timeline.record({ kind: 'refusal', target });
      const times = this.#refused.get(target) ?? 0;
      if (times > 0 || this.#refused.size < REMEMBERED || !this.#isAllowed(target))
        this.#refused.set(target, times + 1);
    });
    policy.onRefusal = () => this.#tail.drain();
  }

  map(host: unknown, port: number): () => void {
    const name = validate(hostName, host, 'run.mapHost');
    this.#policy.map(name, port);
    return () => this.#policy.map(name, 0);
  }

  allowRefusal(host: unknown): void {
    this.#allowed.push(validate(v.union([hostName, pattern]), host, 'run.allowRefusal'));
  }

  judge(): void {
    this.#tail.drain();
    for (const target of this.#refused.keys()) {
      if (this.#isAllowed(target)) continue;
      this.#refused.delete(target);
      const host = hostIn(target);
      const advice = isLoopback(host)
        ? `${explainRefusal(target)}, or expect it with run.allowRefusal('${target}')`
        : `the network guard refused ${target}; ` +
          `answer it with run.mapHost('${host}', upstream), or expect it with run.allowRefusal('${host}')`;
      this.#ledger.enterUnlessKnown({
        verdict: 'fail',
        source: 'network',
        message: advice,
      });
    }
  }

  close(): void {
    this.#tail.close();
    // A program that only asks for its machine's address is counted too, so this is no failure.
    if (MachineServers.around()?.survey.guard === 'namespace' && unroutedCount() > 0)
      this.#ledger.note(explainRefusal(UNROUTED));
    for (const [target, times] of this.#refused) {
      if (this.#isAllowed(target)) this.#ledger.note(`the network guard refused ${target}, ${plural(times, 'time')}`);
    }
  }

  #isAllowed(target: string): boolean {
    const forms = [target, hostIn(target)];
    return this.#allowed.some((allowed) =>
      typeof allowed === 'string' ? forms.includes(normalHost(allowed)) : forms.some((form) => contains(form, allowed)),
    );
  }
}
