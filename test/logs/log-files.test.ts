import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { formatEvent } from '../../harness/report/text.ts';
import { ACTOR_NAMES } from '../../logs/events.ts';
import { LogFiles } from '../../logs/log-files.ts';
import { project } from '../support/cli.ts';

t.test("a second run replaces the first one's logs, whoever had the first event", async (t) => {
  t.ok(ACTOR_NAMES.includes('store'));
  for (const actor of ACTOR_NAMES) {
    const folder = project(t);
    for (const text of ['first', 'second']) {
      const files = new LogFiles(folder);
      files.addEvent(formatEvent({ atMs: 1, actor, text } as never), { startsCycle: false });
      files.close();
    }
    t.match(readFileSync(join(folder, 'timeline.log'), 'utf8'), /^.* second\n$/, actor);
  }
});
