# Each corrupt case is one line. `expect` is what 0.1.0-rc.8 does, and `want` what a fix should do instead.
format: format.ts
readers: [0.1.0-rc.8]
# prettier-ignore
cases:
  # Healthy logs
  - { id: healthy.zstd, log: closed, encoding: zstd, changesFile: false }
  - { id: healthy.plain, log: closed, encoding: plain, changesFile: false }
  - { id: adjacent-frames, log: closed, encoding: frame-each }
  - { id: packed-rows.zstd, log: packed, encoding: zstd }
  - { id: packed-rows.plain, log: packed, encoding: plain }
  - { id: open-turn.zstd, log: open, encoding: zstd, changesFile: true }
  - { id: open-turn.plain, log: open, encoding: plain, changesFile: true }
  - { id: older-release, log: packed, encoding: zstd, file: written-by-0.0.1-rc.1.jsonl.zstd }

  # The shapes with a turn/end after them
  - { id: recovery-pair.before.zstd, log: closed, encoding: zstd, shape: repeat-seq, at: 8, with: end-seed, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 10 (expected 9, got 8)' }
  - { id: recovery-pair.before.plain, log: closed, encoding: plain, shape: repeat-seq, at: 8, with: end-seed, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 10 (expected 9, got 8)' }
  - { id: replayed-prefix.before.zstd, log: closed, encoding: zstd, shape: replay-prefix, at: 12, count: 4, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 13 (expected 12, got 8)' }
  - { id: replayed-prefix.before.plain, log: closed, encoding: plain, shape: replay-prefix, at: 12, count: 4, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 13 (expected 12, got 8)' }
  - { id: overlapping-closers.before.zstd, log: closed, encoding: zstd, shape: overlap-writers, at: 12, with: closers, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 15 (expected 14, got 12)' }
  - { id: overlapping-closers.before.plain, log: closed, encoding: plain, shape: overlap-writers, at: 12, with: closers, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 15 (expected 14, got 12)' }
  - { id: stale-cursor.before.zstd, log: closed, encoding: zstd, shape: rewind-cursor, at: 8, count: 3, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 9 (expected 8, got 5)' }
  - { id: stale-cursor.before.plain, log: closed, encoding: plain, shape: rewind-cursor, at: 8, count: 3, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 9 (expected 8, got 5)' }

  # The same after the last turn/end: a misleading error, or a silent loss
  - { id: recovery-pair.after.zstd, log: open, encoding: zstd, shape: repeat-seq, at: 16, with: end-seed, expect: rejected, error: 'corrupt Zstandard session log: complete frame contains a torn JSONL record', wantError: seq gap }
  - { id: recovery-pair.after.plain, log: open, encoding: plain, shape: repeat-seq, at: 16, with: end-seed, expect: lost, changesFile: true, want: rejected }
  - { id: replayed-prefix.after.zstd, log: open, encoding: zstd, shape: replay-prefix, at: 20, count: 4, expect: rejected, error: 'corrupt Zstandard session log: complete frame contains a torn JSONL record', wantError: seq gap }
  - { id: replayed-prefix.after.plain, log: open, encoding: plain, shape: replay-prefix, at: 20, count: 4, expect: lost, changesFile: true, want: rejected }
  - { id: overlapping-closers.after.zstd, log: open, encoding: zstd, shape: overlap-writers, at: 20, with: closers, expect: rejected, error: 'corrupt Zstandard session log: complete frame contains a torn JSONL record', wantError: seq gap }
  - { id: overlapping-closers.after.plain, log: open, encoding: plain, shape: overlap-writers, at: 20, with: closers, expect: lost, changesFile: true, want: rejected }
  - { id: stale-cursor.after.zstd, log: open, encoding: zstd, shape: rewind-cursor, at: 16, count: 3, expect: rejected, error: 'corrupt Zstandard session log: complete frame contains a torn JSONL record', wantError: seq gap }
  - { id: stale-cursor.after.plain, log: open, encoding: plain, shape: rewind-cursor, at: 16, count: 3, expect: lost, changesFile: true, want: rejected }

  # A chunk after its turn was closed as interrupted. Its seq is contiguous, so it is accepted
  - { id: late-chunk.before.zstd, log: interrupted, encoding: zstd, shape: late-event, at: 15, with: chunk, expect: whole, want: rejected }
  - { id: late-chunk.before.plain, log: interrupted, encoding: plain, shape: late-event, at: 15, with: chunk, expect: whole, want: rejected }
  - { id: late-chunk.after.zstd, log: interrupted-last, encoding: zstd, shape: late-event, at: 15, with: chunk, expect: whole, want: rejected }
  - { id: late-chunk.after.plain, log: interrupted-last, encoding: plain, shape: late-event, at: 15, with: chunk, expect: whole, want: rejected }

  # The same chunk with the seq of the next turn's start
  - { id: late-chunk-stale.before.zstd, log: interrupted, encoding: zstd, shape: repeat-seq, at: 15, with: chunk, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 17 (expected 16, got 15)' }
  - { id: late-chunk-stale.before.plain, log: interrupted, encoding: plain, shape: repeat-seq, at: 15, with: chunk, expect: rejected, error: 'corrupt session log: seq gap in committed region at line 17 (expected 16, got 15)' }

  # The container
  - { id: single-frame, log: closed, encoding: zstd, shape: re-encode, with: one-frame, expect: rejected, error: 'corrupt Zstandard session log: first frame is not exactly one header line' }
  - { id: bad-checksum, log: closed, encoding: zstd, shape: flip-bit, part: 2, at: -1, expect: rejected, error: 'corrupt Zstandard session log: frame at byte 441 failed validation' }
  - { id: torn-tail.zstd, log: closed, encoding: zstd, shape: cut, part: -1, at: half, expect: lost, changesFile: true }
  - { id: torn-tail.plain, log: closed, encoding: plain, shape: cut, part: -1, at: half, expect: lost, changesFile: true }
  - { id: every-bit, log: closed, encoding: frame-each, shape: flip-bit, part: 1, at: all, expect: [rejected, whole, lost], changesFile: true, want: [rejected, whole] }
