// Decides which order runs next, from the seed and the orders so far alone. So a new process can carry a search on.
import type { OrderStep } from '../../assertions/verdict.ts';
import { seededRandom } from '../../basics/input/seed.ts';
import { ChoiceTree, departuresOf, idOf, type Choice } from '../cases/choices.ts';
import { Reduction, type Asleep, type TakenStep } from './reduction.ts';

export interface Step extends TakenStep {
  /** What was done, in words. */
  text: string;
  cell?: OrderStep['cell'];
}

export interface PlayedOrder {
  steps: Step[];
  /** False if it stopped while there may have been steps left. */
  isWhole: boolean;
  /** `unsound` for a finding that is no failure of the subject's, such as a replay that took another path. */
  outcome: 'pass' | 'fail' | 'unsound';
  /** Names the check that failed. */
  symptom?: string;
  /** What must happen in some order, and whether it did in this one. */
  sometimes: Record<string, boolean>;
}

/** How to play one order. Where it says nothing, the plain step is taken. */
export interface OrderPlan {
  /** Steps that an earlier order found on offer. They must be on offer again. */
  way?: Choice[];
  /** The steps of a case's id. */
  moves?: string[];
  /** No step may be left after those. */
  isWhole?: boolean;
  /** Each is taken at its step, or as soon after as it can be. */
  departures?: { step: number; move: string }[];
  /** Names the random sequence that picks the steps after the way. */
  dice?: string;
  /** Every action starts, and reads, before any writes. */
  isBurst?: boolean;
  /** The steps to put off, from the end of the way on. */
  asleep?: Asleep;
  needsNewProcess?: boolean;
}

export interface SearchSettings {
  seed: number;
  /** Tells this search's random sequence from another's. */
  key: string;
  budget: number;
  startsWithBurst?: boolean;
  /** Set by --case. */
  only?: OrderPlan;
}

export interface Conclusion {
  /** How many distinct orders ran, shrinking aside. */
  orders: number;
  isExhausted: boolean;
  /** The order to report, if not all passed. */
  worst?: PlayedOrder;
  shrunk?: { from: number; isFewest: boolean };
  /** What `worst` did when it was played again in a new process. */
  again?: PlayedOrder;
}

type Search<Result> = Generator<OrderPlan, Result, PlayedOrder>;
type Pick = (count: number) => number;

/** Shrinking gets this many orders even where the race itself has a small budget. */
const LEAST_SHRINK_BUDGET = 50;

export function* search({ seed, key, budget, startsWithBurst, only }: SearchSettings): Search<Conclusion> {
  if (only) {
    const order = yield only;
    return { orders: 1, isExhausted: false, worst: order.outcome === 'pass' ? undefined : order };
  }
  const random = seededRandom(seed, key);
  const pick: Pick = (count) => Math.floor(random() * count);
  const tree = new ChoiceTree();
  const reduction = new Reduction();
  const played: PlayedOrder[] = [];
  let orders = 0;
  while (orders < budget && !tree.isExhausted) {
    // Most races need one or two departures, so those orders come first. The second half is for the deep ones.
    const isNear = orders < budget / 2;
    const plan = isNear ? { way: tree.nearest(pick) } : { way: tree.walk(pick), dice: `${key}/${orders}` };
    const isBurst = startsWithBurst && orders === 0;
    const order = yield isBurst ? { isBurst } : { ...plan, asleep: reduction.asleepAt(plan.way ?? []) };
    tree.add(order.steps, reduction.add(order.steps));
    orders = played.push(order);
    if (order.outcome === 'pass') continue;
    const found = { orders, isExhausted: false, worst: order };
    if (order.outcome === 'unsound' || order.steps.length === 0) return found;
    // An order that was left out may be the same as a failing one, with fewer departures.
    for (const { steps } of played) tree.add(steps);
    const { best, isFewest } = yield* shrink(order, tree, pick, Math.max(budget, LEAST_SHRINK_BUDGET));
    const again = yield { way: best.steps, isWhole: best.isWhole, needsNewProcess: true };
    return { ...found, worst: best, shrunk: { from: departuresOf(order.steps), isFewest }, again };
  }
  return { orders, isExhausted: tree.isExhausted };
}

/** Tries every order with fewer departures, fewest first. Where those are too many, it drops departures one by one. */
function* shrink(
  found: PlayedOrder,
  tree: ChoiceTree,
  pick: Pick,
  budget: number,
): Search<{ best: PlayedOrder; isFewest: boolean }> {
  for (let tried = 0; tried < budget; tried++) {
    const way = tree.nearest(pick, departuresOf(found.steps));
    if (!way) return { best: found, isFewest: true };
    const order = yield { way };
    if (order.outcome === 'fail') return { best: order, isFewest: true };
    if (order.outcome === 'unsound') return { best: found, isFewest: false };
    tree.add(order.steps);
  }
  let best = found;
  for (let dropped = departuresOf(best.steps) - 1; dropped >= 0; dropped--) {
    const all = best.steps.flatMap((each, step) => (each.taken > 0 ? [{ step, move: idOf([each]) }] : []));
    // The later departures stay at their steps, or move up into the gap.
    for (const shift of dropped === all.length - 1 ? [0] : [0, 1]) {
      const later = all.slice(dropped + 1).map(({ step, move }) => ({ step: step - shift, move }));
      const order = yield { departures: [...all.slice(0, dropped), ...later] };
      if (order.outcome !== 'fail') continue;
      [best, dropped] = [order, departuresOf(order.steps)];
      break;
    }
  }
  return { best, isFewest: false };
}

/** Brings a search to where these orders left it. */
export function resume(
  settings: SearchSettings,
  orders: readonly PlayedOrder[],
): { search: Search<Conclusion>; next: IteratorResult<OrderPlan, Conclusion> } {
  const resumed = search(settings);
  let next = resumed.next();
  for (const order of orders) next = resumed.next(order);
  return { search: resumed, next };
}
