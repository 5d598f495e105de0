import type { RunRecord } from '../result/result.ts';

const WORDS: Record<string, string> = {
  namespace: 'a private network namespace',
  proxy: 'a proxy and a watch on sockets, with no network namespace',
};

/** Which network guard was in force, and what it did. It is empty if there was none. */
export function guardOf({ guard }: RunRecord): string {
  if (!guard) return '';
  const { kind, refused, stopped } = guard;
  return [WORDS[kind] ?? kind, refused.length > 0 && `it refused ${refused.join(', ')}`, stopped]
    .filter(Boolean)
    .join('; ');
}
