// Healthy dsh conversations with made-up content and fixed times, and the rows that the bug family adds to them.
import type { CorpusFormat, LogEvent } from 'soak-harness';

export const STARTED_AT = 1_700_000_000_000;

function chunk(turn: unknown, text: string): LogEvent {
  return { type: 'assistant/chunk', data: { turn, step: 1, chunk: { type: 'text-delta', index: 0, text } } };
}

function closers(turn: unknown, kind: string): LogEvent[] {
  return [
    { type: 'step/end', data: { turn, step: 1 } },
    { type: 'turn/end', data: { turn, reason: { kind } } },
  ];
}

/** It has six events, and one more for each piece of its answer. */
function wholeTurn(turn: number, pieces = ['lorem ', 'ipsum']): LogEvent[] {
  const message = (role: string, text: string, source: object): object => ({
    id: `${role}-${turn}`,
    role,
    content: [{ type: 'text', text }],
    source,
  });
  const answer = message('assistant', pieces.join(''), { kind: 'model', provider: 'none', model: 'none' });
  return [
    { type: 'turn/start', data: { turn } },
    { type: 'user/message', data: message('user', `question ${turn}`, { kind: 'user' }), surfaceOp: 'append' },
    { type: 'step/start', data: { turn, step: 1 } },
    ...pieces.map((text) => chunk(turn, text)),
    { type: 'assistant/message', data: { turn, step: 1, message: answer }, surfaceOp: 'append' },
    ...closers(turn, 'completed'),
  ];
}

function log(...turns: LogEvent[][]): LogEvent[] {
  return turns.flat().map(({ type, ...rest }, seq) => ({ type, seq, time: STARTED_AT + seq, ...rest }));
}

const interrupted = (turn: number): LogEvent[] => [...wholeTurn(turn).slice(0, 5), ...closers(turn, 'interrupted')];

export const LOGS = {
  // Events 0 to 23. Turns start at 0, 8 and 16.
  closed: log(wholeTurn(1), wholeTurn(2), wholeTurn(3)),
  // Events 0 to 21. The last turn/end is event 15.
  open: log(wholeTurn(1), wholeTurn(2), wholeTurn(3).slice(0, 6)),
  packed: log(wholeTurn(1, ['a ', 'run ', 'of ', 'five ', 'deltas']), wholeTurn(2, ['größer ', 'als ', 'zwei'])),
  // The second turn is closed as interrupted by event 14.
  interrupted: log(wholeTurn(1), interrupted(2), wholeTurn(3)),
  'interrupted-last': log(wholeTurn(1), interrupted(2)),
};

const turnOf = ({ data }: LogEvent): unknown => (data as { turn?: number }).turn;
const after = (previous: LogEvent, events: LogEvent[]): LogEvent[] =>
  events.map(({ type, data }) => ({ type, seq: 0, time: previous.time, data }));

export const INSERTS: CorpusFormat['inserts'] = {
  'end-seed': (previous) => after(previous, [{ type: 'session/end-seed', data: {} }]),
  closers: (previous) => after(previous, closers(turnOf(previous), 'interrupted')),
  chunk: (previous) => after(previous, [chunk(turnOf(previous), 'late')]),
};
