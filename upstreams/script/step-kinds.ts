import { badTrailers } from '../faults/bad-trailers.ts';
import { close } from '../faults/close.ts';
import { cutFrame } from '../faults/cut-frame.ts';
import { cutMessage } from '../faults/cut-message.ts';
import { delay } from '../faults/delay.ts';
import { drip } from '../faults/drip.ts';
import { duplicate } from '../faults/duplicate.ts';
import { extra } from '../faults/extra.ts';
import { goaway } from '../faults/goaway.ts';
import { hold } from '../faults/hold.ts';
import { junk } from '../faults/junk.ts';
import { omitTrailers } from '../faults/omit-trailers.ts';
import { refuse } from '../faults/refuse.ts';
import { reset } from '../faults/reset.ts';
import { restart } from '../faults/restart.ts';
import { rst } from '../faults/rst.ts';
import { stall } from '../faults/stall.ts';
import { status } from '../faults/status.ts';
import { stopReading } from '../faults/stop-reading.ts';
import { trailersOnly } from '../faults/trailers-only.ts';
import { wireJunk } from '../faults/wire-junk.ts';
import { wrongLength } from '../faults/wrong-length.ts';
import type { StepKind } from './step.ts';
import { end } from './steps/end.ts';
import { head } from './steps/head.ts';
import { receive } from './steps/receive.ts';
import { send } from './steps/send.ts';

export const STEP_KINDS: readonly StepKind[] = [
  head,
  send,
  receive,
  end,
  delay,
  hold,
  stall,
  drip,
  close,
  reset,
  cutMessage,
  cutFrame,
  junk,
  wireJunk,
  duplicate,
  extra,
  wrongLength,
  status,
  rst,
  goaway,
  omitTrailers,
  badTrailers,
  trailersOnly,
  stopReading,
  refuse,
  restart,
];
