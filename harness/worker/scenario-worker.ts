// Runs a scenario in one worker, and follows it closely enough to report on a worker that does not live to.
import type { Finding } from '../../assertions/verdict.ts';
import { visible } from '../../basics/text.ts';
import type { LogFiles } from '../../logs/log-files.ts';
import { Timeline } from '../../logs/timeline.ts';
import type { RaceEvent } from '../race/journal.ts';
import { formatEvent } from '../report/text.ts';
import { toStored } from '../result/event-words.ts';
import { NO_EVIDENCE, NOT_FINISHED, type Evidence } from '../result/result.ts';
import type { Progress, RunJob } from './messages.ts';
import type { SpareWorker } from './spare-worker.ts';
import { WorkerProcess, type Launch } from './worker-process.ts';

/** Loading the harness and the subject blocks the event loop too, for long on a busy machine. */
const LEAST_SILENCE_MS = 5000;

interface Following extends Launch {
  spare: SpareWorker | undefined;
  timeoutMs: number;
  files: LogFiles | undefined;
  onRaceEvent: (event: RaceEvent) => void;
  onProgress: (progress: Progress) => void;
}

export async function runInWorker(job: RunJob, following: Following): Promise<Evidence> {
  const { spare, timeoutMs, files, onRaceEvent, onProgress, ...options } = following;
  if (options.signal.aborted) return { ...NO_EVIDENCE, findings: [NOT_FINISHED] };
  const timeline = new Timeline();
  // The worker hides what it has seen pass. What it was started with is known here.
  const secrets = timeline.secrets;
  secrets.learnEnvironment(options.place?.env ?? process.env);
  secrets.learnCommand(options.nodeArgs);
  let cycle: number | undefined;
  let progress: Partial<Progress> = {};
  let evidence: Evidence | undefined;
  const worker = spare?.take() ?? new WorkerProcess(options);
  const { how, wasSilent, stoppedBecause, output } = await worker.run(job, {
    signal: options.signal,
    silenceMs: Math.max(timeoutMs, LEAST_SILENCE_MS),
    onMessage: (message) => {
      if (message.type === 'evidence') evidence = message.evidence;
      if (message.type === 'secret') secrets.learnValue(message.value);
      if (message.type === 'race') onRaceEvent(message.event);
      if (message.type === 'secret') files?.hideAtClose(message.value);
      if (message.type === 'halted') files?.keepFailure();
      if (message.type === 'heartbeat') onProgress((progress = { ...progress, ...message.progress }) as Progress);
      if (message.type !== 'event') return evidence === undefined;
      const event = timeline.add(message.event);
      const { what } = event;
      if (what.kind === 'cycle') cycle = what.first;
      files?.addEvent(formatEvent(toStored(event)), { startsCycle: what.kind === 'cycle' || what.kind === 'order' });
      if (what.kind === 'log') files?.addLogLine(visible(what.line));
      // A busy loop may well write or log as it spins.
      return false;
    },
  });
  if (stoppedBecause)
    return { ...NO_EVIDENCE, ...progress, findings: [{ verdict: 'error', message: stoppedBecause, cycle }] };
  if (evidence) return evidence;
  const message = wasSilent
    ? `it hangs: its process ${how}, so something blocks the event loop`
    : `its process ${how} before the scenario had ended${output ? `, after printing:\n${secrets.hide(output)}` : ''}`;
  const finding: Finding = options.signal.aborted
    ? NOT_FINISHED
    : { verdict: 'fail', message, cycle, process: wasSilent ? 'blocked' : 'ended' };
  if (!options.signal.aborted) files?.keepFailure();
  return { ...NO_EVIDENCE, ...progress, findings: [finding], timeline: timeline.tail().map(toStored) };
}
