// Throwaway PostgreSQL servers. Each store has its own, since databases, roles and settings belong to a whole server.
// One takes a second to make and a moment to copy, so each starts from a copy of one that the schema has filled.
import { randomBytes } from 'node:crypto';
import type { Waiter } from '../../../basics/time/waiter.ts';
import type { Preparation, Server } from '../servers/backend.ts';
import { serverFolder } from '../servers/programs.ts';
import { Trash } from '../servers/trash.ts';
import { ADMIN_DATABASE, connectTo } from './client.ts';
import { makeCluster, startCopy, type RunningCluster } from './cluster.ts';
import { openDatabase } from './database.ts';
import { findInstallation } from './installation.ts';
import { environmentOf } from './variables.ts';

export async function postgresServer(waiter: Waiter): Promise<Server> {
  const login = { user: 'postgres', password: randomBytes(12).toString('hex'), database: 'soak' };
  const setting = { ...login, programs: findInstallation(), waiter };
  const blank = serverFolder();
  await makeCluster(blank, setting);

  /** By their folders. */
  const copies = new Map<string, Promise<RunningCluster>>();
  const trash = new Trash();
  let isClosed = false;
  const start = async (source: string): Promise<RunningCluster & { folder: string }> => {
    if (isClosed) throw new Error('PostgreSQL has been closed');
    const folder = serverFolder();
    const starting = startCopy(source, folder, setting);
    copies.set(folder, starting);
    return { ...(await starting), folder };
  };
  const remove = async (folder: string): Promise<void> => {
    await Promise.allSettled([copies.get(folder)?.then((cluster) => cluster.kill())]);
    if (copies.delete(folder)) trash.add(folder);
  };
  const makeTemplate = async (preparation?: Preparation): Promise<string> => {
    const cluster = await start(blank);
    const admin = await connectTo({ ...login, port: cluster.port, database: ADMIN_DATABASE });
    await admin.query(`create database ${login.database}`).finally(() => admin.end());
    await preparation?.run(environmentOf({ ...login, port: cluster.port }));
    await cluster.shutDown();
    return cluster.folder;
  };
  const templates = new Map<string | undefined, Promise<string>>();
  return {
    async open(preparation) {
      const template = templates.get(preparation?.key) ?? makeTemplate(preparation);
      templates.set(preparation?.key, template);
      const { port, folder } = await start(await template);
      return openDatabase({ ...login, port }, () => remove(folder));
    },
    async close() {
      isClosed = true;
      await Promise.all([...copies.keys()].map(remove));
      trash.add(blank);
      await trash.awaitEmpty(waiter);
    },
  };
}
