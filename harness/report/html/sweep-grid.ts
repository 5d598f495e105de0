// A sweep as a grid: what was done, by where in the answer.
import { markup, type Markup } from '../markup.ts';
import { stateOf } from '../outline.ts';
import type { Result } from '../result.ts';

export function sweepGrid(
  results: readonly Result[],
  anchorOf: (result: Result) => string | undefined,
): Markup | undefined {
  const rows = new Map<string, Map<string, Result>>();
  for (const result of results) {
    if (result.grid)
      rows.set(
        result.grid.fault,
        (rows.get(result.grid.fault) ?? new Map<string, Result>()).set(result.grid.position, result),
      );
  }
  if (rows.size === 0) return undefined;
  const positions = [...new Set([...rows.values()].flatMap((row) => [...row.keys()]))].sort(
    (a, b) => rankOf(a) - rankOf(b),
  );
  const cell = (result: Result | undefined): Markup => {
    if (!result) return markup`<td></td>`;
    const [text, anchor] = [result.broke?.join(', ') || stateOf(result), anchorOf(result)];
    return markup`<td class="badge ${result.verdict}" title="${result.title}">${anchor ? markup`<a href="#${anchor}">${text}</a>` : text}</td>`;
  };
  return markup`<table class="grid"><tr><th>fault</th>${positions.map((name) => markup`<th>${name}</th>`)}</tr>
${[...rows].map(([fault, row]) => markup`<tr><th>${fault}</th>${positions.map((name) => cell(row.get(name)))}</tr>\n`)}</table>`;
}

function rankOf(position: string): number {
  const early = ['upload', 'start', 'after-head'].indexOf(position);
  return early === -1 ? Number(/\d+$/.exec(position)?.[0] ?? Number.MAX_SAFE_INTEGER) : early - 3;
}
