// Builds the `run` that a scenario's body is given.
import { dirname } from 'node:path';
import * as v from 'valibot';
import { equal, match, once } from '../../assertions/values.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { seededRandom } from '../../basics/input/seed.ts';
import { callback, isRecord, validate } from '../../basics/input/validate.ts';
import { isLogPattern } from '../../logs/log-line.ts';
import type { LogSource } from '../../logs/log.ts';
import { HandOver } from '../cases/hand-over.ts';
import { isRaceCase } from '../race/case-id.ts';
import type { Races } from '../race/in-scenario.ts';
import { attachCounters, attachLogs } from '../scenario/attach-sources.ts';
import { startStore } from '../scenario/store-face.ts';
import { attachUpstream, nameUpstream, type UpstreamPlace } from '../scenario/attach-upstream.ts';
import type { Cycles } from '../scenario/cycles.ts';
import { serve } from '../scenario/served.ts';
import type { Services } from '../scenario/services.ts';
import { spawnSubject } from '../scenario/spawned.ts';
import { Importer } from '../subject/importer.ts';
import type { Network } from '../subject/network.ts';
import { trust } from '../subject/trust.ts';
import type { Host } from './host.ts';
import type { Importable, Run } from './run.ts';

export interface RunParts {
  host: Host;
  id: string;
  freshProcess: boolean;
  services: Services;
  cycles: Cycles;
  network: Network | undefined;
  consoleSource: LogSource | undefined;
}

export function createRun({ host, id, freshProcess, services, cycles, network, consoleSource }: RunParts): Run {
  const { file, seed, loader, onlyCase, journal, onRaceEvent } = host;
  const { ledger, windows, waiter, log, clock } = services;
  const upstreamNames = new Set<string>();
  const check = (judge: () => string): void => {
    ledger.exercised = true;
    ledger.held(ledger.attempt(judge));
  };
  const importer = new Importer((specifier) => loader.import(specifier), freshProcess);
  const folder = dirname(file);
  const startUpstream = (script: unknown, place: Partial<UpstreamPlace> = {}): ReturnType<typeof attachUpstream> =>
    ledger.track((site) => {
      const { scope } = cycles;
      const name = nameUpstream(
        isRecord(script) && typeof script.name === 'string' ? script.name : undefined,
        upstreamNames,
      );
      upstreamNames.add(name);
      scope.defer(() => upstreamNames.delete(name));
      return attachUpstream(script, services, { name, folder, seed, scope, site, ...place });
    });

  // The sequence must differ between the processes of one scenario.
  let random = seededRandom(seed, `${id}/${host.range.first}`);
  const rewindRandom = (name: string): (() => void) => {
    const outer = random;
    random = seededRandom(seed, `${id}/race/${name}`);
    return () => void (random = outer);
  };
  const handOver = new HandOver(journal, cycles, onRaceEvent);
  const searchHost = { services, cycles, onlyCase, freshProcess, handOver };
  let races: Races | undefined;
  const loadRaces = async (): Promise<Races> => {
    const { Races } = await import('../race/in-scenario.ts');
    return (races ??= new Races({ ...searchHost, seed, onRaceEvent, rewindRandom }));
  };
  let sweeps = 0;

  const run: Run = {
    seed,
    random: () => random(),
    clock: { kind: clock.kind, advance: (duration) => ledger.track(() => clock.advance(duration)) },

    upstream: (script) => startUpstream(script).then(({ face }) => face),
    store: (kind, options) => ledger.track(() => startStore([kind, options], services, () => cycles.scope)),
    trust: (upstream) => ledger.attempt(() => cycles.scope.defer(trust(upstream?.ca))),
    mapHost: (host, upstream) =>
      ledger.attempt(() =>
        cycles.scope.defer(
          inOwnProcess(network, 'run.mapHost()').map(
            host,
            validate(v.number(), upstream?.port, 'run.mapHost: the port'),
          ),
        ),
      ),
    allowRefusal: (host) => ledger.attempt(() => inOwnProcess(network, 'run.allowRefusal()').allowRefusal(host)),
    import: <Module>(subject: Importable<Module>, options?: object) =>
      ledger.track(async () => {
        services.hasOwnSubject = true;
        if (isRecord(options) && isRecord(options.env)) services.timeline.secrets.learnVariables(options.env);
        return (await importer.import(subject, options)) as Module;
      }),
    serve: (app: object, options?: object) => ledger.track(() => serve(app, options, services, cycles.scope)),
    spawn: (command, options) => ledger.track(() => spawnSubject(command, options, services, cycles.scope, folder)),
    defer: (cleanUp) =>
      ledger.attempt(() => cycles.scope.defer(validate(callback<() => unknown>(), cleanUp, 'run.defer'))),

    counters: (source, options) => ledger.attempt(() => attachCounters(source, options, services, cycles.scope)),
    logs: (source, options) =>
      ledger.attempt(() =>
        attachLogs(
          source === 'console' ? inOwnProcess(consoleSource, "run.logs('console')") : source,
          options,
          log,
          cycles.scope,
        ),
      ),
    allowLog: (pattern) =>
      ledger.attempt(() => {
        if (!isLogPattern(pattern))
          throw new InputError('run.allowLog: expected a regular expression, or fields of a JSON line');
        cycles.scope.defer(log.allow(pattern));
      }),
    quietWhen: (description, condition) => cycles.scope.defer(windows.quiet.requireCondition(description, condition)),

    cycles: (body, options) => cycles.run(body, options),
    sweep: (options) =>
      cycles.follow(
        ledger.watch(async () => {
          if (isRaceCase(onlyCase)) return;
          const name = `number ${++sweeps}`;
          const { sweepInScenario } = await import('../sweep/scenario/in-scenario.ts');
          await sweepInScenario(name, options, { ...searchHost, folder, startUpstream, run });
        }),
      ),
    race: (name, body, options) =>
      cycles.follow(ledger.watch(async () => (await loadRaces()).run(name, body, options))),
    mark: () => cycles.mark(),
    corroborate: (series, pattern) => windows.corroborations.open(series, pattern),
    equal: (actual, expected, label) => check(() => equal(actual, expected, label)),
    match: (text, wanted, label) => check(() => match(text, wanted, label)),
    once: (text, part, label) => check(() => once(text, part, label)),
    until: (description, condition) =>
      ledger.track(() => waiter.until(description, validate(callback<() => unknown>(), condition, 'run.until'))),
  };
  return run;
}

function inOwnProcess<Part>(part: Part | undefined, what: string): Part {
  if (!part) throw new InputError(`${what} needs a process of its own; put it in a scenario, and use runScenario()`);
  return part;
}
