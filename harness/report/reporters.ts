// Loads a reporter by its name, and saves what a run has to show.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from './replace-file.ts';
import type { Reporter } from './reporter.ts';
import type { RunRecord } from './result.ts';

const DOCUMENTS = {
  junit: { file: 'report.xml', load: () => import('./junit.ts') },
  markdown: { file: 'report.md', load: () => import('./markdown.ts') },
  html: { file: 'report.html', load: () => import('./html/page.ts') },
};

export const REPORTER_NAMES = ['pretty', 'tap', 'junit', 'markdown', 'html'] as const;
export type ReporterName = (typeof REPORTER_NAMES)[number];

export async function loadReporter(name: ReporterName, command: string): Promise<Reporter> {
  if (name === 'tap') return (await import('./tap.ts')).tapReporter();
  if (name !== 'pretty')
    return { start: () => '', result: () => '', end: (await DOCUMENTS[name].load()).render, isDocument: true };
  if (command === 'sweep') return (await import('./pretty-sweep.ts')).prettySweepReporter();
  if (command === 'mutate') return (await import('./pretty-mutate.ts')).prettyMutateReporter();
  if (command === 'corpus') return (await import('./pretty-corpus.ts')).prettyCorpusReporter();
  return (await import('./pretty.ts')).prettyReporter();
}

export function saveRecord(out: string, record: RunRecord): void {
  replaceFile(join(out, 'result.json'), `${JSON.stringify(record, undefined, 2)}\n`);
}

export function saveReport(out: string, name: ReporterName, text: string): void {
  if (name !== 'pretty' && name !== 'tap') replaceFile(join(out, DOCUMENTS[name].file), text);
}

/** An earlier run's report must not be taken for this one's. */
export function forgetReports(out: string): void {
  for (const { file } of Object.values(DOCUMENTS)) rmSync(join(out, file), { force: true });
}
