// Lets a request run without the commit at its end, so that another can run meanwhile, as it may on a real server.
//
// In the extended protocol the commit comes with the Sync, or with a last Execute, which is simply kept back. A Query
// commits by itself, so it is put between a BEGIN and a COMMIT of ours, whose answers the client never sees.
import { encodeMessage, Fields, type Message } from './messages.ts';
import { withoutLastStatement } from './statement.ts';

const query = (sql: string): Buffer => encodeMessage('Q', `${sql}\0`);

export class LateCommit {
  /** What is sent at once, and what then commits it. */
  readonly halves: [work: Buffer, commit: Buffer];
  /** How many extended messages are in the second half. */
  readonly #keptBack: number | undefined;
  readonly #isClientsCommit: boolean;
  #phase: 'begin' | 'work' | 'commit' = 'work';
  #hasFailed = false;

  /** `endsInCommit` says that its last statement is a `COMMIT`, and `hasBegun` that it is in a transaction of the client's. */
  constructor(messages: Message[], { endsInCommit, hasBegun }: { endsInCommit: boolean; hasBegun: boolean }) {
    const bytesOf = (some: Message[]): Buffer => Buffer.concat(some.map(({ bytes }) => bytes));
    const last = messages.at(-1) as Message;
    this.#isClientsCommit = endsInCommit;
    if (last.type === 'Q') {
      const work = endsInCommit ? query(withoutLastStatement(new Fields(last).text())) : last.bytes;
      if (!hasBegun) this.#phase = 'begin';
      this.halves = [Buffer.concat([...(hasBegun ? [] : [query('begin')]), work]), query('commit')];
      return;
    }
    const executes = messages.flatMap(({ type }, at) => (type === 'E' ? at : []));
    const end = (executes.at(endsInCommit ? -2 : -1) ?? -1) + 1;
    this.#keptBack = messages.length - 1 - end;
    this.halves = [Buffer.concat([bytesOf(messages.slice(0, end)), encodeMessage('H')]), bytesOf(messages.slice(end))];
  }

  /** Call for each message of the server's. One that answers what the client did not send is `ours`. */
  hear({ type }: Message): { isOurs: boolean; hasRun: boolean } {
    const phase = this.#phase;
    this.#hasFailed ||= type === 'E';
    if (this.#keptBack !== undefined) return { isOurs: false, hasRun: false };
    if (phase === 'commit') return { isOurs: type === 'C' && !this.#isClientsCommit, hasRun: false };
    // After an error, the client's own COMMIT would not have run.
    if (type !== 'Z' || (this.#hasFailed && this.#isClientsCommit)) return { isOurs: phase === 'begin', hasRun: false };
    this.#phase = phase === 'begin' ? 'work' : 'commit';
    return { isOurs: true, hasRun: phase === 'work' };
  }

  /** In the extended protocol, with this many messages still to be completed. */
  hasRunAt(left: number): boolean {
    return this.#keptBack !== undefined && (this.#hasFailed || left <= this.#keptBack);
  }
}
