// The first code in a scenario's process, through NODE_OPTIONS: the network guard, then the clock.
// The scenario's threads and Node children inherit it, and with it the guard.
import { installVirtualClock, type VirtualClock } from '../run/virtual-clock.ts';
import { GuardPolicy } from './guard-policy.ts';
import { installGuard } from './guard.ts';

const { SOAK_SCRATCH: scratch, SOAK_CLOCK: clock } = process.env;
if (scratch === undefined) throw new Error('this module is for the processes that soak starts');
// No one would drive the clock of a child.
delete process.env.SOAK_CLOCK;

export const guardPolicy = new GuardPolicy(scratch);
installGuard(guardPolicy);

export const virtualClock: VirtualClock | undefined = clock === 'virtual' ? installVirtualClock() : undefined;
