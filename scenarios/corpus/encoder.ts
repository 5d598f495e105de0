// Writes dsh's format without its writer, which would refuse a corrupt log. A test holds the two to the same bytes.
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import type { LogEvent } from 'soak-harness';
import { STARTED_AT } from './logs.ts';

export const HEADER = { version: 0, id: 'corpus', createdAt: STARTED_AT, delegationDepth: 0 };
const SHORTEST_PACKED_RUN = 3;

const { zstdCompress, constants } = zlib as unknown as {
  zstdCompress?: (text: string, options: object, done: (error: Error | null, frame: Buffer) => void) => void;
  constants: { ZSTD_c_checksumFlag: number };
};
if (!zstdCompress)
  throw new Error(
    `the dsh corpus needs zstd, which came with Node 22.15 and 23.8; this is Node ${process.versions.node}`,
  );
const compress = promisify(zstdCompress);

interface Delta extends LogEvent {
  seq: number;
  time: number;
  data: { turn: number; step: number; chunk: { index: number; text: string } };
}

/** Splits a list wherever `belongs` is false of two neighbours. */
function runsOf(events: LogEvent[], belongs: (previous: LogEvent, next: LogEvent) => boolean): LogEvent[][] {
  const starts = events.flatMap((event, index) =>
    index > 0 && belongs(events[index - 1] ?? {}, event) ? [] : [index],
  );
  return starts.map((start, index) => events.slice(start, starts[index + 1]));
}

const follows = (previous: LogEvent, next: LogEvent): boolean => next.seq === Number(previous.seq) + 1;

/** A writer flushes at the end of a turn. A break in the numbers is another writer's flush. */
export function batchesOf(events: LogEvent[]): LogEvent[][] {
  return runsOf(events, (previous, next) => previous.type !== 'turn/end' && follows(previous, next));
}

function packed(batch: LogEvent[]): LogEvent[] {
  return runsOf(batch, (previous, next) => previous.type === 'assistant/chunk' && next.type === previous.type).flatMap(
    (run) => {
      const deltas = run as Delta[];
      const [first] = deltas;
      if (!first || run.length < SHORTEST_PACKED_RUN) return run;
      const { turn, step, chunk } = first.data;
      const dt = deltas.slice(1).map(({ time }, index) => time - (deltas[index]?.time ?? 0));
      const texts = deltas.map(({ data }) => data.chunk.text);
      return [
        {
          type: 'text-chunks',
          seq0: first.seq,
          time0: first.time,
          data: { turn, step, index: chunk.index, dt, texts },
        },
      ];
    },
  );
}

/** The header, and then each batch, as lines of JSON. */
export function plainParts(batches: LogEvent[][]): string[] {
  return [[{ type: 'session', ...HEADER }], ...batches.map(packed)].map((rows) =>
    rows.map((row) => `${JSON.stringify(row)}\n`).join(''),
  );
}

export function framesOf(parts: string[]): Promise<Buffer[]> {
  return Promise.all(parts.map((text) => compress(text, { params: { [constants.ZSTD_c_checksumFlag]: 1 } })));
}
