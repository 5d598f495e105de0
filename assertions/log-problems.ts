import { plural, shorten } from '../basics/text.ts';
import type { LogLine } from '../logs/log-line.ts';
import type { Log } from '../logs/log.ts';
import type { Ledger } from './ledger.ts';
import type { Finding } from './verdict.ts';

/** Enters the warnings and errors that the scenario has not allowed. A known symptom covers a line at a time. */
export function judgeLog(log: Log, ledger: Ledger): void {
  const problems = log.takeProblems();
  const known = problems.filter((line) => ledger.isKnown(findingOf([line])));
  for (const lines of [problems.filter((line) => !known.includes(line)), known])
    if (lines.length > 0) ledger.enterUnlessKnown(findingOf(lines));
}

function findingOf(lines: LogLine[]): Finding {
  const shown = lines.slice(0, 5).map(({ text }) => shorten(text, 500));
  return {
    verdict: 'fail',
    message: `the log has ${plural(lines.length, 'line')} at warning or error level that run.allowLog() does not cover`,
    source: 'log',
    expected: 'no warnings or errors',
    actual: shown.join('\n'),
  };
}
