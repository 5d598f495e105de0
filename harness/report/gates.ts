// Release gates: each names the results that it needs, or a sign-off, or both.
import { normalize, sep } from 'node:path';
import picomatch from 'picomatch';
import * as v from 'valibot';
import { readDataFile } from '../../basics/input/data-file.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { fields, oneOf, validate, wholeNumber } from '../../basics/input/validate.ts';
import { plural } from '../../basics/text.ts';
import { guardFindings, isFinished, runsOf, verdictOf, type ReleaseGate, type RunRecord } from '../result/result.ts';

const filled = v.pipe(v.string('expected text'), v.trim(), v.nonEmpty('is empty'));
const needSchema = v.pipe(
  v.unknown(),
  v.transform((need) => (typeof need === 'string' ? { id: need } : need)),
  fields({
    id: v.optional(filled),
    clock: v.optional(oneOf('clock', ['real', 'virtual'])),
    cycles: v.optional(wholeNumber(1)),
    command: v.optional(oneOf('command', ['sweep', 'race', 'mutate', 'corpus'])),
    file: v.optional(filled),
  }),
  v.check(({ id, command }) => (id ?? command) !== undefined, 'needs an "id" or a "command"'),
);
/** Free text would not do: "not signed yet" is text too. */
const signature = v.union(
  [fields({ by: filled, on: v.pipe(v.string(), v.isoDate('expected a date such as 2026-01-31')) }), v.literal(false)],
  'expected { by: who, on: 2026-01-31 }, or false',
);
const gateSchema = v.pipe(
  fields({
    name: filled,
    needs: v.nullish(v.array(needSchema, 'expected a list'), []),
    manual: v.optional(filled),
    signed: v.nullish(signature),
  }),
  v.check(
    ({ needs, manual }) => needs.length > 0 || manual !== undefined,
    'a gate with no "needs" and no "manual" would be met by nothing',
  ),
  v.check(
    ({ signed, manual }) => signed === undefined || signed === false || manual !== undefined,
    '"signed" goes with "manual", which says what was signed off',
  ),
);
const gatesSchema = fields({ gates: v.pipe(v.array(gateSchema), v.nonEmpty('is empty')) });

type Need = v.InferOutput<typeof needSchema>;
type GateEvidence = ReleaseGate['evidence'][number];
type GateRule = v.InferOutput<typeof gateSchema>;

export async function readGates(file: string): Promise<GateRule[]> {
  const data = await readDataFile(file, (path) => /^(name|id|by|on)$/i.test(String(path.at(-1))));
  try {
    return validate(gatesSchema, data.value).gates;
  } catch (error) {
    throw error instanceof InputError ? data.locate(error) : error;
  }
}

export function judgeGates(rules: readonly GateRule[], record: RunRecord): ReleaseGate[] {
  // The replay of one case is no evidence for the whole.
  const runs = runsOf(record).filter((run) => run.case === undefined);
  return rules.map(({ name, needs, manual, signed }) => {
    const results = needs.map((need) => evidenceFor(need, runs));
    const signOff = signed ? `signed off by ${signed.by} on ${signed.on}` : 'not signed off';
    const evidence = manual === undefined ? results : [...results, { isMet: !!signed, text: `${manual}: ${signOff}` }];
    const isPartial = results.length > 0 && results.every(({ isMet }) => isMet);
    return { name, status: evidence.every(({ isMet }) => isMet) ? 'MET' : isPartial ? 'PARTIAL' : 'NOT MET', evidence };
  });
}

function evidenceFor({ id, clock, cycles, command, file }: Need, all: RunRecord[]): GateEvidence {
  const what = [
    id,
    command && `soak ${command}`,
    file,
    clock && `on the ${clock} clock`,
    cycles && `with ${plural(cycles, 'cycle')} or more`,
  ].filter(Boolean);
  const answer = (isMet: boolean, text: string): GateEvidence => ({ isMet, text: `${what.join(' ')}: ${text}` });
  const isOfFile = ({ input = '' }: RunRecord): boolean =>
    !file || `${sep}${normalize(input)}`.endsWith(`${sep}${normalize(file)}`);
  const runs = all.filter((run) => (!command || run.command === command) && isOfFile(run));
  const named = runs.flatMap(({ results }) => results).filter((result) => id === undefined || isNamed(id, result.id));

  // A failure counts on any clock, and a pass elsewhere does not undo it.
  const bad =
    named.find((result) => result.verdict !== 'pass' && isFinished(result)) ??
    named.find((result) => !isFinished(result));
  if (bad)
    return answer(false, `${bad.id === id ? '' : `${bad.id} is `}${isFinished(bad) ? bad.verdict : 'not finished'}`);
  if (named.length === 0) return answer(false, 'no result');
  const [ofGuard] = runs
    .filter(({ results }) => results.some((each) => id === undefined || isNamed(id, each.id)))
    .flatMap(guardFindings);
  if (ofGuard) return answer(false, ofGuard.message);
  if (id === undefined && runs.some((run) => verdictOf(run) !== 'pass')) return answer(false, 'the run is incomplete');
  const fitting = new Set(
    named.filter((each) => (!clock || each.clock === clock) && each.cycles >= (cycles ?? 0)).map((each) => each.id),
  );
  const short = named.find((each) => !fitting.has(each.id));
  if (short) return answer(false, `${short.id} ran only ${plural(short.cycles, 'cycle')} on the ${short.clock} clock`);
  return answer(true, fitting.size > 1 ? `${fitting.size} pass` : 'pass');
}

/** `SOAK-3` does not stand for `SOAK-3a` here, as it does on the command line: one part would meet the whole. */
function isNamed(pattern: string, id: string): boolean {
  return pattern.toLowerCase() === id.toLowerCase() || picomatch.isMatch(id, pattern, { nocase: true });
}
