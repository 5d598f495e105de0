// Makes one record of many: shards are put together again, and different runs stand side by side.
import { groupBy } from '../../basics/group-by.ts';
import { InputError } from '../../basics/input/input-error.ts';
import { verdictOf, type RunRecord } from '../result/result.ts';
import { gatherShards } from '../result/shard.ts';
import { joinGuards } from './guard-words.ts';
import type { Source } from './find-records.ts';

export function mergeRecords(sources: readonly Source[]): RunRecord {
  const groups = [...groupBy(sources, runKeyOf).values()];
  const problems = [...differentCommits(sources), ...differentPlans(groups), ...groups.flatMap(flawsOf)];
  if (problems.length > 0) throw new InputError(problems.join('\n'));

  const runs = groups.map((group) => joinShards(group.map(({ record }) => record)));
  if (runs.length === 1 && runs[0]) return runs[0];
  const { format, seed, node, commit } = runs[0] as RunRecord;
  const all: RunRecord = {
    ...spanOf(runs),
    format,
    command: 'report',
    verdict: 'error',
    seed,
    node,
    commit,
    runs: runs.map(({ results, ...header }) => ({ ...header, count: results.length })),
    results: runs.flatMap(({ results }) => results),
  };
  return { ...all, verdict: verdictOf(all) };
}

/** The same for the shards of one run, and for two copies of one result. */
function runKeyOf({ record: { command, plan, shard, host, startedAt } }: Source): string {
  return JSON.stringify(shard ? [command, plan, shard.count] : [command, plan, host, startedAt]);
}

function spanOf(records: readonly RunRecord[]): Pick<RunRecord, 'complete' | 'startedAt' | 'durationMs' | 'dirty'> {
  return {
    complete: records.every(({ complete }) => complete),
    startedAt: records.map(({ startedAt }) => startedAt).sort()[0] ?? '',
    durationMs: Math.max(...records.map(({ durationMs }) => durationMs)),
    dirty: records.some(({ dirty }) => dirty) || undefined,
  };
}

function joinShards(records: RunRecord[]): RunRecord {
  const [first] = records.sort((a, b) => (a.shard?.index ?? 0) - (b.shard?.index ?? 0)) as [RunRecord];
  const joined = first.shard && {
    ...spanOf(records),
    shard: undefined,
    error: records.find(({ error }) => error)?.error,
    guard: joinGuards(records),
    shards: records.map(({ host, node, seed, durationMs }) => ({ host, node, seed, durationMs })),
    results: gatherShards(records.map(({ results }) => results)),
  };
  // A file's own word for its verdict is not taken: its results decide.
  const record = { ...first, ...joined, gates: undefined };
  return { ...record, verdict: verdictOf(record) };
}

function differentCommits(sources: readonly Source[]): string[] {
  const byCommit = new Map(sources.map(({ file, record }) => [record.commit?.slice(0, 12) ?? 'none', file]));
  if (byCommit.size < 2) return [];
  return [
    `these are from different commits: ${[...byCommit].map(([commit, file]) => `${file} (${commit})`).join(', ')}`,
  ];
}

function differentPlans(groups: Source[][]): string[] {
  const partial = groups.filter((group) => missingFrom(group).length > 0).flatMap((group) => group.slice(0, 1));
  const rivals = partial.filter((a) => partial.some((b) => a !== b && a.record.command === b.record.command));
  const describe = ({ file, record: { error, line, shard } }: Source): string =>
    `  ${file}: ${error ? `it never started: ${error}` : `${line} --shard ${shard?.index}/${shard?.count}`}`;
  const heading = 'these shards have different plans; the selection, flags, spec and number of shards must agree:';
  return rivals.length > 0 ? [heading, ...rivals.map(describe)] : [];
}

function missingFrom(group: Source[]): number[] {
  const present = new Set(group.map(({ record }) => record.shard?.index));
  return Array.from({ length: group[0]?.record.shard?.count ?? 0 }, (_, index) => index + 1).filter(
    (index) => !present.has(index),
  );
}

function flawsOf(group: Source[]): string[] {
  const [{ file, record }] = group as [Source];
  const seen = new Map<number | undefined, string>();
  const repeats = group.flatMap((source) => {
    const { shard } = source.record;
    const twin = seen.get(shard?.index);
    seen.set(shard?.index, source.file);
    return twin
      ? [`${shard ? `shard ${shard.index}/${shard.count}` : 'a run'} is repeated: ${twin} and ${source.file}`]
      : [];
  });
  const missing = missingFrom(group)
    .slice(0, 20)
    .map((index) => `${index}/${record.shard?.count}`);
  return [...repeats, ...(missing.length > 0 ? [`the run in ${file} is missing shard ${missing.join(', ')}`] : [])];
}
