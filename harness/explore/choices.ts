// A case is a list of choices. Its id is their names, so an id both says what was done and replays it.
import { InputError } from '../../input/input-error.ts';
import { unknownName } from '../../input/nearest.ts';

export type Choose = <Option extends string | { name: string }>(options: readonly Option[]) => Option;

class DeadEnd extends Error {}

/** Calls `build` once for each way to answer its choices. A path for which it returns nothing is no case. */
export function everyCase<Case extends object>(build: (choose: Choose) => Case | undefined): (Case & { id: string })[] {
  const cases: (Case & { id: string })[] = [];
  const path: { taken: number; of: number }[] = [];
  do {
    const names: string[] = [];
    const choose: Choose = (options) => {
      const option = options[(path[names.length] ??= { taken: 0, of: options.length }).taken];
      if (option === undefined) throw new DeadEnd();
      names.push(typeof option === 'string' ? option : option.name);
      return option;
    };
    try {
      const built = build(choose);
      if (built) cases.push({ ...built, id: names.filter(Boolean).join('/') });
    } catch (error) {
      if (!(error instanceof DeadEnd)) throw error;
    }
    for (let last = path.at(-1); last && ++last.taken >= last.of; last = path.at(-1)) path.pop();
  } while (path.length > 0);
  return cases;
}

export function caseNamed<Case extends { id: string }>(id: string, cases: readonly Case[]): Case {
  const found = cases.find((each) => each.id.toLowerCase() === id.toLowerCase());
  if (!found)
    throw new InputError(
      unknownName(
        'case',
        id,
        cases.map((each) => each.id),
      ),
    );
  return found;
}
