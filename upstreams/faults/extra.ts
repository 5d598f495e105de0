import { InputError } from '../../input/input-error.ts';
import { message, prepareMessage } from '../script/message.ts';
import { defineStep, type Place } from '../script/step.ts';

export function requireRoomForMore({ isRpc, rules }: Place): void {
  // Two protobuf messages in one body would be read as one.
  if (isRpc && !rules.framed) throw new InputError('the body of a unary Connect call is its one message');
}

export default defineStep({
  name: 'extra',
  summary: 'Sends a message that does not belong, even where the method returns only one.',
  argument: message,
  isFault: true,
  build(value, place) {
    requireRoomForMore(place);
    place.hasHead = true;
    return { description: 'sends an extra message', run: prepareMessage(value, place) };
  },
});
