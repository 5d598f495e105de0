import { durationMs, formatDuration } from '../../input/duration.ts';
import { defineStep } from '../script/step.ts';

export default defineStep({
  name: 'delay',
  summary: 'Waits this long.',
  argument: durationMs,
  isFault: true,
  outlivesResponse: true,
  build: (ms) => ({ description: `waits ${formatDuration(ms)}`, run: (exchange) => exchange.sleep(ms) }),
});
