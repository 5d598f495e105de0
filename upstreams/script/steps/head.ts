import * as v from 'valibot';
import { InputError } from '../../../input/input-error.ts';
import { fields, wholeNumber } from '../../../input/validate.ts';
import { headers } from '../headers.ts';
import { defineStep } from '../step.ts';

const HTTP1_ONLY = /^(connection|keep-alive|proxy-connection|transfer-encoding|upgrade)$/;

export default defineStep({
  name: 'head',
  summary: "The response's status and headers.",
  argument: v.optional(fields({ status: v.optional(wholeNumber(200, 599)), headers: v.optional(headers) }), {}),
  build(argument, place) {
    if (place.hasHead || place.messages > 0) throw new InputError('a response has one head, before its data');
    const stranger =
      place.version === 'http2' && Object.keys(argument.headers ?? {}).find((name) => HTTP1_ONLY.test(name));
    if (stranger) throw new InputError('HTTP/2 forbids this header', ['headers', stranger]);
    place.hasHead = true;
    return { description: `sends the head, ${argument.status ?? 200}`, run: (exchange) => exchange.addHead(argument) };
  },
});
