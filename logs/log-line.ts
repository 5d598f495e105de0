// Reads one line of a subject's log, as text or JSON, and decides whether it reports a problem.
import { inspect, stripVTControlCharacters } from 'node:util';
import { hasFields } from '../input/has-fields.ts';
import { contains, isPattern, isRecord } from '../input/validate.ts';

export type Level = 'info' | 'warn' | 'error';

export interface LogLine {
  text: string;
  level: Level;
  /** Present if the line is a JSON object. */
  fields?: Record<string, unknown>;
}

/** A pattern for the line's text, or fields that a JSON line must have. */
export type LogPattern = RegExp | Record<string, unknown>;

const WORDS = 'trace|debug|verbose|info|notice|warn|warning|err|error|fatal|crit|critical|alert|emerg|panic';
const LEVEL_MARKS = [
  new RegExp(String.raw`\b(?:level|lvl|severity)="?(${WORDS})\b`, 'i'),
  new RegExp(String.raw`[[<](${WORDS}) *[\]>]`, 'i'),
  new RegExp(String.raw`(?<![\w/.="-])(${WORDS.toUpperCase()})(?![\w/=-])`),
  // After a timestamp at most, so that "retrying after error: ..." is not an error.
  new RegExp(String.raw`^(?!\s)[\d\sTZ:.,+/[\]-]*(${WORDS}):(?!//)`, 'i'),
  /^(?:Uncaught )?\w*(Error|Exception)(?: \[\w+\])?:/,
];
/** Loggers put the level near the start. Further on, such a word is part of the message. */
const LEVEL_REACH = 120;

/** `fallback` is the level of a line that does not state one. */
export function parseLogLine(raw: string, fallback: Level = 'info'): LogLine {
  const text = stripVTControlCharacters(raw)
    .replace(/^\uFEFF/, '')
    .trimEnd();
  const fields = jsonObject(text);
  return { text, fields, level: (fields ? levelOfFields(fields) : levelOfText(text)) ?? fallback };
}

function jsonObject(text: string): Record<string, unknown> | undefined {
  if (!text.trimStart().startsWith('{')) return undefined;
  try {
    return JSON.parse(text) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

function levelOfFields(fields: Record<string, unknown>): Level | undefined {
  const key = Object.keys(fields).find((name) => /^(level|lvl|severity|levelname|log\.level)$/i.test(name));
  const level = key === undefined ? undefined : fields[key];
  // The numbers of pino and bunyan.
  if (typeof level === 'number') return level >= 50 ? 'error' : level >= 40 ? 'warn' : 'info';
  return typeof level === 'string' ? levelOfWord(level) : undefined;
}

function levelOfText(text: string): Level | undefined {
  const start = text.slice(0, LEVEL_REACH);
  const marks = LEVEL_MARKS.map((mark) => mark.exec(start)).filter((found) => found !== null);
  const word = marks.sort((a, b) => a.index - b.index)[0]?.[1];
  return word === undefined ? undefined : levelOfWord(word);
}

function levelOfWord(word: string): Level {
  if (/^warn/i.test(word)) return 'warn';
  return /^(err|exception|fatal|crit|alert|emerg|d?panic)/i.test(word) ? 'error' : 'info';
}

export function isLogPattern(value: unknown): value is LogPattern {
  return isPattern(value) || (isRecord(value) && Object.keys(value).length > 0);
}

export function matchesLine({ text, fields, level }: LogLine, pattern: LogPattern): boolean {
  if (isPattern(pattern)) {
    const message = fields?.msg ?? fields?.message;
    return contains(text, pattern) || (typeof message === 'string' && contains(message, pattern));
  }
  // A level can be asked for by name, though the logger writes a number.
  return hasFields(fields, pattern) || (fields !== undefined && hasFields({ ...fields, level }, pattern));
}

export function describePattern(pattern: LogPattern): string {
  return `log ${inspect(pattern, { breakLength: Infinity })}`;
}
