// The calls that a scenario makes to one served subject.
import { vacuous } from '../../assertions/verdict.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { contains } from '../../basics/input/validate.ts';
import { preview } from '../../basics/text.ts';
import { toBytes } from '../../upstreams/codecs/plain.ts';
import type { Call, Reply } from '../client/call.ts';
import { CuttableCall } from '../client/cuttable-call.ts';
import { dial, loadTransport } from '../client/dial.ts';
import { describeCut, planCall, wayToCut, type CallPlan, type ClientProtocol } from '../client/plan.ts';
import type { Transport } from '../client/transport.ts';
import type { Services } from './services.ts';

/** Long enough for the kernel's buffers to take whatever they still can. */
const BLOCKED_LOOKS = 10;
const MOST_LINGERING = 50;

interface Address {
  port: number;
  protocol: ClientProtocol;
  isRemote: boolean;
}

export interface OpenCall {
  number: number;
  client: CuttableCall;
}

export class Calls {
  readonly #services: Services;
  readonly #address: Address;
  readonly #transport: Transport;
  #isDisposed = false;
  /** Calls that are over, but whose connections may still be open. */
  readonly #lingering: OpenCall[] = [];
  readonly #open = new Set<OpenCall>();
  /** Each call has a connection of its own, so its port identifies it and the request needs no marker. */
  readonly #byPort = new Map<number | undefined, OpenCall>();

  private constructor(services: Services, address: Address, transport: Transport) {
    this.#services = services;
    this.#address = address;
    this.#transport = transport;
  }

  static async to(address: Address, services: Services): Promise<Calls> {
    return new Calls(services, address, await loadTransport(address.protocol));
  }

  from(remotePort: number | undefined): OpenCall | undefined {
    return this.#byPort.get(remotePort);
  }

  whatIsBusy(): string | undefined {
    const call = [...this.#open].find(({ client }) => !client.plan.background);
    return call && `${describe(call)} is still open (${call.client.progress})`;
  }

  /** Enters the cuts that background calls never reached. */
  judge(): void {
    for (const { client } of this.#open) if (client.unreached) this.#services.ledger.enterError(client.unreached);
  }

  dispose(): void {
    this.#isDisposed = true;
    for (const { client } of [...this.#open, ...this.#lingering]) client.dispose();
  }

  call(request: unknown, options: unknown): Promise<Reply> {
    return this.#services.ledger.watch(async () => {
      const call = this.#begin(request, options);
      if (call.client.plan.stopReadingAfter !== undefined) {
        throw new InputError(
          'a client that stops reading never gets its reply; use start(), then resumeReading() or cut()',
        );
      }
      return this.#reply(call);
    });
  }

  start(request: unknown, options: unknown): Call {
    const { ledger, waiter, timeline } = this.#services;
    const call = ledger.attempt(() => this.#begin(request, options));
    const { client } = call;
    const { conversation } = client.plan.request;
    const until = (what: string, ready: () => unknown): Promise<void> =>
      waiter.until(() => `${describe(call)} ${what} (${client.progress})`, ready, {
        deadlineMs: client.plan.deadlineMs,
      });
    return {
      get isOpen() {
        return client.ended === undefined;
      },
      reply: () => ledger.watch(() => this.#reply(call)),
      received: (text) =>
        ledger.track(() =>
          until(`to receive ${typeof text === 'string' ? preview(text) : text}`, () =>
            contains(client.body.toString(), text),
          ),
        ),
      cut: (by) =>
        ledger.track(async () => {
          const way = by === undefined ? client.plan.by : wayToCut(conversation ? 'ws' : this.#address.protocol, by);
          if (!client.hasArrived) await until('to reach the handler', () => client.hasArrived || client.ended);
          client.cutNow(way);
          return this.#reply(call);
        }),
      blocked: () =>
        ledger.track(() => {
          if (this.#isRemote(client.plan))
            throw new InputError(
              `blocked() cannot see the writes of ${conversation ? 'a WebSocket' : 'another process'}`,
            );
          let looks = 0;
          let drains = 0;
          return until('to block its handler', () => {
            const isFull = client.isStopped && client.writes.at(-1)?.accepted === false;
            looks = isFull && drains === client.drains ? looks + 1 : 0;
            drains = client.drains;
            return looks >= BLOCKED_LOOKS && (client.response?.writableLength ?? 0) > 0;
          });
        }),
      resumeReading: () => client.resumeReading(),
      send: (message) =>
        ledger.attempt(() => {
          if (!conversation) throw new InputError('send() is for a call with webSocket: true');
          if (client.ended) throw vacuous(`the message came too late: the call was already ${client.ended}`);
          const bytes = toBytes(message);
          timeline.secrets.learnText(bytes.toString('utf8', 0, 65_536));
          timeline.record({ kind: 'message', preview: preview(bytes) }, call.number);
          client.sendMessage(message instanceof Uint8Array ? bytes : bytes.toString());
        }),
    };
  }

  /** A WebSocket's writes go past Node's response object, so only the client sees them. */
  #isRemote({ request }: CallPlan): boolean {
    return this.#address.isRemote || request.conversation !== undefined;
  }

  #begin(request: unknown, options: unknown): OpenCall {
    const { ledger, timeline, clock, windows, waiter } = this.#services;
    const plan = planCall(this.#address.protocol, request, options);
    const number = this.#services.nextCallNumber();
    const client = new CuttableCall(plan, {
      isRemote: this.#isRemote(plan),
      tell: (what) => timeline.record(what, number),
      note: (text) => ledger.note(text),
      onError: (error) => ledger.enterError(error),
      pauseClock: () => clock.pause(),
    });
    const call = { number, client };
    ledger.exercised = true;
    this.#open.add(call);
    const { method, path } = plan.request;
    const maySend = windows.corroborations.beforeCall();
    timeline.secrets.learnRequest(plan.request);
    if (Buffer.isBuffer(plan.request.body)) timeline.secrets.learnText(plan.request.body.toString('utf8', 0, 65_536));
    timeline.record({ kind: 'request', method, path, cut: plan.cut && describeCut(plan.cut) }, number);

    void ledger.watch(async () => {
      await maySend;
      let localPort: number | undefined;
      const transport = plan.request.conversation ? await loadTransport('ws') : this.#transport;
      const dialling = dial(client, transport, this.#address, (port) => this.#byPort.set((localPort = port), call));
      await waiter.within(`${describe(call)} to connect`, dialling);
      await client.over;
      if (this.#byPort.get(localPort) === call) this.#byPort.delete(localPort);
      this.#open.delete(call);
      if (this.#isRemote(plan) && this.#lingering.push(call) > MOST_LINGERING)
        this.#lingering.shift()?.client.dispose();
      if (client.unreached && !this.#isDisposed) throw client.unreached;
    });
    return call;
  }

  async #reply(call: OpenCall): Promise<Reply> {
    const { client } = call;
    await this.#services.waiter.within(() => `${describe(call)} to end (${client.progress})`, client.over, {
      deadlineMs: client.plan.deadlineMs,
      progress: () => client.receivedBytes,
    });
    if (client.unreached) throw client.unreached;
    return client.toReply();
  }
}

function describe({ number, client: { plan } }: OpenCall): string {
  return `call ${number}, ${plan.request.method} ${plan.request.path},`;
}
