import * as v from 'valibot';
import { fields } from '../../../input/validate.ts';
import { headers } from '../headers.ts';
import { defineStep } from '../step.ts';

/** A response ends by itself after its last step. This step is for trailers, and for faults between calls. */
export const end = defineStep({
  name: 'end',
  argument: v.nullish(fields({ trailers: v.optional(headers) }), {}),
  endsResponse: true,
  build: (outcome) => ({ description: 'ends the response', run: (exchange) => exchange.finish(outcome) }),
});
