// The words that results are made of and read by. A password that is one of them is hidden only beside its name:
// elsewhere a placeholder would tell what it is, and could change a verdict.
export const OWN_WORDS: ReadonlySet<string> = new Set(
  [
    'pass known fail vacuous error ended blocked hang real virtual bytes count',
    'soak sweep race mutate corpus report record serve redis postgres',
    'scenario check client subject upstream store clock network',
    'cycle case order step mark invariant watch finding request status reading message leave complete close-frame broken',
    'rpc-end handling write closed-early timer refusal upstream-call upstream-step upstream-port upstream-down shim',
    'shim-deaf store-command store-reply store-restart',
    'cancel settle honest alive recover drain bounded whole release serial',
    'streams backpressure once retry-after shutdown fail-closed atomic',
    'exhausted sampled replayed stopped caught survived invalid timeout accepted rejected lost crashed hung',
  ].flatMap((line) => line.split(' ')),
);
