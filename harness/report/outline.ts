// What the documents say of a run, before any markup.
import type { Finding } from '../../assertions/verdict.ts';
import { formatAmount } from '../../basics/text.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import { guardFindings, isFinished, isGo, type Result, type RunRecord } from '../result/result.ts';
import { guardOf } from './guard-words.ts';
import { corpusCell, corpusTable } from './corpus-table.ts';
import { MUTATION_COLUMNS, mutationRow, mutationSummary } from './mutation-table.ts';
import { sideBySide } from './side-by-side.ts';
import { causeLine, causesOf, otherCasesOf, POLICY_ADVICE, policyRows, prefaceOf } from './sweep-outline.ts';
import { formatCounts, formatEvent, remarksOn, tallyOf } from './text.ts';

export interface Table {
  title: string;
  columns: string[];
  rows: string[][];
  /** Said under it. */
  remarks?: string[];
}

export function headlineOf(record: RunRecord): string {
  const states = [...record.results.map(stateOf), ...guardFindings(record).map(({ verdict }) => verdict)];
  return [...(record.complete ? [] : ['incomplete']), ...tallyOf(states)].join(', ') || 'nothing to run';
}

export function stateOf(result: Result): string {
  return isFinished(result) ? result.verdict : 'unfinished';
}

export function factsOf(run: RunRecord): [name: string, value: string][] {
  const parts = run.shards ?? [run];
  const distinct = (values: (string | number | undefined)[]): string =>
    [...new Set(values.filter((value) => value !== undefined))].join(', ');
  const facts = {
    Command: run.line ?? `soak ${run.command}`,
    Commit: `${run.commit ?? 'unknown'}${run.dirty ? ', with uncommitted changes' : ''}`,
    Host: distinct(parts.map(({ host }) => host)),
    Node: distinct(parts.map(({ node }) => node)),
    Clock: distinct(run.results.map(({ clock }) => clock)),
    Guard: guardOf(run),
    Seed: distinct(parts.map(({ seed }) => seed)),
    Shards: run.shard ? `only ${run.shard.index} of ${run.shard.count}` : String(run.shards?.length ?? ''),
    Started: `${run.startedAt}, for ${formatDuration(run.durationMs)}`,
    'Not tried': run.untried?.join(' ') ?? '',
    Error: run.error ?? '',
  };
  return Object.entries(facts).filter(([, value]) => value !== '');
}

export function decisionOf(record: RunRecord): string {
  if (isGo(record)) return 'GO';
  const open = record.gates?.filter(({ status }) => status !== 'MET').length ?? 0;
  return `NO-GO: ${open > 0 ? `${open} of ${record.gates?.length} gates not met` : `the gates are met, but the results are ${headlineOf(record)}`}`;
}

export function gateTable({ gates = [] }: RunRecord): Table {
  const rows = gates.map(({ name, status, evidence }) => [status, name, evidence.map(({ text }) => text).join('; ')]);
  return { title: 'Gates', columns: ['status', 'gate', 'evidence'], rows };
}

/** The tables of one run that have rows. The first has its results. */
export function tablesOf(run: RunRecord): Table[] {
  const { results } = run;
  const corroborations = results.flatMap(({ id, corroborations }) =>
    corroborations.map(({ series, pattern, counter, log }) =>
      [id, series, counter, pattern, log, counter === log ? 'yes' : 'NO'].map(String),
    ),
  );
  const growth = results.flatMap(({ id, resources }) =>
    (resources?.series ?? []).flatMap(({ subject, name, unit, values, perCycle, isLeak }) =>
      isLeak ? [[id, subject, name, formatAmount(values.at(-1) ?? 0, unit), formatAmount(perCycle ?? 0, unit)]] : [],
    ),
  );
  const controls = results
    .filter((result) => result.controls.length > 0)
    .map(({ id, controls }) => [id, controls.map(({ control, times }) => `${control} (${times}×)`).join('; ')]);
  const tables: Table[] = [
    mainTableOf(run),
    { title: 'Policies', columns: ['policy', 'seen', 'in'], rows: policyRows(run), remarks: [POLICY_ADVICE] },
    { title: 'Leaks', columns: ['id', 'subject', 'resource', 'at the end', 'growth a cycle'], rows: growth },
    { title: 'Controls', columns: ['id', 'what was seen to happen'], rows: controls },
    {
      title: 'Log corroboration',
      columns: ['id', 'counter', 'rose by', 'log', 'lines', 'agree'],
      rows: corroborations,
    },
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

function mainTableOf(run: RunRecord): Table {
  const { command, results } = run;
  if (command === 'mutate')
    return {
      title: 'Mutation table',
      columns: MUTATION_COLUMNS,
      rows: results.map(mutationRow),
      remarks: mutationSummary(run),
    };
  if (command !== 'corpus')
    return { title: 'Results', columns: ['verdict', 'id', 'title', 'evidence', 'time'], rows: results.map(resultRow) };
  const { columns, rows } = corpusTable(results);
  return { title: 'Corpus', columns, rows: rows.map(({ id, cells }) => [id, ...cells.map(corpusCell)]) };
}

function resultRow(result: Result): string[] {
  const evidence = [
    formatCounts(result),
    ...(result.broke?.length ? [`broke ${result.broke.join(', ')}`] : []),
    ...remarksOn(result),
  ];
  return [stateOf(result), result.id, result.title ?? '', evidence.join('; '), formatDuration(result.durationMs)];
}

export interface Detail {
  result: Result;
  /** The results that it stands for, with its own. */
  covers: Result[];
  /** Its line in the list of a sweep's causes. */
  cause?: string;
  lines(events?: number): string[];
}

/** The results with something to show. Of a sweep's cases with one cause, that is the simplest. */
export function detailsOf(run: RunRecord): Detail[] {
  if (run.command !== 'sweep')
    return run.results
      .filter((result) => isFinished(result) && (result.findings.length > 0 || result.diff))
      .map((result) => ({ result, covers: [result], lines: (events) => detailLines(result, events) }));
  return causesOf(run).map((cause) => ({
    result: cause.simplest,
    covers: cause.cases,
    cause: causeLine(cause),
    lines: (events) => joinBlocks([prefaceOf(cause), detailLines(cause.simplest, events), otherCasesOf(cause)]),
  }));
}

export function findingLines({ message, expected, actual, at = [], cycle, case: id, order }: Finding): string[] {
  const place = [cycle && `cycle ${cycle}`, id && !order && `case ${id}`].filter(Boolean).join(', ');
  const field = (label: string, value: string | undefined): string[] =>
    value?.split('\n').map((line, index) => `  ${(index === 0 ? label : '').padEnd(10)}${line}`) ?? [];
  const steps = order?.steps.some(({ cell }) => cell)
    ? sideBySide(order.steps)
    : order?.steps.map(
        ({ text, isDeparture }, index) => `${isDeparture ? '*' : ' '} ${String(index + 1).padStart(2)}. ${text}`,
      );
  return [
    ...(steps?.length ? [`${order?.summary}:`, ...steps, ''] : []),
    ...`${place && `In ${place}: `}${message}`.split('\n'),
    ...field('expected', expected),
    ...field('actual', actual),
    ...at.flatMap(({ file, line, text }, index) =>
      field(index === 0 ? 'at' : 'from', `${file}:${line}${text ? `\n  ${text}` : ''}`),
    ),
  ];
}

/** A result's findings, diff and output as plain lines, and the end of its timeline if `events` is given. */
export function detailLines({ findings, diff, log = [], timeline = [], replay }: Result, events = 0): string[] {
  const blocks = [
    ...findings.map(findingLines),
    diff?.replaceAll('\t', '  ').split('\n') ?? [],
    log.length > 0 ? ['The last output:', ...log.map((line) => `  ${line}`)] : [],
    events > 0 && timeline.length > 0 ? ['The end of the timeline:', ...timeline.slice(-events).map(formatEvent)] : [],
    replay ? [`Replay: ${replay}`] : [],
  ];
  return joinBlocks(blocks);
}

function joinBlocks(blocks: string[][]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? ['', ...block] : block));
}
