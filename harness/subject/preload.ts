// The first code in a scenario's process, through NODE_OPTIONS: the network guard, then the clock.
// The scenario's threads and Node children inherit it, and with it the guard.
import { isMainThread } from 'node:worker_threads';
import { followClock } from '../run/shared-clock.ts';
import { installVirtualClock, type VirtualClock } from '../run/virtual-clock.ts';
import { GuardPolicy } from './guard-policy.ts';
import { installGuard } from './guard.ts';

const { SOAK_SCRATCH: scratch, SOAK_CLOCK: clock, SOAK_CENSUS: census } = process.env;
if (scratch === undefined) throw new Error('this module is for the processes that soak starts');
// A child gets a clock only from run.spawn(), which names the one to follow.
if (clock === 'virtual') delete process.env.SOAK_CLOCK;

export const guardPolicy = new GuardPolicy(scratch);
installGuard(guardPolicy);

export const virtualClock: VirtualClock | undefined = clock === 'virtual' ? installVirtualClock() : undefined;
const followed = clock?.includes('+') && isMainThread ? followClock(clock, installVirtualClock) : undefined;
if (census && isMainThread)
  void import('./census-link.ts').then(({ joinCensus }) => joinCensus(Number(census), followed));
