// The scenario's side of the network guard: what it has mapped, what it expects to be refused, and what was.
import * as v from 'valibot';
import type { Ledger } from '../../assertions/ledger.ts';
import { pattern, validate } from '../../basics/input/validate.ts';
import { plural } from '../../basics/text.ts';
import { FileTail } from '../../logs/file-tail.ts';
import type { Timeline } from '../../logs/timeline.ts';
import type { GuardPolicy } from './guard-policy.ts';
import { MachineServers } from './machine-servers.ts';
import { distinct, explainUnexpected, IN_SCENARIO, isAllowed, UNROUTED } from './refusal-words.ts';
import { unroutedCount } from './socket-tables.ts';

const REMEMBERED = 100;
export const hostName = v.pipe(v.string(), v.regex(/^[\w.:-]+$/, 'expected a host such as api.example.com, not a URL'));
export const hostGlob = v.pipe(
  v.string(),
  v.regex(/^[\w.:*-]+$|^\//, 'expected a host such as *.example.com, not a URL'),
);

export class Network {
  readonly #policy: GuardPolicy;
  readonly #ledger: Ledger;
  readonly #timeline: Timeline;
  readonly #tail: FileTail;
  readonly #refused = new Map<string, number>();
  readonly #allowed: (string | RegExp)[] = [];
  #looksForUnrouted = MachineServers.around()?.survey.guard === 'namespace';

  constructor(policy: GuardPolicy, ledger: Ledger, timeline: Timeline) {
    this.#policy = policy;
    this.#ledger = ledger;
    this.#timeline = timeline;
    this.#tail = new FileTail(policy.refusalsFile, 'start', (target) => this.#add(target));
    policy.onRefusal = () => this.#tail.drain();
  }

  map(host: unknown, port: number): () => void {
    const name = validate(hostName, host, 'run.mapHost');
    this.#policy.map(name, port);
    return () => this.#policy.map(name, 0);
  }

  allowRefusal(host: unknown): void {
    this.#allowed.push(validate(v.union([hostGlob, pattern]), host, 'run.allowRefusal'));
  }

  judge(): void {
    this.#tail.drain();
    if (this.#looksForUnrouted && unroutedCount() > 0) {
      this.#looksForUnrouted = false;
      this.#add(UNROUTED);
    }
    const unexpected = [...this.#refused.keys()].filter((target) => !isAllowed(target, this.#allowed));
    for (const target of unexpected) this.#refused.delete(target);
    for (const message of distinct(unexpected).map((target) => explainUnexpected(target, IN_SCENARIO)))
      this.#ledger.enterUnlessKnown({ verdict: 'fail', source: 'network', message });
  }

  close(): void {
    this.#tail.close();
    for (const target of distinct(this.#refused.keys()).filter((each) => isAllowed(each, this.#allowed))) {
      const times = target === UNROUTED ? '' : `, ${plural(this.#refused.get(target) ?? 0, 'time')}`;
      this.#ledger.note(`the network guard refused ${target}${times}`);
    }
  }

  #add(target: string): void {
    this.#timeline.record({ kind: 'refusal', target });
    const times = this.#refused.get(target) ?? 0;
    if (times > 0 || this.#refused.size < REMEMBERED || !isAllowed(target, this.#allowed))
      this.#refused.set(target, times + 1);
  }
}
