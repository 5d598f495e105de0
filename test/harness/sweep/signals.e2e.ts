// A signal ends a sweep at any stage, with no stack trace.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { patience, project, ROOT, startSoak } from '../../support/cli.ts';
import { LARGE_SCRIPTS } from '../../support/large-scripts.ts';

const PROXY = ['--', process.execPath, join(ROOT, 'test/support/proxies/http1.js')];

async function interrupted(t, messages: number, flags: string[], hasCome: (folder, stdout) => boolean) {
  const folder = project(t, { 'up.yaml': LARGE_SCRIPTS.messages(messages) });
  const { child, output, finished } = startSoak(folder, ['sweep', '--script', 'up.yaml', ...flags, ...PROXY]);
  t.teardown(() => child.kill('SIGKILL'));
  await patience.until('that stage', () => hasCome(folder, output.stdout), { deadlineMs: 120_000 });
  child.kill('SIGTERM');
  const outcome = await patience.within('its end', finished);
  t.match(outcome, { code: 143, record: { complete: false, verdict: 'error' } });
  t.notMatch(outcome.stderr, '    at ');
  return outcome;
}

t.test('while it reads its script', async (t) => {
  const { stdout } = await interrupted(t, 10_000, [], (folder) => existsSync(join(folder, '.soak/result.json')));
  t.notMatch(stdout, 'Trying');
});

t.test('with thousands of cases still to come', async (t) => {
  await interrupted(t, 100, ['--full'], (_, stdout) => stdout.includes('Trying'));
});
