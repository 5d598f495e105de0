// Joins the counters and logs that a scenario names to its windows.
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { isSpy, objectReader } from '../../assertions/counters/object-reader.ts';
import type { Reader } from '../../assertions/counters/reading.ts';
import { isRegistry, registryReader } from '../../assertions/counters/registry-reader.ts';
import { urlReader } from '../../assertions/counters/url-reader.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { fields, isRecord, pattern, validate } from '../../basics/input/validate.ts';
import type { Waiter } from '../../basics/time/waiter.ts';
import { fileFeed, streamFeed } from '../../logs/log-feed.ts';
import type { Log, LogSource } from '../../logs/log.ts';
import { allowNamedIn } from '../subject/machine-servers.ts';
import type { Scope } from './scope.ts';
import type { Services } from './services.ts';

const background = v.optional(pattern);
const countersOptions = fields({ prefix: v.optional(v.string()), name: v.optional(v.string()), background });
const logsOptions = fields({ background });

export function attachCounters(source: unknown, options: unknown, services: Services, scope: Scope): void {
  const { windows, waiter, timers, ledger } = services;
  const settings = validate(countersOptions, options ?? {}, 'run.counters');
  scope.defer(windows.counters.add({ ...settings, read: readerOf(source, waiter), isScraped: isUrl(source) }));
  if (!isUrl(source)) return;
  const { host, port, origin } = new URL(source);
  allowNamedIn([origin]);
  scope.defer(timers.addServer({ name: host, port: Number(port), depth: ledger.depth }));
}

function isUrl(source: unknown): source is string | URL {
  return typeof source === 'string' || source instanceof URL;
}

function readerOf(source: unknown, waiter: Waiter): Reader {
  if (isUrl(source)) {
    if (!/^https?:\/\/./.test(String(source)))
      throw new InputError(`run.counters: expected an http URL, got "${String(source)}"`);
    return urlReader(new URL(source), waiter);
  }
  if (isSpy(source)) throw new InputError('run.counters: give the spy a name, as in { bills: spy }');
  if (typeof source === 'function') return objectReader(source as () => unknown);
  if (!isRecord(source)) throw new InputError('run.counters: expected a registry, a URL, an object or a function');
  return isRegistry(source) ? registryReader(source) : objectReader(() => source);
}

/** The console and a child's output are watched from the start, so naming one only makes its lines count. */
export function attachLogs(given: unknown, options: unknown, log: Log, scope: Scope): void {
  const settings = validate(logsOptions, options ?? {}, 'run.logs');
  log.drain();
  const watched = log.sources.find((each) => each === given);
  const source = watched ?? open(given, log);
  const { lines, counted, background } = source;
  Object.assign(source, settings, { counted: true });
  scope.defer(() => (watched ? Object.assign(source, { counted, background }) : source.close()));
  scope.judge(() => {
    log.drain();
    const otherwise = `${source.name} was silent, so nothing that rests on the log was proved`;
    scope.require(`${source.name} has a line`, source.lines > lines, otherwise);
  });
}

function open(given: unknown, log: Log): LogSource {
  if (isRecord(given) && typeof given.pipe === 'function' && typeof given.read === 'function') {
    return log.attach('the log stream', streamFeed(given as unknown as NodeJS.ReadableStream));
  }
  const file = isRecord(given) && given.file instanceof URL ? fileURLToPath(given.file) : isRecord(given) && given.file;
  if (typeof file !== 'string')
    throw new InputError("run.logs: expected 'console', a readable stream, { file } or a child's output");
  return log.attach(`the log file ${file}`, fileFeed(file));
}
