// Follows a plan through one order, and notices when the subject does not offer what the plan expects.
import { vacuous } from '../../assertions/verdict.ts';
import { seededRandom } from '../../basics/input/seed.ts';
import type { Footprint } from '../stores/relay/conversation.ts';
import { isAsleep, stillAsleep } from './reduction.ts';
import type { OrderPlan } from './search.ts';

/** Gives the index of the step to take. It is asked once more, with no options, when the order ends. */
export type Chooser = (offers: readonly Offer[], lastFootprint?: Footprint) => number;

export interface Offer {
  name: string;
  kind: 'start' | 'read' | 'other';
}

/** A read that comes again more often than this in a burst is polling for a write. */
const MOST_ALIKE_READS = 5;

export function chooserFor(plan: OrderPlan, seed: number): Chooser {
  const { way = [], moves = [], isWhole, departures = [], dice, isBurst } = plan;
  const random = dice === undefined ? undefined : seededRandom(seed, dice);
  const left = [...departures];
  const taken: string[] = [];
  let movesTaken = 0;
  let { asleep = {} } = plan;

  const choose: Chooser = (offers) => {
    const options = offers.map(({ name }) => name);
    const [known, move] = [way[taken.length], moves[movesTaken]];
    const offered = options.length > 0 ? `could take ${options.join(' or ')}` : 'had ended';
    const strayed = (expected: string): Error =>
      vacuous(
        `the subject is not deterministic${moves.length > 0 ? ', or has changed since this case was found' : ''}: ` +
          `${taken.length > 0 ? `after ${taken.join('/')}` : 'at its start'} the order ${offered}, but ${expected}`,
      );
    if (known) {
      if (String(known.options) === String(options)) return known.taken;
      throw strayed(`an earlier one could take ${known.options.join(' or ')} there`);
    }
    if (move !== undefined) {
      const index = options.findIndex((option) => option.toLowerCase() === move.toLowerCase());
      if (index === -1) throw strayed(`the case goes on with ${move}`);
      movesTaken++;
      return index;
    }
    if (isWhole && options.length > 0) throw strayed('the case ends there');
    const due = left.findIndex((departure) => departure.step <= taken.length && options.includes(departure.move));
    if (due !== -1) return options.indexOf(left.splice(due, 1)[0]?.move ?? '');
    const isEarlyRead = ({ name, kind }: Offer): boolean =>
      kind === 'read' && taken.filter((each) => each === name).length < MOST_ALIKE_READS;
    const early = isBurst && (offers.find(({ kind }) => kind === 'start') ?? offers.find(isEarlyRead));
    if (early) return offers.indexOf(early);
    const awake = [...options.keys()].filter((index) => !isAsleep(asleep, options[index]));
    return awake[Math.floor((random?.() ?? 0) * awake.length)] ?? 0;
  };
  return (offers, lastFootprint) => {
    if (taken.length >= way.length) asleep = stillAsleep(asleep, lastFootprint);
    const index = choose(offers);
    taken.push(offers[index]?.name ?? '');
    return index;
  };
}
