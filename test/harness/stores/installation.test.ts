import { chmodSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import t from 'tap';
import { findInstallation } from '../../../harness/stores/postgres/installation.ts';
import { project } from '../../support/cli.ts';

function install(root: string, folder: string, programs: string[]) {
  mkdirSync(join(root, folder), { recursive: true });
  for (const name of programs) {
    writeFileSync(join(root, folder, name), '');
    chmodSync(join(root, folder, name), 0o755);
  }
  return join(root, folder);
}

function setVariables(t, variables: Record<string, string>) {
  const { PATH, HOME } = process.env;
  t.teardown(() => void Object.assign(process.env, { PATH, HOME }));
  Object.assign(process.env, variables);
}

t.test('an initdb with no server beside it is passed over', async (t) => {
  const root = realpathSync(project(t));
  const folders = [install(root, 'libpq', ['initdb']), install(root, 'server', ['initdb', 'postgres'])];
  setVariables(t, { PATH: folders.join(delimiter) });
  t.equal(findInstallation(), folders[1]);
});

t.test('the newest version in Postgres.app is found off the PATH', async (t) => {
  const root = realpathSync(project(t));
  const [, newest] = [9, 17].map((version) =>
    install(root, `Applications/Postgres.app/Contents/Versions/${version}/bin`, ['initdb', 'postgres']),
  );
  setVariables(t, { PATH: install(root, 'libpq', ['initdb']), HOME: root });
  const proc = await import('../../../harness/process/proc.ts');
  // The machine may have a server of its own.
  const entriesOf = (folder: string) => (folder.startsWith(root) ? proc.entriesOf(folder) : []);
  const mocked = await t.mockImport('../../../harness/stores/postgres/installation.ts', {
    '../../../harness/process/proc.ts': { ...proc, entriesOf },
  });
  t.equal(mocked.findInstallation(), newest);
  process.env.HOME = join(root, 'nobody');
  t.throws(mocked.findInstallation, /no postgres beside the initdb in .*libpq; install/);
});
