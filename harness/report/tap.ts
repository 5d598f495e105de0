// TAP version 14.
import { stringify } from 'yaml';
import { visible } from '../../basics/text.ts';
import { guardFindings, isGo, type Result, type RunRecord } from '../result/result.ts';
import { inPlanOrder } from './in-plan-order.ts';
import { mutationSummary } from './mutation-table.ts';
import { decisionOf } from './outline.ts';
import type { Reporter } from './reporter.ts';
import { formatEvent } from './text.ts';

export function tapReporter(): Reporter {
  return {
    start: ({ results, gates }) => `TAP version 14\n1..${results.length + (gates ? gates.length + 1 : 0)}\n`,
    result: inPlanOrder(point),
    end(record) {
      const { command, complete, verdict, seed } = record;
      const remarks = [
        ...(command === 'mutate' ? mutationSummary(record) : []),
        `${record.gates ? decisionOf(record) : verdict}, seed ${seed}`,
      ];
      const reason = guardFindings(record)[0]?.message ?? (complete ? undefined : 'interrupted');
      return `${gatePoints(record)}${remarks.map((remark) => `# ${visible(remark)}\n`).join('')}${reason ? `Bail out! ${visible(reason)}\n` : ''}`;
    },
  };
}

function gatePoints(record: RunRecord): string {
  if (!record.gates) return '';
  const points = record.gates.map(({ name, status }): [boolean, string] => [status === 'MET', `${status}: ${name}`]);
  points.push([isGo(record), decisionOf(record)]);
  return points
    .map(([isOk, name], index) => `${isOk ? 'ok' : 'not ok'} ${record.results.length + index + 1} - ${escape(name)}\n`)
    .join('');
}

function escape(text: string): string {
  // Some parsers take a brace at the end of a line to open a subtest.
  return visible(text)
    .replaceAll(/[\\#]/g, '\\$&')
    .replace(/\{\s*$/, '{.');
}

function point(result: Result, number: number): string {
  const { id, title, verdict, known, durationMs, checks, cycles, clock, findings, notes, timeline, replay } = result;
  const directive = verdict === 'known' ? ` # TODO ${escape(known ?? '')}` : '';
  const diagnostics = {
    verdict,
    duration_ms: durationMs,
    checks,
    cycles,
    cases: result.cases,
    races: result.races,
    clock,
    broke: result.broke?.length ? result.broke : undefined,
    place: result.place,
    outcome: result.outcome,
    outcomes: result.outcomes,
    error: result.error,
    changedFile: result.changedFile,
    reason: result.reason,
    caughtBy: result.caughtBy,
    diff: result.diff,
    log: result.log,
    notes: notes.length > 0 ? notes : undefined,
    ...(findings.length > 0 && { findings, timeline: timeline?.map((event) => formatEvent(event).trim()), replay }),
  };
  // Quoted on one line each, so that no line of a subject's text can look like the end of the block.
  const yaml = stringify(diagnostics, {
    lineWidth: 0,
    blockQuote: false,
    doubleQuotedAsJSON: true,
    singleQuote: false,
    defaultStringType: 'QUOTE_DOUBLE',
    defaultKeyType: 'PLAIN',
  });
  const block = ['---', ...yaml.trimEnd().split('\n'), '...'].map(
    (line) => `  ${line.replaceAll(/[\u0085\u2028\u2029]/g, visible)}\n`,
  );
  const name = escape([id, title].filter(Boolean).join(' '));
  return `${verdict === 'pass' ? 'ok' : 'not ok'} ${number} - ${name}${directive}\n${block.join('')}`;
}
