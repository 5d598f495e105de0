// The routes under /admin/.
import type { ServerResponse } from 'node:http';
import { sendError, sendJson } from './answer.ts';
import type { Parts } from './chat.ts';

export interface ListedEntry {
  account: string;
  expiresAt: number;
  bytes: number;
  claimed: boolean;
}

export function answerAdmin({ accounts, registry }: Parts, route: string, response: ServerResponse): void {
  const [, verb, account] = /^(PUT|DELETE) \/admin\/accounts\/([\w.-]+)$/.exec(route) ?? [];
  if (account !== undefined && verb === 'PUT') {
    accounts.add(account);
  } else if (account !== undefined) {
    if (!accounts.has(account)) return sendError(response, 404, 'there is no such account');
    accounts.remove(account);
    for (const entry of registry.entries)
      if (entry.snapshot.account === account) registry.evict(entry, 'account_removed');
  } else if (route === 'POST /admin/drain' || route === 'DELETE /admin/drain') {
    registry.setDraining(route.startsWith('POST'));
  } else if (route === 'GET /admin/accounts') {
    return sendJson(response, 200, accounts.line);
  } else if (route === 'GET /admin/entries') {
    const entries = registry.entries.map(({ snapshot, expiresAt, bytes, claimed }): ListedEntry => ({
      account: snapshot.account,
      expiresAt,
      bytes,
      claimed,
    }));
    return sendJson(response, 200, entries);
  } else {
    return sendError(response, 404, 'there is no such route');
  }
  sendJson(response, 200, {});
}
