import * as v from 'valibot';
import { durationMs, formatDuration } from '../../input/duration.ts';
import { defineStep } from '../script/step.ts';

export default defineStep({
  name: 'refuse',
  summary: 'Refuses new connections for this long, or until told to accept them. Open ones carry on.',
  argument: v.optional(durationMs),
  isFault: true,
  outlivesResponse: true,
  build: (ms) => ({
    description: `refuses connections${ms === undefined ? '' : ` for ${formatDuration(ms)}`}`,
    run: ({ stage }) => stage.listener.refuse(ms),
  }),
});
