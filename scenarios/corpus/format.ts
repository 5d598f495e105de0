// dsh's conversation logs, as the corpus gate needs to know them.
import { fileURLToPath } from 'node:url';
import type { CorpusFormat } from 'soak-harness';
import { batchesOf, framesOf, HEADER, plainParts } from './encoder.ts';
import { INSERTS, LOGS } from './logs.ts';
import { Official } from './official.ts';

const PLAIN = `_no-cwd/${HEADER.id}/session.jsonl`;
const ZSTD = `${PLAIN}.zstd`;

function readerIn(folder: string, version?: string): CorpusFormat['readers'][string] {
  let official: Official | undefined;
  return (file, root) => (official ??= new Official(folder, version)).read(file, root);
}

export default {
  logs: LOGS,
  inserts: INSERTS,
  encodings: {
    plain: { path: PLAIN, encode: (events) => plainParts(batchesOf(events)) },
    zstd: { path: ZSTD, encode: (events) => framesOf(plainParts(batchesOf(events))) },
    'frame-each': { path: ZSTD, encode: (events) => framesOf(plainParts(events.map((event) => [event]))) },
    'one-frame': { path: ZSTD, encode: (events) => framesOf([plainParts(batchesOf(events)).join('')]) },
  },
  readers: {
    '0.1.0-rc.8': readerIn(fileURLToPath(new URL('.', import.meta.url)), '0.1.0-rc.8'),
    '0.0.1-rc.1': readerIn(fileURLToPath(new URL('older', import.meta.url)), '0.0.1-rc.1'),
    local: readerIn(process.env.DSH_READER ?? '.'),
  },
} satisfies CorpusFormat;
