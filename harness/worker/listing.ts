// Learns what scenario files hold. They are loaded in a disposable, guarded process, since loading runs users' code.
import { relative } from 'node:path';
import type { Finding } from '../../assertions/verdict.ts';
import type { SourceLine } from '../../basics/call-site.ts';
import type { FromWorker, Listed } from './messages.ts';
import { WorkerProcess, type Launch } from './worker-process.ts';

const LOAD_MS = 30_000;

export interface Unloadable {
  file: string;
  finding: Finding;
}

export interface Listing {
  scenarios: Listed[];
  unloadable: Unloadable[];
}

export function describeUnloadable({ file, finding: { message, at = [] } }: Unloadable, from = '.'): string {
  const place = ({ file, line }: SourceLine): string => `${relative(from, file)}:${line}`;
  const own = at.find((line) => line.file === file);
  const elsewhere = at[0] && at[0] !== own ? `, at ${place(at[0])}` : '';
  return `${own ? place(own) : relative(from, file)}: ${message}${elsewhere}`;
}

export async function listScenarios(files: string[], launch: Launch): Promise<Listing> {
  const { signal } = launch;
  const listing: Listing = { scenarios: [], unloadable: [] };
  const left = [...files];
  const onMessage = (message: FromWorker): boolean => {
    if (message.type !== 'listed' && message.type !== 'unloadable') return false;
    const file = left.shift() ?? '';
    if (message.type === 'listed') listing.scenarios.push(message.scenario);
    else listing.unloadable.push({ file, finding: message.finding });
    return true;
  };
  const options = { signal, silenceMs: LOAD_MS, onMessage };
  // A file that ends or hangs the process costs only itself: the rest get a new one.
  while (left.length > 0 && !signal.aborted) {
    const { how, stoppedBecause, output } = await new WorkerProcess(launch).run({ kind: 'list', files: left }, options);
    const file = left.shift();
    if (file === undefined || signal.aborted) break;
    const message = `it does not load: the process ${how}${output ? `, after printing:\n${output}` : ''}`;
    listing.unloadable.push({ file, finding: { verdict: 'error', message: stoppedBecause ?? message } });
  }
  listing.scenarios.sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
  return listing;
}
