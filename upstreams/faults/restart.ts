import * as v from 'valibot';
import { durationMs, formatDuration } from '../../input/duration.ts';
import { defineStep } from '../script/step.ts';

export default defineStep({
  name: 'restart',
  summary: 'Drops every connection, and listens on the same port again after this long.',
  argument: v.optional(durationMs, 0),
  isFault: true,
  ends: 'script',
  outlivesResponse: true,
  build: (ms) => ({
    description: `restarts${ms > 0 ? `, and is down for ${formatDuration(ms)}` : ''}`,
    run: (exchange) =>
      exchange.afterSending(() => {
        exchange.breakOff();
        exchange.stage.listener.goDown(ms);
      }),
  }),
});
