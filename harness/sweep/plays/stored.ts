// What a fault has left in the stores, beside what a healthy request stores. The policy `atomic` is judged by this.
import { messageOf } from '../../../basics/input/input-error.ts';
import { formatCommand } from '../../../basics/text.ts';
import { realTime } from '../../../basics/time/real-time.ts';
import { BlankList } from '../../stores/data/blank-list.ts';
import { anyVariation, sequenceBlanks } from '../../stores/data/blanks.ts';
import type { Item } from '../../stores/data/item.ts';
import { areOnlyTimes } from '../../stores/data/outcome.ts';
import { Pattern } from '../../stores/data/pattern.ts';
import { isHiddenBy, writesIn } from '../../stores/data/writes.ts';
import { pause } from '../eventually.ts';
import { awaitDetached } from '../learning/baseline.ts';
import type { Stage } from '../stage.ts';

/** Where `atomic` is only observed, a command that is sent again later than this is not waited for. */
const RESENDING_MS = 100;
/** How many more healthy requests may show that a value varies. */
const CLOSER_LOOKS = 8;

/** After the one request of a case with a fault. */
export async function readStored(stage: Stage): Promise<void> {
  const { testbed, facts, baseline, graceMs } = stage;
  const { stores } = testbed;
  const { sweepCase, replies, requests, missed } = facts;
  const reading = replies.find(({ who }) => who === 'the client')?.reading;
  const isFault = sweepCase.kind === 'store' || sweepCase.kind === 'fault';
  if (!isFault || missed || requests !== 1 || !stores.wasReset || !reading || reading.kind === 'unended') return;
  await stores.awaitLate(testbed, baseline.stores.late, graceMs);
  await stores.awaitRest(testbed, stage.requires('atomic') ? stage.backOffMs : RESENDING_MS);
  const unread = (error: unknown): undefined =>
    void facts.notes.push(`the store could not be read, so atomic is not judged: ${messageOf(error)}`);
  const changes = await stores.changes().catch(unread);
  facts.stored = changes && { changes, wasSuccess: reading.kind !== 'failed' };
}

/** Once the subject has recovered, so that healthy requests can show what one of them stores. */
export async function judgeStored(stage: Stage): Promise<void> {
  const { stores, timeline } = stage.testbed;
  const { stored, recoveries } = stage.facts;
  if (!stored || recoveries.some(({ readings }) => readings.at(-1)?.kind !== 'whole')) return;
  const { changes, wasSuccess } = stored;
  const isInDoubt = (pattern: Pattern): boolean => changes.length > 0 && !pattern.fits(changes);
  // What was learnt earlier may have a time in it.
  if (!stores.healthyChanges || isInDoubt(stores.healthyChanges))
    stores.healthyChanges = await timeline.leavingOut(() => learnChanges(stage, changes));
  const pattern = stores.healthyChanges;
  // A request that stores nothing puts nothing to the test.
  if (!pattern || pattern.items.length === 0) return;
  const as = pattern.fits(changes) ? 'after' : areOnlyTimes(changes) ? 'before' : 'neither';
  const strays = as === 'neither' ? (pattern.straysIn(changes) ?? []) : [];
  // A duration grows with a fault, as an amount does that is charged twice.
  if (strays.length > 0 && strays.every(({ hasVaried, isTime }) => hasVaried && !isTime))
    return leaveUnjudged(
      stage,
      strays,
      'differs from one healthy request to the next, and differed more after this fault',
    );
  stored.as = as;
  if (as === 'after' || (as === 'before' && !wasSuccess)) return;
  // What differs comes first, but the damage may be in what does not, such as the debit of half a transfer.
  const differing = pattern.differences(changes);
  const { expected, actual } = stores.comparison.describe({
    expected: [...new Set([...differing.expected, ...pattern.items])],
    actual: [...new Set([...differing.actual, ...changes])],
  });
  const lines = (lead: string, text: string): string[] =>
    text.split('\n').map((line, at) => `  ${(at === 0 ? lead : '').padEnd(10)}${line}`);
  stored.difference = [...lines('healthy', expected), ...lines('now', actual)].join('\n');
}

/** Nothing if healthy requests fail, or what they store cannot be compared. It looks closer at what `changes` differ in. */
async function learnChanges(stage: Stage, changes: Item[]): Promise<Pattern | undefined> {
  const { testbed, facts } = stage;
  const starts: number[] = [];
  const [first, second] = [await changesOfHealthy(stage), await changesOfHealthy(stage)];
  const spread = await changesOfHealthy(stage, starts);
  if (!first || !second || !spread) return undefined;
  const pattern = new Pattern(first);
  pattern.learn(second, anyVariation);
  pattern.learn(spread, sequenceBlanks(starts));
  if (!pattern.fits(second)) {
    facts.notes.push(
      'two healthy requests do not store the same, so atomic is not judged; name what differs with --ignore',
    );
    return undefined;
  }
  for (let look = 0; look < CLOSER_LOOKS; look++) {
    const strays = pattern.straysIn(changes) ?? [];
    // A time in whole seconds is seen to vary only in the next.
    const needsTick = look === 0 && strays.some(({ isTime, hasVaried }) => isTime && !hasVaried);
    if (!needsTick && !strays.some(({ hasVaried }) => hasVaried)) break;
    if (needsTick) await pause(testbed, 1000 - (realTime.epochMs() % 1000));
    pattern.learn((await changesOfHealthy(stage)) ?? [], anyVariation);
  }
  const blanks = new BlankList();
  blanks.add(pattern.blanks);
  if (stage.requires('atomic')) facts.notes.push(...blanks.notes);
  const writes = writesIn([[], first].map((each) => ({ changes: each, span: first[0]?.span ?? [0, 0] })));
  const hidden = writes.filter((write) => isHiddenBy(write, blanks.all));
  const isBlind = writes.every((write) => write.isStamp || hidden.includes(write));
  // A second charge in a new row would show as a second row.
  const atRisk = hidden.filter(({ isReplacement, isTable }) => isBlind || isReplacement || !isTable);
  if (atRisk.length === 0) return pattern;
  leaveUnjudged(
    stage,
    atRisk,
    'differs so much from one healthy request to the next that a second charge would not show',
  );
  return undefined;
}

async function changesOfHealthy(stage: Stage, sequenceStarts?: number[]): Promise<Item[] | undefined> {
  const { testbed, baseline, graceMs } = stage;
  const { stores } = testbed;
  stores.resetAtNextRequest();
  stores.sequenceStarts = sequenceStarts;
  const probe = stage.request();
  stores.sequenceStarts = undefined;
  const { reading } = await stage.awaitReply(probe, 'the client');
  await awaitDetached(testbed, baseline, graceMs);
  stores.resetAtNextRequest();
  return reading.kind === 'whole' && stores.wasReset ? stores.changes() : undefined;
}

function leaveUnjudged(stage: Stage, values: { place: string }[], why: string): void {
  const places = [...new Set(values.map(({ place }) => place))];
  const flags = formatCommand(places.flatMap((place) => ['--ignore', place]));
  const words = `atomic is not judged, since ${places.join(' and ')} ${why}; make it repeat or, if it does not matter, pass ${flags}`;
  if (stage.requires('atomic')) stage.facts.unreadable ??= words;
  else stage.facts.notes.push(words);
}
