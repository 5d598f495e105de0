// The reporter for people: a line for each result as it comes, then each failure in full.
import { styleText } from 'node:util';
import type { Finding, Verdict } from '../../assertions/verdict.ts';
import { formatDuration } from '../../input/duration.ts';
import type { Reporter } from './reporter.ts';
import type { Result, RunRecord } from './result.ts';
import { formatCounts, formatEvent, formatRace, visible } from './text.ts';

type Style = Parameters<typeof styleText>[0];

export const COLOURS: Record<Verdict, Style> = {
  pass: 'green',
  known: 'cyan',
  fail: 'red',
  vacuous: 'yellow',
  error: 'magenta',
};
const SHOWN_EVENTS = 30;
const SHOWN_LINES = 20;

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function prettyReporter(): Reporter {
  let idWidth = 0;
  return {
    start({ results: planned }) {
      idWidth = Math.min(24, Math.max(...planned.map(({ id }) => id.length)));
      return '';
    },
    result(result) {
      const { verdict, id, title, durationMs, known, notes, races = [] } = result;
      const facts = paint('dim', `(${formatCounts(result)}, ${formatDuration(durationMs)})`);
      const words = [
        paint(COLOURS[verdict], verdict.padEnd(7)),
        visible(id).padEnd(idWidth),
        visible(title ?? ''),
        facts,
      ];
      const remarks = [
        ...races.map(formatRace),
        ...(verdict === 'known' ? [`known: ${known}`] : []),
        ...notes.map((note) => `note: ${note}`),
      ];
      return lines([
        words.filter(Boolean).join('  '),
        ...remarks.map((remark) => paint('dim', `         ${visible(remark)}`)),
      ]);
    },
    end(record) {
      const failures = record.results.filter(({ verdict, durationMs, findings }) => {
        const neverRan = durationMs === 0 && !record.complete && findings.every(({ at }) => !at);
        return verdict !== 'pass' && verdict !== 'known' && !neverRan;
      });
      return lines([...failures.flatMap((failure) => describeFailure(failure)), '', summary(record)]);
    },
  };
}

export function describeFailure(
  { id, verdict, title, findings, timeline = [], log = [], diff, replay }: Result,
  preface: string[] = [],
  shownEvents = SHOWN_EVENTS,
): string[] {
  const events = timeline.slice(-shownEvents).map((event) => paint('dim', `  ${formatEvent(event)}`));
  // In this project's checkout, and in one that copies its script, the command is not on the PATH.
  const command = process.env.npm_lifecycle_event === 'soak' ? replay.replace(/^soak/, 'npm run soak --') : replay;
  return [
    '',
    `${paint(COLOURS[verdict], verdict)}  ${paint('bold', visible(id))}  ${visible(title ?? '')}`.trimEnd(),
    ...preface,
    ...findings.flatMap(describeFinding),
    ...(diff ? describeDiff(diff) : []),
    ...(log.length > 0
      ? ['', '  The last output:', ...log.slice(-SHOWN_LINES).map((line) => `    ${visible(line)}`)]
      : []),
    ...(events.length > 0 ? ['', '  The end of the timeline:', ...events] : []),
    '',
    `  Replay: ${visible(command)}`,
  ];
}

export function describeDiff(diff: string): string[] {
  const styleOf = (line: string): Style => (line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : 'dim');
  return ['', ...diff.split('\n').map((line) => `    ${paint(styleOf(line), visible(line.replaceAll('\t', '  ')))}`)];
}

function describeFinding({ message, expected, actual, at = [], cycle, case: id, order }: Finding): string[] {
  const place = [cycle && `cycle ${cycle}`, id && !order && `case ${id}`].filter(Boolean).join(', ');
  const field = (label: string, value: string | undefined): string[] =>
    value?.split('\n').map((line, index) => `    ${(index === 0 ? label : '').padEnd(10)}${visible(line)}`) ?? [];
  const steps = order?.steps.map(
    ({ text, isDeparture }, index) => `  ${isDeparture ? '*' : ' '} ${String(index + 1).padStart(2)}. ${visible(text)}`,
  );
  return [
    ...(steps?.length ? ['', `  ${order?.summary}:`, ...steps] : []),
    '',
    ...`${place && `In ${place}: `}${message}`.split('\n').map((line) => `  ${visible(line)}`),
    ...field('expected', expected),
    ...field('actual', actual),
    ...at.flatMap(({ file, line, text }, index) =>
      field(index === 0 ? 'at' : 'from', `${file}:${line}${text ? `\n  ${text}` : ''}`),
    ),
  ];
}

export function summary({ results, verdict, complete, durationMs, seed }: RunRecord): string {
  const counts = Object.keys(COLOURS).flatMap((name) => {
    const count = results.filter((result) => result.verdict === name).length;
    return count > 0 ? [`${count} ${name}`] : [];
  });
  const outcome = paint(COLOURS[verdict], complete ? counts.join(', ') : ['interrupted', ...counts].join(', '));
  return `${outcome} in ${formatDuration(durationMs)}, seed ${seed}`;
}

export function lines(all: string[]): string {
  return all.map((line) => `${line}\n`).join('');
}
