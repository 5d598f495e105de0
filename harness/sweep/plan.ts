// Which cases a run plays, and which audits it can answer with them.
import { InputError } from '../../basics/input/input-error.ts';
import { unknownName } from '../../basics/input/nearest.ts';
import { globMatcher } from '../../basics/glob.ts';
import { turnGiver } from '../../basics/time/turns.ts';
import { controlAudits, distinctKnown, knownAudit, policyAudit, storeAudits, type Audit } from './audits.ts';
import type { Baseline } from './learning/baseline.ts';
import { headingOf, type CaseHeading, type SweepCase } from './cases/case.ts';
import type { Catalogue } from './cases/catalogue.ts';
import type { KnownFinding, SweepSettings } from './settings.ts';

/** Each has an entry in the result, which is held in memory and saved as the run goes. */
const MOST_CASES = 50_000;

export interface Plan {
  cases: CaseHeading[];
  audits: Audit[];
  notes: string[];
}

export interface Choice {
  /** Whether the set is every case, or the default ones. */
  isFull: boolean;
  /** Ids and globs. With none, it is the whole set. */
  wanted: string[];
  signal?: AbortSignal;
}

export async function planSweep(baseline: Baseline, settings: SweepSettings, choice: Choice): Promise<Plan> {
  const { wanted, signal } = choice;
  const catalogue = baseline.cases;
  // Only a long run could tell that a known leak is stale.
  const known = distinctKnown(settings.known.filter(({ breaks }) => breaks !== 'leak'));
  const headings = (await setOf(catalogue, known, choice)).map(headingOf);
  const policies = settings.require.map((each) => policyAudit(each, headings));
  const ofWholeSet = [...policies, ...storeAudits(baseline, headings)];
  for (const entry of known) {
    const audit = knownAudit(entry, headings);
    // The run does not play an entry's cases if they are all outside the set.
    const isOutside = audit.cases.length === 0 && !(await catalogue.matching([entry.case], signal).next()).done;
    if (!isOutside) ofWholeSet.push(audit);
  }
  const controls = controlAudits(baseline);
  if (wanted.length === 0) return { cases: headings, audits: [...controls, ...ofWholeSet], notes: [] };

  const isNamed = ({ id }: { id: string }, word: string): boolean => id.toLowerCase() === word.toLowerCase();
  const named = [...controls, ...ofWholeSet].filter((audit) => wanted.some((word) => isNamed(audit, word)));
  const chosen = new Set(named.flatMap(({ cases }) => cases));
  for (const word of wanted.filter((each) => !named.some((audit) => isNamed(audit, each))))
    for (const id of await idsFor(word, headings, catalogue, signal)) chosen.add(id);
  const cases = catalogue.inOrder(chosen).map(headingOf);
  // An entry is stale only if all of its cases have been played.
  const ofChosen = known
    .filter((entry) => knownAudit(entry, headings).cases.every((id) => chosen.has(id)))
    .map((entry) => knownAudit(entry, cases))
    .filter((audit) => audit.cases.length > 0);
  const audits = new Map(
    [...controls, ...storeAudits(baseline, cases), ...named, ...ofChosen].map((audit) => [audit.id, audit]),
  );
  const isPartial = policies.some(({ id }) => !audits.has(id));
  const notes = isPartial
    ? ['with --case, a required policy is judged only where a chosen case puts it to the test']
    : [];
  return { cases, audits: [...audits.values()], notes };
}

/** Of the full set, which may be huge, it has only the part that bears on what is wanted. */
async function setOf(catalogue: Catalogue, known: KnownFinding[], choice: Choice): Promise<SweepCase[]> {
  const { isFull, wanted, signal } = choice;
  const isWhole = wanted.length === 0 || wanted.some((word) => /^policy\//i.test(word));
  const globs = isWhole ? ['*'] : [...wanted, ...known.map((entry) => entry.case)];
  const ids = isFull ? await idsMatching(globs, catalogue, signal) : catalogue.defaultIds;
  return (await playable(ids, catalogue, signal)).map((id) => catalogue.named(id));
}

/** A glob chooses from the set, and from the other cases only if it matches none there. */
async function idsFor(word: string, set: CaseHeading[], catalogue: Catalogue, signal?: AbortSignal): Promise<string[]> {
  const matches = globMatcher(word);
  const own = set.map(({ id }) => id).filter(matches);
  if (own.length > 0) return own;
  const all = catalogue.has(word) ? [catalogue.named(word).id] : await idsMatching([word], catalogue, signal);
  if (all.length === 0)
    throw new InputError(
      /[*?{]/.test(word)
        ? `no case matches "${word}"; --list shows their ids`
        : unknownName('case', word, catalogue.idsNear(word), '--list --full'),
    );
  const ids = await playable(all, catalogue, signal);
  if (ids.length === 0) throw new InputError(`this upstream cannot carry the case ${all[0]}`);
  return ids;
}

async function idsMatching(globs: string[], catalogue: Catalogue, signal?: AbortSignal): Promise<string[]> {
  const ids: string[] = [];
  for await (const id of catalogue.matching(globs, signal))
    if (ids.push(id) > MOST_CASES)
      throw new InputError(
        `that is over the limit of ${MOST_CASES.toLocaleString('en')} cases in one sweep; shorten the upstream's answer, or choose some, as with --full --case 'upstream/close/*'`,
      );
  return ids;
}

async function playable(ids: string[], catalogue: Catalogue, signal?: AbortSignal): Promise<string[]> {
  const giveTurn = turnGiver(signal);
  const kept: string[] = [];
  for (const id of ids) {
    if (catalogue.canPlay(id)) kept.push(id);
    await giveTurn();
  }
  return kept;
}
