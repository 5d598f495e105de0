import { relative } from 'node:path';
import * as v from 'valibot';
import { oneOf, wholeNumber } from '../../input/validate.ts';
import { formatCommand } from '../report/text.ts';
import { scenarioTask, unloadableTask } from '../run/scenario-task.ts';
import { defineCommand } from './flags.ts';
import { selectFrom, selectionFlags } from './selection.ts';
import { runForVerdict, verdictFlags } from './verdicts.ts';

export default defineCommand({
  usage: 'soak [run] [ID | GLOB | FILE | DIR]... [flags]',
  about:
    'Runs scenarios, each in a process of its own. With none named, it runs every *.soak.ts under this folder.\n' +
    'It exits 0 for pass and known, 1 for fail, and 2 for vacuous and error.\n' +
    'Other commands: soak list, soak serve, soak sweep, soak mutate.',
  example: 'soak --bundled SOAK-4 --cycles 20',
  flags: {
    clock: {
      takes: 'real|virtual',
      help: 'override the clock that each scenario asks for',
      schema: v.optional(oneOf('clock', ['real', 'virtual'])),
    },
    cycles: { takes: 'N', help: "override each scenario's number of cycles", schema: v.optional(wholeNumber(1)) },
    ...selectionFlags,
    ...verdictFlags,
  },
  run: (selectors, flags, signal) =>
    runForVerdict('run', flags, signal, async () => {
      const { seed, clock, cycles, bundled, 'node-arg': nodeArgs } = flags;
      const replayOf = (target: string, onlyCase = flags.case): string =>
        formatCommand([
          'soak',
          target,
          ...(bundled ? ['--bundled'] : []),
          ...Object.entries({ seed, clock, cycles, case: onlyCase }).flatMap(([name, value]) =>
            value === undefined ? [] : [`--${name}`, String(value)],
          ),
          ...nodeArgs.map((arg) => `--node-arg=${arg}`),
        ]);
      const { scenarios, unloadable, byPath } = await selectFrom(selectors, flags, signal);
      return [
        ...unloadable.map((broken) => unloadableTask(broken, replayOf(relative('.', broken.file)))),
        ...scenarios.map((scenario) => {
          const target = byPath.has(scenario) ? relative('.', scenario.file) : scenario.id;
          const replay = (failedCase?: string): string => replayOf(target, failedCase);
          return scenarioTask(scenario, { seed, clock, cycles, onlyCase: flags.case, nodeArgs, replay });
        }),
      ];
    }),
});
