import { realpathSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import * as v from 'valibot';
import { positiveMs } from '../../basics/input/duration.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { caseNamed } from '../cases/choices.ts';
import { runBaseline } from '../mutate/baseline.ts';
import { Copies } from '../mutate/copies.ts';
import { diffOf } from '../mutate/edit.ts';
import { readSpec, type Mutant } from '../mutate/spec.ts';
import { findSuite } from '../mutate/suite.ts';
import { mutantTasks } from '../mutate/tasks.ts';
import { defineCommand, flagsToReplay, toggle } from './flags.ts';
import { formatSafeCommand, secrets } from './secrets.ts';
import { selectionFlags } from './selection.ts';
import { runForVerdict, supersedeLastRun, verdictFlags } from './verdicts.ts';

export default defineCommand({
  usage: 'soak mutate SPEC [flags]',
  about:
    'Breaks a copy of the project in each way that the spec names, and records which checks notice.\n' +
    'It exits 0 if all went as expected, 1 for a surprise, and 2 if a verdict cannot be trusted.',
  example: 'soak mutate test/mutations.json --keep-going',
  flags: {
    root: {
      takes: 'DIR',
      help: "the folder that is copied, where the spec's paths start; by default this one",
      schema: v.optional(v.string(), '.'),
    },
    'keep-going': toggle('do not stop at the first surprise'),
    quick: toggle('stop each mutant at its first failing check'),
    timeout: {
      takes: '60s',
      help: 'how long tests may go without a result; by default three baselines and 20 s',
      schema: v.optional(positiveMs),
    },
    'node-arg': {
      ...selectionFlags['node-arg'],
      help: 'pass an argument to the Node of the tests and scenarios; may be repeated',
    },
    ...verdictFlags,
    case: { ...verdictFlags.case, takes: 'NAME', help: 'run only this mutant, by its name or the first word of it' },
  },
  onBadFlags: supersedeLastRun('mutate'),
  run(positionals, flags, signal, typed) {
    let { jobs } = flags;
    const { timeout: timeoutMs, 'node-arg': nodeArgs, 'keep-going': keepGoing, seed, quick } = flags;
    return runForVerdict(
      { command: 'mutate', flags, typed, positionals, signal, folder: flags.root, jobs: () => jobs },
      async (record) => {
        const [file, extra] = positionals;
        if (file === undefined || extra !== undefined)
          throw new InputError('name one spec, as in: soak mutate mutations.json');
        if (!statSync(flags.root, { throwIfNoEntry: false })?.isDirectory())
          throw new InputError(`--root: there is no folder ${flags.root}`);
        const root = realpathSync(flags.root);
        const spec = await readSpec(file, root);
        secrets.learnCommand([spec.command ?? []].flat());
        record.input = relative(root, file);
        record.plan = JSON.stringify([
          spec.tests,
          spec.scenarios,
          secrets.hideCommand([spec.command ?? []].flat()),
          spec.mutants.map(({ edits, expectCaught }) => [diffOf(edits), expectCaught]),
        ]);
        const mutants = flags.case === undefined ? spec.mutants : [mutantNamed(flags.case, spec.mutants)];
        const mutatedFiles = spec.mutants.flatMap(({ edits }) => edits.map((edit) => edit.file));
        const copies = new Copies(root, mutatedFiles);
        const suite = await copies.lend((copy) => findSuite(spec, root, copy, { nodeArgs, seed, signal }));
        const isParallel = jobs > 1 && mutants.length > 1;
        const baseline = await runBaseline(spec, suite, { root, copies, isParallel, timeoutMs, signal });
        if (baseline.needsOneJob) {
          jobs = 1;
          console.error(
            'soak: note: the tests failed when two copies ran at once, but pass alone, so mutants run one at a time',
          );
        }
        const scenarios = quick || flags.case !== undefined ? undefined : suite.scenarios.map(({ id }) => id);
        record.baseline = { passed: baseline.tally.passed, durationMs: Math.round(baseline.durationMs), scenarios };
        const replayOf = (name: string): string =>
          formatSafeCommand(['soak', 'mutate', file, ...flagsToReplay(typed, ['keep-going']), '--case', name]);
        return mutantTasks(mutants, { suite, baseline, copies, quick, keepGoing, timeoutMs, replayOf });
      },
    );
  },
});

function mutantNamed(typed: string, mutants: readonly Mutant[]): Mutant {
  const [only, rival] = mutants.filter(({ name }) => name.split(/[\s:]/)[0]?.toLowerCase() === typed.toLowerCase());
  const cases = mutants.map((mutant) => ({ ...mutant, id: mutant.name }));
  return only && !rival ? only : caseNamed(typed, cases);
}
