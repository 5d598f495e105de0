// What must be known of a write, to tell whether it could end otherwise if another ran before it had committed.
import type { Overlap } from '../relay/conversation.ts';
import type { Catalog } from './catalog.ts';
import type { Statement } from './statement.ts';

const CHANGING = /^(insert|update|delete|merge)$/;
const RUNS_CODE = /^(call|do|execute)$/;
/** With these, a statement looks at rows that it does not lock. */
const LOOKING = /^(select|with|merge|join|using|table)$/;

/**
 * `statements` are those of one request, and `sql` is its text. `isOpenAfter` says that a transaction goes on after it.
 * Nothing if it changes no rows, or does more than that, such as changing the schema.
 */
export function overlapOf(
  statements: Statement[],
  sql: string,
  isOpenAfter: boolean,
  catalog: Catalog,
): Overlap | undefined {
  const working = statements.filter(({ isFree, isEnding }) => !isFree && !isEnding);
  const runsCode = (each: Statement): boolean => RUNS_CODE.test(each.verb) || catalog.callsFunction(each);
  const writes = working.filter((each) => runsCode(each) || each.words.some((word) => CHANGING.test(word)));
  const [write] = writes.filter(({ verb }) => verb !== 'select').concat(writes.filter(runsCode));
  if (
    !write ||
    !working.every(({ verb }) => /^(select|with|values)$/.test(verb) || CHANGING.test(verb) || RUNS_CODE.test(verb))
  )
    return undefined;

  const endings = statements.filter(({ isEnding }) => isEnding);
  const endsInCommit =
    endings.length === 1 && endings[0] === statements.at(-1) && /^(commit|end)$/.test(endings[0]?.verb ?? '');
  const isInside =
    (endings.length > 0 && (!endsInCommit || isOpenAfter)) || working.some((each) => catalog.mayCommit(each, sql));
  const { verb, words } = write;
  const where = words.indexOf('where');
  return {
    commit: isInside ? 'inside' : isOpenAfter ? 'later' : 'at-end',
    isCompound: () =>
      working.length > 1 ||
      runsCode(write) ||
      words.some((word) => LOOKING.test(word) || (word === 'from' && verb === 'update')) ||
      catalog.hasStrictIsolation ||
      !catalog.footprintOf([write]),
    sets: verb === 'update' ? words.slice(words.indexOf('set') + 1, where === -1 ? undefined : where) : [],
    tests:
      verb === 'insert' || where === -1
        ? []
        : words.slice(where + 1, words.includes('returning') ? words.indexOf('returning') : undefined),
  };
}
