// Fills `{port}`, `{auth.url}` and kept values into text. Other braces stay, since config files are full of them.
import { InputError } from '../../../basics/input/input-error.ts';
import { isOneSlip, spelledAs, unknownName } from '../../../basics/input/nearest.ts';

/** By what stands between the braces. */
export type Values = ReadonlyMap<string, string>;

const PLACEHOLDER = /\{([\w-]+)(\.[\w-]+)?\}/g;

/** `escape` makes a value fit for its place, given the text before that. */
export function fill(text: string, values: Values, escape = (value: string, _before: string): string => value): string {
  return text.replaceAll(PLACEHOLDER, (whole, head: string, member: string | undefined, at: number) => {
    // A bare name keeps its letter case, since `${PORT}` is the shell's.
    const value = values.get(member ? (spelledAs(head + member, [...values.keys()]) ?? '') : head);
    return value === undefined ? whole : escape(value, text.slice(0, at));
  });
}

export function withoutPlaceholders(text: string): string {
  return text.replaceAll(PLACEHOLDER, '');
}

/** What stands for an address on loopback. */
export function addressValues(name: string, port: number, url = `http://127.0.0.1:${port}`): [string, string][] {
  const members = { url, host: '127.0.0.1', port: String(port), address: `127.0.0.1:${port}` };
  return Object.entries(members).map(([member, value]) => [`${name}.${member}`, value]);
}

/** Refuses a placeholder that is meant for us, but cannot be filled here. `unfit` says why, by name. */
export function checkPlaceholders(text: string, values: Values, unfit: ReadonlyMap<string, string>): void {
  const names = [...values.keys()];
  const heads = names.flatMap((name) => (name.includes('.') ? name.replace(/\..*/, '') : []));
  for (const [whole, head = '', member] of text.matchAll(PLACEHOLDER)) {
    if (!member && unfit.has(head)) throw new InputError(`${whole} ${unfit.get(head)}`);
    const isSlip = (name: string): boolean => name !== head && name.length > 3 && isOneSlip(head, name);
    const isMeant = member
      ? !spelledAs(head + member, names) &&
        (spelledAs(head, heads) ?? (names.some((name) => name.endsWith(member)) && heads.some(isSlip)))
      : !values.has(head) && names.some(isSlip);
    if (!isMeant) continue;
    const written = names.map((name) => `{${name}}`);
    throw new InputError(unknownName('placeholder', whole, written));
  }
}
