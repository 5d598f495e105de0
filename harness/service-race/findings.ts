// The words of what `soak race` finds.
import type { Finding, OrderStep } from '../../assertions/verdict.ts';
import { formatCommand, plural } from '../../basics/text.ts';
import { formatDuration } from '../../basics/time/milliseconds.ts';
import type { Comparison } from '../stores/data/outcome.ts';
import type { Run } from './one-run.ts';
import { describeReply, replyGroup } from './replies.ts';
import type { Actor, RaceSettings } from './settings.ts';
import type { Judgement } from './yardstick.ts';

/** A correct service may answer these while another request has its lock. */
const BUSY = [412, 423, 425, 503];

export function findingOfDifference(
  { nearest, isOnlyInIds, ...differences }: Extract<Judgement, { kind: 'differs' }>,
  { replies }: Run,
  comparison: Comparison,
): Finding {
  const order = nearest.map(({ name }) => name).join(', then ') || 'that none runs';
  const ids = isOnlyInIds ? ', which differs in which ids are alike' : '';
  const [busy] = [...replies].flatMap(([name, { status = 0 }]) =>
    BUSY.includes(status) && differences.actual.some(({ group }) => group === replyGroup(name)) ? status : [],
  );
  const advice = busy ? `. If a ${busy} means that the request never ran, pass --refusal ${busy}` : '';
  const message = `serial: no one-at-a-time order gives this result. The nearest is ${order}${ids}${advice}`;
  return { verdict: 'fail', invariant: 'serial', message, ...comparison.describe(differences) };
}

/** A call more or less may be a double charge or a lost refund, or only a cache that two requests have missed. */
export function doubtOfCalls(
  { calls: raced, replies }: Run,
  { order, calls: [serial = raced] }: { order: Actor[]; calls: Run['calls'][] },
): string {
  const hasRefused = [...replies.keys()].some((each) => !order.some(({ name }) => name === each));
  const name = [...raced.keys(), ...serial.keys()].find((each) => raced.get(each) !== serial.get(each)) ?? '';
  return `${name} got ${plural(raced.get(name) ?? 0, 'call')} other than GET in one order, and ${serial.get(name) ?? 0} one at a time${hasRefused ? ', without the request that was refused' : ''}; if that is a charge made twice or lost, pass --compare-calls, and if it does no harm, ${formatCommand(['--ignore', name])}`;
}

/** For an order that did not come to its end. One at a time, every request had. */
export function findingOfHalt(given: Finding, isReplay: boolean): Finding {
  const finding = { ...given, at: undefined };
  if (finding.verdict !== 'fail')
    return {
      ...finding,
      message: `${finding.message}. ${isReplay ? 'Check the id, or run the whole race' : 'If it sleeps where that cannot be seen, set --quiet above that'}`,
    };
  const invariant = finding.process === 'ended' ? 'alive' : 'serial';
  return { ...finding, invariant, message: `${invariant}: ${finding.message}` };
}

/** Puts each actor's request at its first step, and its reply after its last. */
export function withReplies(
  finding: Finding,
  { replies }: Run,
  { actors, jumpMs = 0, instances }: RaceSettings,
): Finding {
  if (!finding.order) return finding;
  const steps = finding.order.steps.map((step, index, all): OrderStep => {
    const actor = actors.find(({ name }) => name === step.cell?.action);
    if (!actor || !step.cell) return step;
    const isOwn = ({ cell }: OrderStep): boolean => cell?.action === actor.name;
    const label = actor.request
      ? `${actor.label}${instances > 1 ? `, to instance ${actor.instance + 1}` : ''}`
      : `${actor.label} ${formatDuration(jumpMs)}`;
    const reply = all.findLastIndex(isOwn) === index ? replies.get(actor.name) : undefined;
    const text = all.findIndex(isOwn) === index ? label : step.cell.text;
    return { ...step, cell: { ...step.cell, text, reply: reply && describeReply(reply) } };
  });
  return { ...finding, order: { ...finding.order, steps } };
}
