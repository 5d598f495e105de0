// Runs one scenario in a worker, or in one worker for each cycle, and turns what comes back into a result.
import { relative } from 'node:path';
import { worstOf, type Finding, type Verdict } from '../../assertions/verdict.ts';
import { contains } from '../../input/validate.ts';
import { Timeline } from '../../logs/timeline.ts';
import type { Journal, RaceEvent } from '../explore/race/journal.ts';
import { relayRaces } from '../explore/race/relay.ts';
import { addEvidence, NO_EVIDENCE, NOT_FINISHED, type Evidence, type Result } from '../report/result.ts';
import type { ClockKind } from './clock.ts';
import type { CycleRange } from './cycles.ts';
import type { Unloadable } from './listing.ts';
import type { Listed } from './messages.ts';
import type { Task } from './pool.ts';
import { runWorker, type Place } from './worker-process.ts';

/** Loading the harness and the subject blocks the event loop too, for long on a busy machine. */
const LEAST_SILENCE_MS = 5000;

export interface ScenarioPlan {
  seed: number;
  clock?: ClockKind;
  cycles?: number;
  onlyCase?: string;
  place?: Place;
  nodeArgs: readonly string[];
  replay: (failedCase?: string) => string;
}

export function scenarioTask(scenario: Listed, plan: ScenarioPlan): Task {
  const { id, title, known, freshProcess } = scenario;
  const count = plan.cycles ?? scenario.cycles;
  const clock = scenario.clock === 'virtual-only' ? 'virtual' : (plan.clock ?? scenario.clock);
  const clockNotes =
    plan.clock === 'real' && clock !== 'real' ? ['it is virtual-only, so --clock real has no effect'] : [];
  const resultOf = (evidence: Evidence, durationMs: number): Result => {
    const { verdict, findings } = applyKnown(evidence.findings, known);
    const file = relative('.', scenario.file);
    return {
      id,
      verdict,
      title,
      file,
      clock,
      durationMs,
      replay: plan.replay(findings[0]?.case),
      known: known?.reason,
      ...evidence,
      notes: [...clockNotes, ...evidence.notes],
      findings: findings.map(withShortPaths),
    };
  };
  return {
    unstarted: resultOf({ ...NO_EVIDENCE, findings: [NOT_FINISHED] }, 0),
    async run(signal) {
      const startedAt = performance.now();
      let evidence = NO_EVIDENCE;
      for (let first = 1; first <= (freshProcess ? count : 1) && evidence.findings.length === 0; first++) {
        const range = { first, count: freshProcess ? 1 : count };
        const relayed = await relayRaces((journal, onRaceEvent) => {
          const cycles = journal?.cycle === undefined ? range : { first: journal.cycle, count: 1 };
          return runOnce(scenario, { range: cycles, journal, onRaceEvent }, { ...plan, clock }, signal);
        }, signal);
        evidence = addEvidence(evidence, relayed);
      }
      return resultOf(evidence, Math.round(performance.now() - startedAt));
    },
  };
}

export function unloadableTask({ file, finding }: Unloadable, replay: string): Task {
  const id = relative('.', file);
  const result: Result = {
    id,
    verdict: 'error',
    file: id,
    durationMs: 0,
    replay,
    ...NO_EVIDENCE,
    findings: [withShortPaths(finding)],
  };
  return { unstarted: result, run: async () => result };
}

async function runOnce(
  { file, timeoutMs }: Listed,
  { range, journal, onRaceEvent }: { range: CycleRange; journal?: Journal; onRaceEvent: (event: RaceEvent) => void },
  { seed, clock, nodeArgs, onlyCase, place }: ScenarioPlan & { clock: ClockKind },
  signal: AbortSignal,
): Promise<Evidence> {
  if (signal.aborted) return { ...NO_EVIDENCE, findings: [NOT_FINISHED] };
  // A copy of the worker's, for when the worker does not live to send its own.
  const timeline = new Timeline();
  let cycle: number | undefined;
  let evidence: Evidence | undefined;
  const { how, wasSilent, output } = await runWorker(
    { kind: 'run', file, seed, range, onlyCase, journal },
    {
      clock,
      nodeArgs,
      place,
      signal,
      silenceMs: Math.max(timeoutMs, LEAST_SILENCE_MS),
      onMessage: (message) => {
        if (message.type === 'evidence') evidence = message.evidence;
        if (message.type === 'race') onRaceEvent(message.event);
        if (message.type !== 'event') return evidence === undefined;
        timeline.add(message.event);
        if (message.event.actor === 'scenario') cycle = Number(/^cycle (\d+)/.exec(message.event.text)?.[1]) || cycle;
        // A busy loop may well write or log as it spins.
        return false;
      },
    },
  );
  if (evidence) return evidence;
  const message = wasSilent
    ? `it hangs: its process ${how}, so something blocks the event loop`
    : `its process ${how} before the scenario had ended${output ? `, after printing:\n${output}` : ''}`;
  const finding: Finding = signal.aborted
    ? NOT_FINISHED
    : { verdict: 'fail', message, cycle, process: wasSilent ? 'blocked' : 'ended' };
  return { ...NO_EVIDENCE, findings: [finding], timeline: timeline.tail() };
}

function applyKnown(findings: Finding[], known: Listed['known']): { verdict: Verdict; findings: Finding[] } {
  const verdict = worstOf(findings);
  if (!known || verdict === 'error' || verdict === 'vacuous') return { verdict, findings };
  if (verdict === 'pass') {
    const message = `it is declared a known failure (${known.reason}), but it passes; remove "known"`;
    return { verdict: 'fail', findings: [{ verdict: 'fail', message }] };
  }
  const symptom = new RegExp(...known.symptom);
  const isDeclared = ({ verdict, message, actual = '' }: Finding): boolean =>
    verdict === 'fail' && contains(`${message}\n${actual}`, symptom);
  if (findings.every(isDeclared)) return { verdict: 'known', findings };
  const message = `it is declared to fail with ${String(symptom)}, but it failed in another way`;
  return { verdict: 'fail', findings: [...findings, { verdict: 'fail', message }] };
}

function withShortPaths(finding: Finding): Finding {
  return { ...finding, at: finding.at?.map((line) => ({ ...line, file: relative('.', line.file) })) };
}
