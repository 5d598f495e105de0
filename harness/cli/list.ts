import { relative } from 'node:path';
import { visible } from '../../basics/text.ts';
import { widthsOf } from '../report/text.ts';
import { describeUnloadable } from '../worker/listing.ts';
import { defineCommand } from './flags.ts';
import { secrets, warn } from './secrets.ts';
import { selectFrom, selectionFlags } from './selection.ts';

export default defineCommand({
  usage: 'soak list [ID | GLOB | FILE | DIR]... [flags]',
  about: 'Prints the id, title and file of each scenario, without running any.',
  example: "soak list --bundled 'SOAK-3*'",
  flags: selectionFlags,
  async run(selectors, flags, signal) {
    const { scenarios, unloadable } = await selectFrom(selectors, flags, signal);
    const rows = scenarios.map(({ id, title = '', file }) =>
      secrets.hideIn([id, title, relative('.', file)]).map(visible),
    );
    const widths = widthsOf(rows).slice(0, -1);
    for (const row of rows) console.log(row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '));
    for (const broken of unloadable) warn(describeUnloadable(broken));
    return unloadable.length > 0 ? 2 : 0;
  },
});
