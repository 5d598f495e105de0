import * as v from 'valibot';
import { InputError } from '../../input/input-error.ts';
import { judgeGates, readGates } from '../report/gates.ts';
import { mergeRecords } from '../report/merge.ts';
import { describeGates, describeRun, lines } from '../report/pretty.ts';
import { readRecords } from '../report/read-record.ts';
import { loadReporter, saveRecord, saveReport, type ReporterName } from '../report/reporters.ts';
import { EXIT_CODES, isGo, runsOf, type RunRecord } from '../report/result.ts';
import { visible } from '../report/text.ts';
import { defineCommand } from './flags.ts';
import { verdictFlags } from './verdicts.ts';

export default defineCommand({
  usage: 'soak report DIR... [flags]',
  about:
    'Merges the results in these folders, prints them, and judges release gates.\n' +
    'It exits 1 for a fail or NO-GO, and 2 for a missing or repeated shard, or a different commit or plan.',
  example: 'soak report shard-1 shard-2 --gates gates.yaml --reporter markdown',
  flags: {
    gates: { takes: 'FILE', help: 'release gates, to be judged GO or NO-GO', schema: v.optional(v.string()) },
    reporter: verdictFlags.reporter,
    out: { takes: 'DIR', help: 'write the merged result.json here', schema: v.optional(v.string()) },
  },
  async run(folders, { gates, reporter, out }) {
    if (folders.length === 0) throw new InputError('name the folders that hold the results, as in: soak report .soak');
    const rules = gates === undefined ? undefined : await readGates(gates);
    const record = mergeRecords(
      await readRecords(folders, (file) =>
        console.error(`soak: note: ${visible(file)} is left out, unless its own folder is named`),
      ),
    );
    record.gates = rules && judgeGates(rules, record);
    const text = reporter === 'pretty' ? await forPeople(record) : await render(reporter, record);
    if (out !== undefined) {
      saveRecord(out, record);
      saveReport(out, reporter, text);
    }
    process.stdout.write(text);
    return record.gates && !isGo(record) ? 1 : EXIT_CODES[record.verdict];
  },
});

async function render(name: ReporterName, record: RunRecord): Promise<string> {
  const reporter = await loadReporter(name, record.command);
  return [
    reporter.start(record),
    ...record.results.map((result, index) => reporter.result(result, index)),
    reporter.end(record),
  ].join('');
}

async function forPeople(record: RunRecord): Promise<string> {
  const runs = runsOf(record).map(
    async (run) => lines(describeRun(run)) + (run.error ? '' : await render('pretty', run)),
  );
  return (await Promise.all(runs)).join('\n') + lines(describeGates(record));
}
