// What the statements of one request are, given those before them on the same connection.
import { shorten } from '../../../basics/text.ts';
import { LONGEST_TEXT, type Meaning } from '../relay/conversation.ts';
import type { Catalog } from './catalog.ts';
import { overlapOf } from './overlap.ts';
import { describeSql, OF_THE_CLOCK, statementsIn, type Statement } from './statement.ts';

export interface Execution {
  sql: string;
  /** As literals. */
  values: string[];
}

/** Stands for statements that were not seen, which may have done anything. */
const UNSEEN = statementsIn('call');
const IMPLIED_COMMIT: Execution = { sql: 'commit', values: [] };

export class Interpreter {
  readonly #catalog: Catalog;
  /** The statements of the open transaction, each once. */
  readonly #transaction = new Map<string, Statement>();
  /** Without `BEGIN`, a transaction lasts up to the next Sync. */
  #hasBegun = false;
  #hasPreparedClockReader = false;
  /** Until then, what it is sent only sets the connection up. */
  #hasWorked = false;

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  get hasBegun(): boolean {
    return this.#hasBegun;
  }

  /** The server's word counts, since an error may have kept a `BEGIN` or a `COMMIT` from running. */
  onReady(isInTransaction: boolean): void {
    if (!isInTransaction) this.#transaction.clear();
    else if (!this.#hasBegun) for (const statement of UNSEEN) this.#transaction.set('', statement);
    this.#hasBegun = isInTransaction;
  }

  /** `syncs` is false for a request that ends in a Flush. */
  meaningOf(given: Execution[], syncs: boolean): Meaning | undefined {
    const isInTransaction = this.#transaction.size > 0;
    const all: Statement[] = [];
    const follow = ({ sql, values }: Execution): { statement: Statement; effects: Statement[] }[] => {
      const statements = statementsIn(sql);
      for (const statement of statements) all.push(statement);
      this.#catalog.notice(sql.includes('set_config') ? sql + values.join() : sql, statements);
      this.#hasPreparedClockReader ||= statements.some(({ verb }) => verb === 'prepare') && OF_THE_CLOCK.test(sql);
      return statements.flatMap((statement) => this.#follow(statement, sql));
    };
    const executions = [...given];
    const own = executions.flatMap(follow);
    const overlap = overlapOf(all, given.map(({ sql }) => sql).join(), this.#hasBegun || !syncs, this.#catalog);
    if (syncs && !this.#hasBegun) {
      // What earlier requests wrote is published only now.
      if (isInTransaction && [...this.#transaction.values()].some((each) => !this.#catalog.isRead(each))) {
        executions.push(IMPLIED_COMMIT);
        own.push(...follow(IMPLIED_COMMIT));
      }
      this.#transaction.clear();
    }
    const [first] = own;
    if (!first) return undefined;
    const described = executions.slice(0, 100).map(({ sql, values }) => describeSql(sql, values));
    const joined = (part: 'text' | 'shape'): string =>
      shorten(described.map((each) => each[part]).join('; '), LONGEST_TEXT);
    const { verb, table } = first.statement;
    return {
      name: [verb.toUpperCase(), table].filter(Boolean).join('-'),
      text: joined('text'),
      shape: joined('shape'),
      isRead: own.every(({ statement }) => statement.isFree || this.#catalog.isRead(statement)),
      footprint: () => this.#catalog.footprintOf(own.flatMap(({ effects }) => effects)),
      shows: (field) => own.some(({ statement }) => this.#catalog.mayShow(statement, field)),
      overlap,
      readsClock:
        executions.some(({ sql }) => OF_THE_CLOCK.test(sql)) ||
        (this.#hasPreparedClockReader && own.some(({ statement }) => statement.verb === 'execute')),
      isInTransaction,
      cannotFail: verb === 'rollback' || verb === 'abort',
    };
  }

  /** An ending publishes, or unlocks, all that its transaction did. That of an empty one is no moment. */
  #follow(statement: Statement, sql: string): { statement: Statement; effects: Statement[] }[] {
    if (statement.isEnding) {
      const effects = [...this.#transaction.values()];
      this.#transaction.clear();
      this.#hasBegun = statement.words.at(-1) === 'chain' && !statement.words.includes('no');
      // Others see a change of the schema only now.
      this.#catalog.notice('', effects);
      return effects.length > 0 ? [{ statement, effects }] : [];
    }
    this.#hasBegun ||= statement.isBeginning;
    if (statement.isFree) return this.#isOfRequest(statement, sql) ? [{ statement, effects: [] }] : [];
    this.#hasWorked = true;
    this.#transaction.set(statement.words.join(), statement);
    return [{ statement, effects: [statement] }];
  }

  /**
   * On a shared connection, another request may come between a request's setting and its statement. So such a setting is
   * a step, and so is the `BEGIN` before it. One that a pool sends only to its new connections is not.
   */
  #isOfRequest({ isSetting, isBeginning }: Statement, sql: string): boolean {
    const { requestsSettings } = this.#catalog;
    if (!isSetting) return isBeginning && requestsSettings.has('begin');
    const { shape } = describeSql(sql, []);
    if (this.#hasWorked || this.#hasBegun) requestsSettings.add(shape);
    if (this.#hasBegun) requestsSettings.add('begin');
    return requestsSettings.has(shape);
  }
}
