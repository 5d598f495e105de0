// JUnit XML: a suite for each run, and one for the gates.
import { guardFindings, isGo, runsOf, type Result, type RunRecord } from '../result/result.ts';
import { corpusCell } from './corpus-table.ts';
import { markup, textLines, type Markup } from './markup.ts';
import { mutationRow, mutationSummary } from './mutation-table.ts';
import { decisionOf, detailLines, factsOf } from './outline.ts';
import { remarksOn } from './text.ts';

interface Case {
  name: string;
  seconds?: number;
  problem?: { tag: 'failure' | 'error' | 'skipped'; type: string; message: string; lines?: string[] };
  output?: string[];
}

interface Suite {
  name: string;
  cases: Case[];
  run?: RunRecord;
}

const TAGS = { fail: 'failure', vacuous: 'error', error: 'error', known: 'skipped' } as const;

export function render(record: RunRecord): string {
  const suites = [...runsOf(record).map(suiteOfRun), ...(record.gates ? [suiteOfGates(record)] : [])];
  // The common schema, Jenkins's, allows `skipped` on a suite but not on the root.
  const totals = countsOf(suites.flatMap(({ cases }) => cases));
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="soak" ${totals} time="${record.durationMs / 1000}">
${suites.map(writeSuite)}</testsuites>
`.source;
}

function suiteOfRun(run: RunRecord): Suite {
  const message = run.error ?? 'the run is incomplete';
  // Without this, a run that stopped between two results would read as green.
  const whole: Case[] = run.complete ? [] : [{ name: 'the run', problem: { tag: 'error', type: 'error', message } }];
  for (const { verdict: type, message: reason } of guardFindings(run))
    whole.push({ name: 'the network guard', problem: { tag: 'error', type, message: reason } });
  return { name: `soak ${run.command}`, cases: [...run.results.map(caseOf), ...whole], run };
}

function caseOf(result: Result): Case {
  const { id, title, verdict, durationMs, findings, known, place, sha256, diff } = result;
  const message = known && verdict === 'known' ? `known: ${known}` : (findings[0]?.message ?? verdict);
  return {
    name: [id, title].filter(Boolean).join(' '),
    seconds: durationMs / 1000,
    problem:
      verdict === 'pass' ? undefined : { tag: TAGS[verdict], type: verdict, message, lines: detailLines(result, 60) },
    output: [
      ...remarksOn(result),
      ...(place ? [mutationRow(result).join('  ')] : sha256 ? [corpusCell(result)] : []),
      ...(verdict === 'pass' && diff ? diff.split('\n') : []),
    ],
  };
}

function suiteOfGates(record: RunRecord): Suite {
  const cases = (record.gates ?? []).map(({ name, status, evidence }): Case => {
    const lines = evidence.map(({ text }) => text);
    return status === 'MET'
      ? { name, output: lines }
      : { name, problem: { tag: 'failure', type: status, message: status, lines } };
  });
  const problem = isGo(record) ? undefined : ({ tag: 'failure', type: 'NO-GO', message: decisionOf(record) } as const);
  return { name: 'gates', cases: [...cases, { name: 'GO or NO-GO', problem }] };
}

function countsOf(cases: Case[]): Markup {
  return markup`tests="${cases.length}" failures="${count(cases, 'failure')}" errors="${count(cases, 'error')}"`;
}

function count(cases: Case[], tag: string): number {
  return cases.filter(({ problem }) => problem?.tag === tag).length;
}

function writeSuite({ name, cases, run }: Suite): Markup {
  const properties = (run ? factsOf(run) : []).map(
    ([key, value]) => markup`      <property name="${key.toLowerCase()}" value="${value}"/>\n`,
  );
  const summary =
    run?.command === 'mutate' && markup`    <system-out>${textLines(mutationSummary(run))}</system-out>\n`;
  return markup`  <testsuite name="${name}" ${countsOf(cases)} skipped="${count(cases, 'skipped')}" time="${(run?.durationMs ?? 0) / 1000}">
    <properties>
${properties}    </properties>
${cases.map((each) => writeCase(each, name))}${summary}  </testsuite>
`;
}

function writeCase({ name, seconds = 0, problem, output = [] }: Case, suite: string): Markup {
  const { tag, type, message, lines = [] } = problem ?? {};
  const body = [
    problem && markup`<${tag} type="${type}" message="${message}">${textLines(lines)}</${tag}>`,
    output.length > 0 && markup`<system-out>${textLines(output)}</system-out>`,
  ];
  return markup`    <testcase classname="${suite}" name="${name}" time="${seconds}">${body}</testcase>\n`;
}
