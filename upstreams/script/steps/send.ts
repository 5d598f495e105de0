import { InputError } from '../../../input/input-error.ts';
import { message, prepareMessage } from '../message.ts';
import { defineStep } from '../step.ts';

export const send = defineStep({
  name: 'send',
  argument: message,
  build(value, place) {
    if (place.messages > 0 && place.rules.shape?.responseStream === false) {
      throw new InputError('this method returns one message');
    }
    const bytesFor = prepareMessage(value, place);
    return { description: '', run: (exchange) => exchange.write(bytesFor(exchange)) };
  },
});
