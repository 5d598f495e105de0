// The reporter for people: one section that grows as results come, then those that need the whole record.
import { visible } from '../../../basics/text.ts';
import * as closing from './closing-sections.ts';
import { runsOf, type RunRecord } from '../../result/result.ts';
import { guardOf } from '../guard-words.ts';
import { printWhole, type Reporter } from '../reporter.ts';
import { caseCounter, mutantRows, resultLines } from './live-sections.ts';
import { lines, paint } from './paint.ts';
import * as sweep from './sweep-sections.ts';

type Layout = [live: Partial<Reporter>, ...closing: ((record: RunRecord) => string[])[]];

function layoutOf(command: string): Layout {
  if (command === 'sweep')
    return [
      caseCounter(),
      sweep.causeList,
      sweep.causeDetails,
      sweep.known,
      sweep.notes,
      sweep.policies,
      sweep.linesToPaste,
      sweep.summary,
    ];
  if (command === 'mutate') return [mutantRows(), closing.mutantDetails, closing.mutantSummary];
  if (command === 'corpus') return [{}, closing.corpusGrid, closing.failures, closing.summary];
  return [resultLines(), closing.failures, closing.summary];
}

export function prettyReporter(command: string): Reporter {
  const [live, ...sections] = layoutOf(command);
  return {
    result: () => '',
    ...live,
    start: (record) =>
      lines(record.guard ? [paint('dim', `Guard: ${visible(guardOf(record))}`)] : []) + (live.start?.(record) ?? ''),
    end: (record) => (live.end?.(record) ?? '') + lines(sections.flatMap((section) => section(record))),
  };
}

/** Stored runs, each under the facts that say which it is, and then the gates. */
export function describeRuns(record: RunRecord): string {
  const runs = runsOf(record).map(
    (run) => lines(closing.facts(run)) + (run.error ? '' : printWhole(prettyReporter(run.command), run)),
  );
  return runs.join('\n') + lines(closing.gates(record));
}
