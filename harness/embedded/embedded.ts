// The harness inside another test runner: its parts in the test's own process, or a whole scenario in a worker.
import { relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { Ledger } from '../../assertions/ledger.ts';
import { worstOf } from '../../assertions/verdict.ts';
import { userLines, type CallSite } from '../../basics/call-site.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { newSeed } from '../../basics/input/seed.ts';
import { fields, oneOf, validate, wholeNumber } from '../../basics/input/validate.ts';
import { formatCommand, visible } from '../../basics/text.ts';
import { Timeline } from '../../logs/timeline.ts';
import { borrowAgent } from '../agent/borrowed.ts';
import { relayRaces } from '../race/relay.ts';
import { detailLines } from '../report/outline.ts';
import { EXIT_CODES, NO_EVIDENCE, type Result } from '../result/result.ts';
import { execute } from '../run/execute.ts';
import { loaderFor } from '../run/loader.ts';
import type { Run } from '../run/run.ts';
import { settingsOf, type Scenario } from '../run/scenario.ts';
import { withoutOuterRun } from '../subject/environment.ts';
import { withheldIn, withheldNote } from '../subject/withheld.ts';
import { describeUnloadable, listScenarios } from '../worker/listing.ts';
import { scenarioTask, withShortPaths, type ScenarioPlan } from '../worker/scenario-task.ts';

const SHOWN_EVENTS = 30;

const common = { seed: v.optional(wholeNumber(0), newSeed), cycles: v.optional(wholeNumber(1)) };
const anyValue = v.optional(v.unknown());
const runSchema = fields({ ...common, deadline: anyValue, timeout: anyValue, quiet: anyValue, horizon: anyValue });
const scenarioSchema = fields({ ...common, clock: v.optional(oneOf('clock', ['real', 'virtual'])) });

function throwUnlessPassed(result: Result): void {
  if (EXIT_CODES[result.verdict] === 0) return;
  const withheld = withheldIn(process.env);
  const notes = [...result.notes, ...(withheld.length > 0 ? [withheldNote(withheld)] : [])];
  const [first, ...rest] = detailLines({ ...result, notes }, SHOWN_EVENTS).map(visible);
  throw Object.assign(new Error([`${result.verdict}: ${first}`, ...rest].join('\n')), { verdict: result.verdict });
}

export async function openRun(given: unknown, site: CallSite): Promise<Run & { close(): Promise<void> }> {
  const { seed, ...options } = validate(runSchema, given, 'startRun');
  const file = userLines(site)[0]?.file ?? resolve('test');
  const timeline = new Timeline();
  let onOpen: (run: Run) => void;
  let onClose: () => void;
  const opened = new Promise<Run>((resolve) => (onOpen = resolve));
  const closed = new Promise<void>((resolve) => (onClose = resolve));
  const body = (run: Run): Promise<void> => {
    onOpen(run);
    return closed;
  };
  const scenario = { id: 'startRun', options, body } as Scenario;
  const settings = settingsOf(scenario);
  const { agent, giveBack } = borrowAgent();
  const host = {
    agent,
    file,
    seed,
    timeline,
    range: { first: 1, count: settings.cycles ?? 1 },
    ledger: new Ledger(timeline),
    loader: loaderFor(file),
    // The test goes on after a finding, and must not have its upstreams pulled away under it.
    onJudged: () => closed,
  };
  // A test's body cannot be run again, so a race that fails is not shrunk.
  const judging = relayRaces(async (journal, onRaceEvent) =>
    journal ? NO_EVIDENCE : execute(scenario, settings, { ...host, onRaceEvent }),
  );

  const close = async (): Promise<void> => {
    onClose();
    const evidence = await judging.finally(giveBack);
    const findings = evidence.findings.map(withShortPaths);
    const replay = `startRun({ seed: ${seed} })`;
    throwUnlessPassed({ ...evidence, findings, id: '', verdict: worstOf(findings), durationMs: 0, replay });
  };
  return { ...(await opened), close };
}

export async function runScenarioFile(path: string | URL, given: unknown): Promise<void> {
  const options = validate(scenarioSchema, given, 'runScenario');
  if (typeof path !== 'string' && !(path instanceof URL))
    throw new InputError('runScenario: expected the path or URL of a scenario file');
  const file = path instanceof URL ? fileURLToPath(path) : resolve(path);
  const { signal } = new AbortController();
  const place = { cwd: process.cwd(), env: withoutOuterRun(process.env) };
  const { scenarios, unloadable } = await listScenarios([file], { nodeArgs: [], place, signal });
  const [scenario] = scenarios;
  if (!scenario) throw new InputError(unloadable.map((each) => describeUnloadable(each)).join('\n'));
  const replay: ScenarioPlan['replay'] = ({ findings }) => {
    const flags = Object.entries({ ...options, case: findings[0]?.case }).filter(([, value]) => value !== undefined);
    const words = flags.flatMap(([name, value]) => [`--${name}`, String(value)]);
    return formatCommand(['soak', relative('.', file), ...words]);
  };
  const task = scenarioTask(scenario, { ...options, nodeArgs: [], place, replay });
  throwUnlessPassed(await task.run(signal, { rounds: 1, onProgress() {} }));
}
