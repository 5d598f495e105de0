import type { RunRecord } from '../result/result.ts';

const WORDS: Record<string, string> = {
  namespace: 'a private network namespace',
  proxy: 'a proxy and a watch on sockets, with no network namespace',
};

/** Which network guard was in force, and what it did. It is empty if there was none. */
export function guardOf({ guard }: RunRecord): string {
  if (!guard) return '';
  const { kind, refused, stopped, unexpected } = guard;
  return [WORDS[kind] ?? kind, refused.length > 0 && `it refused ${refused.join(', ')}`, stopped, unexpected]
    .filter(Boolean)
    .join('; ');
}

/** Shards are only as well guarded as the weakest. */
export function joinGuards(shards: readonly RunRecord[]): RunRecord['guard'] {
  const guards = shards.flatMap(({ guard }) => guard ?? []);
  const weakest = guards.find(({ kind }) => kind !== 'namespace') ?? guards[0];
  const all = (key: 'withheld' | 'refused'): string[] => [...new Set(guards.flatMap((guard) => guard[key]))];
  const [stopped, unexpected] = (['stopped', 'unexpected'] as const).map(
    (key) => guards.find((each) => each[key])?.[key],
  );
  return weakest && { ...weakest, withheld: all('withheld'), refused: all('refused'), stopped, unexpected };
}
