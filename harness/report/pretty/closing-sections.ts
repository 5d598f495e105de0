// What is printed of a whole record. Each section gives its lines.
import { visible } from '../../../basics/text.ts';
import { formatDuration } from '../../../basics/time/milliseconds.ts';
import { EXIT_CODES, guardFindings, hasRun, isGo, type Result, type RunRecord } from '../../result/result.ts';
import { corpusCell, corpusTable } from '../corpus-table.ts';
import { mutationSummary } from '../mutation-table.ts';
import { decisionOf, factsOf, findingLines } from '../outline.ts';
import { formatEvent, tallyOf, widthsOf } from '../text.ts';
import { COLOURS, paint, type Style } from './paint.ts';

const SHOWN_EVENTS = 30;
const SHOWN_LINES = 20;

export function facts(run: RunRecord): string[] {
  // What was not tried is said in the summary.
  return [
    ...factsOf({ ...run, untried: undefined, guard: undefined }).map(([name, value]) =>
      paint('dim', `${name.padEnd(9)}${visible(value)}`),
    ),
    '',
  ];
}

export function failures({ results, complete }: RunRecord): string[] {
  return results.flatMap((result) => {
    const neverRan = !hasRun(result) && !complete && result.findings.every(({ at }) => !at);
    return EXIT_CODES[result.verdict] === 0 || neverRan ? [] : describeFailure(result);
  });
}

export function mutantDetails({ results }: RunRecord): string[] {
  return results.filter(hasRun).flatMap((result) => {
    const { id, verdict, diff } = result;
    const notes = result.notes.map((note) => `  note: ${visible(note)}`);
    if (verdict !== 'pass') return describeFailure(result, notes);
    return diff ? ['', `${visible(id)} survived, as expected`, ...notes, ...describeDiff(diff)] : [];
  });
}

export function corpusGrid({ results }: RunRecord): string[] {
  const { columns, rows } = corpusTable(results);
  const texts = [columns, ...rows.map(({ id, cells }) => [id, ...cells.map(corpusCell)])].map((row) =>
    row.map(visible),
  );
  const widths = widthsOf(texts).with(-1, 0);
  return texts.map((row, index) => {
    const cells = row.map((text, column) => {
      const verdict = rows[index - 1]?.cells[column - 1]?.verdict;
      return paint(verdict ? COLOURS[verdict] : index === 0 ? 'bold' : 'reset', text.padEnd(widths[column] ?? 0));
    });
    return cells.join('  ');
  });
}

export function summary(record: RunRecord, remarks: string[] = []): string[] {
  const { results, verdict, complete, durationMs, seed } = record;
  const ofGuard = guardFindings(record);
  const inOrder = Object.keys(COLOURS).flatMap((name) =>
    [...results, ...ofGuard].filter((each) => each.verdict === name),
  );
  const counts = tallyOf(inOrder.map((result) => result.verdict));
  const outcome = [...(complete ? [] : ['interrupted, so incomplete']), ...counts].join(', ') || 'nothing to run';
  const reasons = ofGuard.map((each) => `${paint(COLOURS[each.verdict], each.verdict)}: ${visible(each.message)}`);
  return [
    '',
    ...remarks,
    ...reasons,
    `${paint(COLOURS[verdict], outcome)} in ${formatDuration(durationMs)}, seed ${seed}`,
  ];
}

export function mutantSummary(record: RunRecord): string[] {
  const { results, verdict, complete, durationMs } = record;
  const [counts, ...remarks] = mutationSummary(record);
  if (complete && !results.every(hasRun)) remarks.push('It stopped at the first surprise; --keep-going runs all.');
  const outcome = paint(COLOURS[verdict], `${complete ? '' : 'interrupted, '}${counts}`);
  return ['', ...remarks.map(visible), `${outcome} in ${formatDuration(durationMs)}`];
}

export function gates(record: RunRecord): string[] {
  if (!record.gates) return [];
  const colours = { MET: 'green', PARTIAL: 'yellow', 'NOT MET': 'red' } as const;
  const each = record.gates.flatMap(({ name, status, evidence }) => [
    `${paint(colours[status], status.padEnd(7))}  ${visible(name)}`,
    ...evidence.map(({ text, isMet }) => paint(isMet ? 'dim' : 'reset', `           ${visible(text)}`)),
  ]);
  return ['', ...each, '', paint(isGo(record) ? 'green' : 'red', decisionOf(record))];
}

export function describeFailure(
  { id, verdict, title, findings, timeline = [], log = [], diff, replay }: Result,
  preface: string[] = [],
  shownEvents = SHOWN_EVENTS,
): string[] {
  const events = timeline.slice(-shownEvents).map((event) => paint('dim', `  ${formatEvent(event)}`));
  // If npm started it, the command is not on the user's PATH.
  const { npm_lifecycle_event: script } = process.env;
  const command = replay.replace(/^soak/, script === 'soak' ? 'npm run soak --' : script ? 'npx soak' : 'soak');
  return [
    '',
    `${paint(COLOURS[verdict], verdict)}  ${paint('bold', visible(id))}  ${visible(title ?? '')}`.trimEnd(),
    ...preface,
    ...findings.flatMap((finding) => ['', ...findingLines(finding).map((line) => `  ${visible(line)}`.trimEnd())]),
    ...(diff ? describeDiff(diff) : []),
    ...(log.length > 0
      ? ['', '  The last output:', ...log.slice(-SHOWN_LINES).map((line) => `    ${visible(line)}`)]
      : []),
    ...(events.length > 0 ? ['', '  The end of the timeline:', ...events] : []),
    ...(replay ? ['', `  Replay: ${visible(command)}`] : []),
  ];
}

function describeDiff(diff: string): string[] {
  const styleOf = (line: string): Style => (line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : 'dim');
  return ['', ...diff.split('\n').map((line) => `    ${paint(styleOf(line), visible(line.replaceAll('\t', '  ')))}`)];
}
