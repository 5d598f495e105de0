// Finds keys that are known by their form alone: secretlint's, and the few that it lacks.
import { createRequire } from 'node:module';
import type { Span } from './hidden.ts';

/** Every form has a long word. Most text has none but ids in hexadecimal, and never pays for loading the library. */
const LONG_WORD = /(?<![\w-])(?![\da-f-]+(?![\w-]))(?![a-z_-]+(?![\w-]))[\w-]{20}|AKIA|hooks\.slack/;
/** These read files or comments, or would hide a whole URL where its password is enough. */
const UNFIT_RULE = /gcp|filter-comments|basicauth|connection-string/;
const OTHER_FORMS = new RegExp(
  [
    // The style of OpenAI and Stripe, which gateways copy for keys of their own, and Google's keys.
    String.raw`(?<![\w-])(?:(?:sk-|[sr]k_(?:live|test)_|whsec_)(?=[\w-]{0,200}\d)[\w-]{16,}|AIza[\w-]{35})`,
    // A JSON web token, whole or cut short.
    String.raw`(?<![\w-])eyJ[\w-]{10,}\.(?:eyJ[\w-]*|[\w-]*(?=\.[\w-]{16}))[\w.-]*`,
    // A private key that is too short for the library, or has lost its end.
    String.raw`-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\\]+[\w+/=\s\\]{16,}(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?`,
  ].join('|'),
  'g',
);

interface Report {
  range: [number, number];
  /** The id of a message. */
  message: string;
}

/** As much of secretlint's interface for rules as these use. Its own runner is asynchronous, and made for files. */
interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file(source: { content: string }): void };
}

let scanners: ReturnType<Rule['create']>[] | undefined;
const reports: Report[] = [];

function loadScanners(): ReturnType<Rule['create']>[] {
  const { rules } = createRequire(import.meta.url)('@secretlint/secretlint-rule-preset-recommend') as { rules: Rule[] };
  const context = { createTranslator: () => (id: string) => id, report: (report: Report) => reports.push(report) };
  return rules
    .filter(({ meta }) => !UNFIT_RULE.test(meta.id))
    .map((rule) => rule.create(context, { enableIDScanRule: true }));
}

export function keysIn(text: string): Span[] {
  if (text.length < 20) return [];
  const ranges = Array.from(text.matchAll(OTHER_FORMS), ({ 0: { length }, index }) => [index, index + length]);
  if (LONG_WORD.test(text)) for (const scanner of (scanners ??= loadScanners())) scanner.file({ content: text });
  // An account's number is no secret. AWS's secret key is found by its name, and the library's range for it is off.
  for (const { range, message } of reports.splice(0)) if (!/^AWS(Account|Secret)/.test(message)) ranges.push(range);
  return ranges.map(([start = 0, end = 0]) => ({ start, end, value: text.slice(start, end) }));
}
