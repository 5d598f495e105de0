// Names the cause of a case's findings, so that cases with one cause can be told by their words.
import type { Finding } from '../../assertions/verdict.ts';
import { shorten } from '../../basics/text.ts';
import { withoutTags } from '../../logs/hidden.ts';
import type { CaseHeading } from './cases/case.ts';

interface Ending {
  findings: Finding[];
  death?: string;
  log?: string[];
}

const TRIGGERS: Partial<Record<CaseHeading['kind'], (upstream: string) => string>> = {
  fault: (upstream) => `when ${upstream} fails`,
  shape: (upstream) => `when ${upstream} answers in an unusual but legal shape`,
  store: () => 'when its store fails',
  healthy: () => 'when all is well',
  'in-step': () => 'when all is well',
  shutdown: () => 'when it is told to stop',
};

export function triggerOf({ kind, upstream = 'the upstream' }: CaseHeading): string {
  return TRIGGERS[kind]?.(upstream) ?? 'when the client leaves';
}

export function causeOf(heading: CaseHeading, { findings, death, log = [] }: Ending): string | undefined {
  const symptoms = new Set(findings.filter(({ verdict }) => verdict === 'fail').map(symptomOf));
  if (symptoms.size === 0) return undefined;
  // Crashes with one error have one cause, whatever set them off.
  const crash =
    death && (log.find((line) => /(error|exception|panic)\b.*: /i.test(line) && !/^\s/.test(line)) ?? death);
  return `${[...symptoms].join(', ')}: ${crash ? shorten(withoutTags(crash).replaceAll(/\d{3,}/g, 'N'), 160) : triggerOf(heading)}`;
}

export function symptomsOf({ findings }: Ending): string {
  return [...new Set(findings.map(symptomOf))].join();
}

/** Ids, ports and amounts may differ between two cases with one cause. */
function symptomOf({ invariant, message, at = [] }: Finding): string {
  if (invariant) return invariant;
  const [words = ''] = message.replaceAll(/\b[\da-f-]{8,}\b|\d+(\.\d+)?( ?m?s\b)?/gi, 'N').split('\n');
  return at[0] ? `${words} at ${at[0].file}:${at[0].line}` : words;
}
