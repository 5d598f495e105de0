// One chat request from start to end: it resumes a detached turn or starts its own, and bills what it serves.
import type { ServerResponse } from 'node:http';
import type { Accounts } from './accounts.ts';
import { Answer } from './answer.ts';
import type { ChatRequest } from './chat-request.ts';
import type { Instances, Lease } from './instances.ts';
import type { GatewayOptions } from './options.ts';
import { keyOf, type Entry, type Registry } from './registry.ts';
import type { Telemetry } from './telemetry.ts';
import { UpstreamError } from './transport.ts';
import { isIdle, readUsage, relay, startTurn, type Turn } from './turn.ts';

export interface Parts {
  options: GatewayOptions;
  accounts: Accounts;
  instances: Instances;
  registry: Registry;
  telemetry: Telemetry;
}

type Interruption = 'client_lost' | 'shutdown' | 'deadline';

export class Chat {
  readonly #parts: Parts;
  readonly #request: ChatRequest;
  readonly #key: string;
  readonly #answer: Answer;
  readonly #abort = new AbortController();
  readonly #ownDeadlineAt: number;
  #deadline: NodeJS.Timeout | undefined;

  constructor(parts: Parts, request: ChatRequest, response: ServerResponse) {
    this.#parts = parts;
    this.#request = request;
    this.#key = keyOf(request.caller, request.body);
    this.#answer = new Answer(response, this.#abort.signal);
    this.#ownDeadlineAt = Date.now() + parts.options.deadlineMs;
    response.once('close', () => {
      if (this.#answer.hasEnded || this.#interruption) return;
      parts.telemetry.clientAborts.inc();
      parts.telemetry.log('info', 'client aborted');
      this.interrupt('client_lost');
    });
  }

  get #interruption(): Interruption | undefined {
    return this.#abort.signal.reason as Interruption | undefined;
  }

  interrupt(reason: Interruption): void {
    this.#abort.abort(reason);
  }

  async run(): Promise<void> {
    try {
      if (!(await this.#resume())) await this.#startFresh();
    } catch (error) {
      this.#fail(error);
    } finally {
      clearTimeout(this.#deadline);
    }
  }

  /** Resolves to false if this request has to run a turn of its own. */
  async #resume(): Promise<boolean> {
    const { registry, instances, telemetry, options } = this.#parts;
    if (!options.detach) return false;
    const entry = registry.find(this.#key);
    if (!entry) {
      telemetry.claim.inc({ result: 'miss' });
      return false;
    }
    // The lease comes first, so that no claim is made that could not be served.
    const lease = instances.lease(entry.snapshot.instance);
    if (!lease) return false;
    const turn = registry.claim(entry);
    if (!turn) {
      lease.release();
      return false;
    }
    try {
      return await this.#serveClaimed(lease, entry, turn);
    } finally {
      lease.release();
    }
  }

  async #serveClaimed(lease: Lease, entry: Entry, turn: Turn): Promise<boolean> {
    const { registry, telemetry } = this.#parts;
    this.#expireAt(turn.deadlineAt);
    try {
      // Asked before the replay, while a fresh turn can still take this one's place.
      await isIdle(lease, turn, this.#abort.signal);
      this.#answer.nameConversation(`${turn.instance}/${turn.conversation}`);
      for (const chunk of turn.chunks) await this.#answer.text(chunk);
      await this.#relay(lease, turn);
    } catch (error) {
      const isMiss = error instanceof UpstreamError && error.code === 'not_found';
      if (isMiss) registry.evict(entry, 'resume_miss');
      else if (this.#interruption === 'deadline') registry.evict(entry, 'deadline');
      else if (this.#interruption) this.#detach(turn, entry);
      else registry.unclaim(entry);
      if (isMiss && !this.#answer.hasContent) return false;
      throw error;
    }
    registry.serve(entry);
    await this.#bill(lease, turn, () => telemetry.billedDetached.inc());
    return true;
  }

  async #startFresh(): Promise<void> {
    const { accounts, instances, telemetry } = this.#parts;
    const lease = instances.lease(this.#request.followUp?.instance);
    if (!lease) return this.#answer.fail(503, 'no upstream instance has room');
    this.#expireAt(this.#ownDeadlineAt);
    try {
      const account = accounts.next();
      if (account === undefined) return this.#answer.fail(503, 'there is no account to run on');
      const turn = await this.#runTurn(lease, account).catch((error: unknown) => {
        const other = this.#mayFailOver(error) ? accounts.next(account) : undefined;
        if (other === undefined) throw error;
        telemetry.log('warn', 'failing over', { from: account, to: other, error: String(error) });
        return this.#runTurn(lease, other);
      });
      await this.#bill(lease, turn);
    } finally {
      lease.release();
    }
  }

  #mayFailOver(error: unknown): boolean {
    return error instanceof UpstreamError && !this.#interruption && !this.#answer.hasContent;
  }

  async #runTurn(lease: Lease, account: string): Promise<Turn> {
    const { text, followUp } = this.#request;
    const question = { text, account, conversation: followUp?.conversation, deadlineAt: this.#ownDeadlineAt };
    let turn: Turn | undefined;
    try {
      turn = await startTurn(lease, question, this.#abort.signal);
      this.#answer.nameConversation(`${turn.instance}/${turn.conversation}`);
      await this.#relay(lease, turn);
      return turn;
    } catch (error) {
      if (this.#interruption && this.#interruption !== 'deadline') this.#detach(turn);
      throw error;
    }
  }

  #relay(lease: Lease, turn: Turn): Promise<void> {
    return relay(lease, turn, this.#answer, this.#parts.options.pollMs, this.#abort.signal);
  }

  #detach(turn: Turn | undefined, claimed?: Entry): void {
    const { registry, options } = this.#parts;
    if (!options.detach) return;
    if (this.#interruption === 'shutdown') return registry.refuse('shutdown', claimed);
    if (!turn) return registry.refuse('no_content');
    // A replay would hand the client a tool call that it may have run already.
    if (turn.hasToolCall) return registry.refuse('tool_call', claimed);
    if (claimed) registry.reDetach(claimed, turn);
    else registry.admit(this.#key, this.#request.caller, turn);
  }

  async #bill(lease: Lease, turn: Turn, onBilled?: () => void): Promise<void> {
    const { telemetry } = this.#parts;
    const { account } = turn;
    const usage = await readUsage(lease, turn).catch((error: unknown) => {
      telemetry.log('error', 'a served turn could not be billed', { account, error: String(error) });
      throw error;
    });
    const tokens = usage.input + usage.output;
    telemetry.bills.inc();
    telemetry.tokensBilled.inc({ account }, tokens);
    telemetry.log('info', 'turn billed', { account, tokens });
    onBilled?.();
    if (this.#interruption !== 'client_lost') this.#answer.finish(usage);
  }

  #expireAt(deadlineAt: number): void {
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(() => this.interrupt('deadline'), deadlineAt - Date.now());
  }

  #fail(error: unknown): void {
    if (this.#interruption === 'client_lost') return;
    if (this.#interruption === 'shutdown') return this.#answer.fail(503, 'the gateway is shutting down');
    if (this.#interruption === 'deadline') return this.#answer.fail(504, 'the request has passed its deadline');
    this.#parts.telemetry.log('warn', 'turn failed', { error: String(error) });
    // The upstream's own words could hold its paths.
    this.#answer.fail(502, 'the upstream failed');
  }
}
