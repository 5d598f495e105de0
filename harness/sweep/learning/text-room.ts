// Learns what other text a subject passes on. It is the control of the cases with hard, short or large text.
import { isRecord } from '../../../basics/input/validate.ts';
import type { ParsedStep } from '../../../upstreams/engine/build-steps.ts';
import { countOf, textOf, wordsOf, type Answer } from '../replies/answer.ts';
import type { Target } from '../cases/case.ts';
import { carries } from '../replies/content.ts';
import { WordFinder } from '../replies/word-finder.ts';
import { withInserted, withInflated } from '../shapes/steps.ts';
import type { TextRoom } from '../shapes/texts.ts';
import { requestAt, type Testbed } from '../testbed.ts';

const TRIAL = ['soakfirst', 'soaksecond'];

interface Healthy {
  main: Target;
  answer: Answer;
  messages: unknown[];
  reply: string;
}

export async function learnTextRoom(
  testbed: Testbed,
  { main, answer, messages, reply }: Healthy,
  ms: number,
): Promise<TextRoom> {
  const words = messages.map((message) => wordsOf(textOf(message)));
  const counts = countOf(words.flat());
  const shown = new Set(new WordFinder(counts.keys()).allIn(reply));
  const marks = words.map((own) => own.findLast((word) => counts.get(word) === 1 && shown.has(word)));
  const marked = [...marks.keys()].filter((index) => marks[index] !== undefined);
  const room = {
    marks,
    model: marked[(marked.length - 1) >> 1] ?? -1,
    canInflate: false,
    canInsert: false,
    canJoin: false,
    isEscaped: false,
  };
  room.isEscaped = main.hasFinish || (isRecord(messages[room.model]) && !(messages[room.model] instanceof Uint8Array));
  if (room.model === -1) return room;

  const { upstreams } = testbed;
  const replyTo = async (change: (steps: ParsedStep[]) => ParsedStep[]): Promise<string> => {
    upstreams.rewrite = (steps, route) => (route === main.route ? change(steps) : steps);
    const received = await requestAt(testbed, main, ms);
    upstreams.heal();
    const isSound = received.isOver && answer.read(received).kind !== 'failed' && answer.shareIn(received.text) >= 1;
    return isSound ? received.text : '';
  };
  room.canInflate = carries(await replyTo((steps) => withInflated(steps, room, TRIAL.join(' '))), TRIAL);
  const longer =
    room.canInflate && messages.length > 1 ? await replyTo((steps) => withInserted(steps, room, TRIAL)) : '';
  room.canInsert = carries(longer, TRIAL);
  room.canJoin = carries(longer, [TRIAL.join('')], { isExact: true });
  return room;
}
