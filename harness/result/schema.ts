// What result.json holds. The types and the reader both come from here, and only the reader loads this file.
import * as v from 'valibot';
import type { ControlRecord, CorroborationRecord, RaceRecord, Resources } from '../../assertions/ledger.ts';
import type { Finding } from '../../assertions/verdict.ts';
import { wholeNumber, type Schema } from '../../basics/input/validate.ts';
import type { Actor, Happening } from '../../logs/events.ts';
import { MOST_SHARDS } from './shard.ts';

const FORMAT = 1;

/** It keeps the fields that a later release adds. Its type does not admit them, so a misspelt one will not compile. */
const open = v.looseObject as unknown as typeof v.object;
/** One of these words, or one that a later release adds. */
const word = <Word extends string>(): Schema<Word> => v.string() as v.GenericSchema as Schema<Word>;
/** A record whose type belongs to a lower layer. The fields that reporters depend on are checked. */
const recordOf = <Type>(entries: { [Key in keyof Type]?: v.GenericSchema }): Schema<Type> =>
  open(entries as v.ObjectEntries) as Schema<Type>;
const listOf = <Item>(item: Schema<Item>): Schema<Item[]> => v.optional(v.array(item), () => []);

const maybe = v.optional;
const [text, number, flag] = [v.string(), v.number(), v.boolean()];
const verdict = v.picklist(['pass', 'known', 'fail', 'vacuous', 'error']);

const finding = recordOf<Finding>({
  verdict,
  message: text,
  expected: maybe(text),
  actual: maybe(text),
  at: maybe(v.array(open({ file: text, line: number, text: maybe(text) }))),
  order: maybe(
    open({
      summary: text,
      steps: v.array(
        open({ text, cell: maybe(open({ action: text, text, result: maybe(text), reply: maybe(text) })) }),
      ),
    }),
  ),
});
const series = open({
  subject: text,
  name: text,
  unit: v.picklist(['bytes', 'count']),
  values: v.array(v.nullable(number)),
});
const event = open({
  atMs: number,
  actor: word<Actor>(),
  /** Absent from the files of the first release. */
  kind: maybe(word<Happening['kind']>()),
  text,
  call: maybe(number),
  times: maybe(number),
});

const evidence = {
  /** How many checks held, how many cycles ended, and how many cases, if it explored any. */
  checks: maybe(number, 0),
  cycles: maybe(number, 0),
  cases: maybe(number),
  findings: listOf(finding),
  /** Worth a look, but no reason to fail. */
  notes: listOf(text),
  controls: listOf(recordOf<ControlRecord>({ control: text, times: number })),
  corroborations: listOf(recordOf<CorroborationRecord>({ series: text, pattern: text, counter: number, log: number })),
  races: maybe(v.array(recordOf<RaceRecord>({ name: text, orders: number, durationMs: number }))),
  resources: maybe(recordOf<Resources>({ cycles: v.array(number), atMs: v.array(number), series: v.array(series) })),
  /** What led up to the first finding. */
  timeline: maybe(v.array(event)),
};
const everyEntry = { id: text, title: maybe(text), verdict, durationMs: number, replay: maybe(text, ''), ...evidence };

/** Why it is expected to fail. */
const known = maybe(text);
/** Its place in a table: a sweep's fault and position, or a corpus's artifact and reader. */
const grid = maybe(open({ row: text, column: text }));
/** The subject's last lines of output. */
const log = maybe(v.array(text));

const scenario = { file: maybe(text), clock: maybe(word<'real' | 'virtual'>()), known };
const sweepCase = {
  grid,
  known,
  /** The named upstream at which it happens. */
  upstream: maybe(text),
  /** The invariants that it broke. */
  broke: maybe(v.array(text)),
  /** Whether each policy that it put to the test held, required or not. */
  policies: maybe(v.record(text, flag)),
  /** Cases with one cause share this. */
  cause: maybe(text),
  /** The repeated case that shows it, where it alone does not. */
  replayCase: maybe(text),
  /** Whether it happened again on a fresh subject, if that was tried. */
  confirmed: maybe(flag),
  log,
};
const mutant = {
  /** Its file and line. */
  place: maybe(text),
  outcome: maybe(word<'caught' | 'survived' | 'invalid' | 'timeout'>()),
  /** Why it is expected to survive. */
  reason: maybe(text),
  /** For each top-level test or scenario, how many checks failed, and the first of them. */
  caughtBy: maybe(v.array(open({ test: text, count: number, checks: v.array(text) }))),
  diff: maybe(text),
  log,
};
const corpusCell = {
  grid,
  known,
  outcome: maybe(word<'whole' | 'accepted' | 'rejected' | 'lost' | 'crashed' | 'hung' | 'no control'>()),
  /** The count of each outcome, where the damage was tried at many places. */
  outcomes: maybe(v.record(text, number)),
  /** What the reader said. */
  error: maybe(text),
  changedFile: maybe(flag),
  /** Of the artifact's bytes. */
  sha256: maybe(text),
};
// An entry does not name its kind, and a reporter prints any field that it knows, so each is checked wherever it stands.
const anyKind = { ...scenario, ...sweepCase, ...mutant, ...corpusCell };

const header = {
  format: v.literal(FORMAT, ({ received }) => `this release of soak reads format ${FORMAT}, not ${received}`),
  command: text,
  /** The command as typed, less the flags that say where results go. */
  line: maybe(text),
  /** The spec or catalog that it ran. */
  input: maybe(text),
  verdict: maybe(verdict, 'error'),
  /** False until the run has reached its end by itself. */
  complete: flag,
  seed: maybe(number),
  /** Set if only this case ran. */
  case: maybe(text),
  startedAt: text,
  durationMs: number,
  node: maybe(text),
  host: maybe(text),
  commit: maybe(text),
  /** Whether tracked files differed from the commit. */
  dirty: maybe(flag),
  /** A digest of what was to run, which is the same in every shard. */
  plan: maybe(text),
  shard: maybe(open({ index: wholeNumber(1), count: wholeNumber(1, MOST_SHARDS) })),
  /** Those that it was merged from, in order. */
  shards: maybe(v.array(open({ host: maybe(text), node: maybe(text), seed: maybe(number), durationMs: number }))),
  /** Absent where none of the user's programs was started. */
  guard: maybe(
    open({
      kind: word<'namespace' | 'proxy'>(),
      /** The names of the shell's variables that those programs did not get. */
      withheld: listOf(text),
      /** What the subjects of a sweep or a race tried to reach. */
      refused: listOf(text),
      /** Why the run cannot pass: a refusal that the user had not allowed. */
      unexpected: maybe(text),
      /** The connection for which the run was stopped. */
      stopped: maybe(text),
    }),
  ),
  /** Why nothing could be run. */
  error: maybe(text),
  /** Of a sweep: the policies that it looks for. */
  policies: maybe(v.array(open({ name: text, isRequired: flag, onlyAt: maybe(v.array(text)) }))),
  /** Of a sweep: the kinds of case that it left out, and how to get them. */
  untried: maybe(v.array(text)),
  /** Of a mutation table. `scenarios` are those that ran in full against every mutant. */
  baseline: maybe(open({ passed: number, durationMs: number, scenarios: maybe(v.array(text)) })),
};
const gate = open({
  name: text,
  status: word<'MET' | 'PARTIAL' | 'NOT MET'>(),
  evidence: v.array(open({ isMet: flag, text })),
});

const record = open({
  ...header,
  /** Where different runs were merged: each one's header, and how many of the results are its. */
  runs: maybe(v.pipe(v.array(open({ ...header, count: wholeNumber(0) })), v.nonEmpty('is empty'))),
  gates: maybe(v.array(gate)),
  results: v.array(open({ ...everyEntry, ...anyKind }) as Schema<Result>),
});
// A result that belongs to no run would be left out of the verdict.
export const recordSchema = v.pipe(
  record,
  v.check(
    ({ runs, results }) => !runs || runs.reduce((sum, { count }) => sum + count, 0) === results.length,
    'it is not a whole result file: the counts of its runs do not add up to its results',
  ),
);

type Fields<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Entries, undefined>>;
/** The fields of the other kinds may be read, as `undefined`, but not written. */
type Entry<Own extends v.ObjectEntries> = Fields<typeof everyEntry & Own> &
  Partial<Record<Exclude<keyof typeof anyKind, keyof Own>, never>>;

export type ScenarioResult = Entry<typeof scenario>;
export type SweepResult = Entry<typeof sweepCase>;
export type MutantResult = Entry<typeof mutant>;
export type CorpusResult = Entry<typeof corpusCell>;
export type Result = ScenarioResult | SweepResult | MutantResult | CorpusResult;
export type MutantOutcome = NonNullable<MutantResult['outcome']>;
/** `knownFindings` are known failures after which it went on. A result has them among its findings. */
export type Evidence = Fields<typeof evidence> & { knownFindings?: Finding[] };
export type StoredEvent = v.InferOutput<typeof event>;
export type ReleaseGate = v.InferOutput<typeof gate>;
export type RunRecord = v.InferOutput<typeof record>;
