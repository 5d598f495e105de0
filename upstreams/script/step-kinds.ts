import { delay } from '../faults/delay.ts';
import { hold } from '../faults/hold.ts';
import { status } from '../faults/status.ts';
import type { StepKind } from './step.ts';
import { end } from './steps/end.ts';
import { head } from './steps/head.ts';
import { receive } from './steps/receive.ts';
import { send } from './steps/send.ts';

export const STEP_KINDS: readonly StepKind[] = [head, send, receive, end, delay, hold, status];
