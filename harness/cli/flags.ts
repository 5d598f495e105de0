// Reads a command's flags, and writes its help, from one table.
import { parseArgs } from 'node:util';
import * as v from 'valibot';
import { InputError } from '../../basics/input/input-error.ts';
import { unknownName } from '../../basics/input/nearest.ts';
import { newSeed } from '../../basics/input/seed.ts';
import { validate, wholeNumber, type Schema } from '../../basics/input/validate.ts';
import { refusePlaceholder } from './secrets.ts';

export interface Flag<Value> {
  /** What follows the flag in the help. A flag without it is a switch. */
  takes?: string;
  help: string;
  schema: Schema<Value>;
  repeats?: boolean;
}

type Flags = Record<string, Flag<unknown>>;
export type Values<Table extends Flags> = {
  [Name in keyof Table]: Table[Name] extends Flag<infer Value> ? Value : never;
};

export type TypedFlag = [name: string, value?: string];

export interface Command<Table extends Flags = Flags> {
  usage: string;
  about: string;
  example: string;
  flags: Table;
  /** A signal is its usual end, so the exit code stays its own. */
  endsBySignal?: boolean;
  /** Hears of a mistake in the flags, after which `run` is not called. */
  onBadFlags?(args: string[], error: unknown): void;
  /** Resolves to the exit code. */
  run(positionals: string[], values: Values<Table>, signal: AbortSignal, typed: TypedFlag[]): Promise<number>;
}

export function defineCommand<Table extends Flags>(command: Command<Table>): Command {
  return command as Command;
}

export function toggle(help: string): Flag<boolean> {
  return { help, schema: v.optional(v.boolean('takes no value'), false) };
}

export const seedFlag: Flag<number> = {
  takes: 'N',
  help: 'the source of all randomness; by default a new one',
  schema: v.optional(wholeNumber(0), newSeed),
};

/** It checks nothing. */
export function parseFlags(
  { flags }: Command,
  args: string[],
): { values: Record<string, unknown>; positionals: string[]; tokens: Token[] } {
  const options = Object.fromEntries(
    Object.entries(flags).map(([name, { takes, repeats = false }]) => [
      name,
      { type: takes ? ('string' as const) : ('boolean' as const), multiple: repeats },
    ]),
  );
  return parseArgs({ args, options, strict: false, tokens: true });
}

export async function runCommand(command: Command, args: string[], signal: AbortSignal): Promise<number> {
  const { values, positionals, tokens } = parseFlags(command, args);
  if (values.help ?? values.h) {
    process.stdout.write(helpOf(command));
    return 0;
  }
  let checked: Values<Flags>;
  try {
    checked = checkFlags(command, values, tokens);
  } catch (error) {
    command.onBadFlags?.(args, error);
    throw error;
  }
  const typed = tokens.flatMap((token): TypedFlag[] => (token.kind === 'option' ? [[token.name, token.value]] : []));
  return command.run(positionals, checked, signal, typed);
}

type Token = NonNullable<ReturnType<typeof parseArgs>['tokens']>[number];

function checkFlags({ flags, usage }: Command, values: Record<string, unknown>, tokens: Token[]): Values<Flags> {
  const known = [...Object.keys(flags), 'help'].map((name) => `--${name}`);
  const given = new Map<string, string | undefined>();
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    const flag = Object.hasOwn(flags, token.name) ? flags[token.name] : undefined;
    if (!flag) {
      const program = tokens.find(({ kind, index }) => kind === 'positional' && index < token.index);
      const advice =
        program && usage.includes('-- COMMAND')
          ? '\nif it is a flag of your own command, put "--" before that command'
          : '';
      throw new InputError(unknownName('flag', token.rawName, known, '--help') + advice);
    }
    const tookNextFlag = !token.inlineValue && token.value?.startsWith('--') && !flag.repeats;
    if (flag.takes && (!token.value || tookNextFlag))
      throw new InputError(`${token.rawName} needs a value: ${flag.takes}`);
    const earlier = given.get(token.name) ?? token.value;
    // The values are not shown, since one may be a secret.
    if (!flag.repeats && earlier !== token.value)
      throw new InputError(
        `${token.rawName} is given twice, and takes one value; leave one out, or run once with each`,
      );
    given.set(token.name, token.value);
    // A sweep has its own words for a header.
    if (token.name !== 'header') refusePlaceholder(token.rawName, [token.value ?? '']);
  }
  const checked = Object.entries(flags).map(([name, { schema }]) => [
    name,
    validate(schema, values[name], `--${name}`),
  ]);
  return Object.fromEntries(checked) as Values<Flags>;
}

/** The user's own flags, less those that choose cases or say where results go. */
export function flagsToReplay(typed: TypedFlag[], alsoLeftOut: string[] = []): string[] {
  return typedAsWords(typed, ['case', 'shard', 'jobs', 'out', 'reporter', ...alsoLeftOut]);
}

export function typedAsWords(typed: TypedFlag[], leftOut: string[]): string[] {
  return typed
    .filter(([name]) => !leftOut.includes(name))
    .flatMap(([name, value]) =>
      value === undefined ? [`--${name}`] : value.startsWith('-') ? [`--${name}=${value}`] : [`--${name}`, value],
    );
}

function helpOf({ usage, about, example, flags }: Command): string {
  const rows = Object.entries(flags).map(
    ([name, { takes = '', help }]) => `  ${`--${name} ${takes}`.padEnd(23)} ${help}\n`,
  );
  return `Usage: ${usage}\n\n${about}\n\n${rows.join('')}\nExample: ${example}\n`;
}
