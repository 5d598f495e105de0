import { Counter, Gauge, Registry } from 'prom-client';
import type { GatewayOptions } from './options.ts';

export class Telemetry {
  readonly registry = new Registry();
  readonly admit = this.#counter('admit', 'Turns admitted to the registry');
  readonly serve = this.#counter('serve', 'Turns served from the registry');
  readonly reDetach = this.#counter('re_detach', 'Resumed turns that were cut and stored again');
  readonly billedDetached = this.#counter('billed_detached', 'Bills for turns served from the registry');
  readonly claim = this.#counter('claim', 'Attempts to claim an entry', 'result');
  readonly refuse = this.#counter('refuse', 'Snapshots that were not stored', 'reason');
  readonly evict = this.#counter('evict', 'Entries dropped without being served', 'cause');
  readonly bills = this.#counter('bills', 'Turns billed');
  readonly tokensBilled = this.#counter('tokens_billed', 'Tokens billed', 'account');
  readonly clientAborts = this.#counter('client_aborts', 'Clients that left before their answer had ended');
  readonly entries = this.#gauge('entries', 'Entries in the registry');
  readonly bytes = this.#gauge('bytes', 'Bytes of the entries in the registry');
  readonly leases = this.#gauge('leases', 'Leases held on upstream instances');
  readonly draining = this.#gauge('draining', '1 during a drain');
  readonly #out: GatewayOptions['log'];

  constructor(out: GatewayOptions['log']) {
    this.#out = out;
  }

  log(level: 'info' | 'warn' | 'error', msg: string, fields: Record<string, unknown> = {}): void {
    this.#out.write(`${JSON.stringify({ level, msg, ...fields })}\n`);
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `gateway_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  #gauge(name: string, help: string): Gauge {
    return new Gauge({ name: `gateway_${name}`, help, registers: [this.registry] });
  }
}
