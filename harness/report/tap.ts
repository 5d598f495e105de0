// TAP version 14. Points come in the order of the plan, so that two runs can be compared line by line.
import { stringify } from 'yaml';
import type { Reporter } from './reporter.ts';
import type { Result } from './result.ts';
import { formatEvent, visible } from './text.ts';

export function tapReporter(): Reporter {
  const waiting = new Map<number, Result>();
  let printed = 0;
  return {
    start: (planned) => `TAP version 14\n1..${planned.length}\n`,
    result(result, index) {
      waiting.set(index, result);
      let text = '';
      for (let next = waiting.get(printed); next; next = waiting.get(printed)) text += point(next, ++printed);
      return text;
    },
    end: ({ complete, verdict, seed }) => `# ${verdict}, seed ${seed}\n${complete ? '' : 'Bail out! interrupted\n'}`,
  };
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
