import Handlebars from 'handlebars';
import { note, oneLine, print } from '../../../runtime/cli/terminal.js';
import { closingLine, explorationLines, failureLines, hasFailed, type Outcome, type Reporter } from './reporter.js';

/** The XML goes to stdout, and the closing line to stderr. */
export const junitReporter: Reporter = {
  finish(outcomes) {
    print('<?xml version="1.0" encoding="UTF-8"?>');
    print(`<testsuites name="wfc" ${totals(outcomes)}>`);
    for (const workflow of new Set(outcomes.map(({ scenario }) => scenario.workflow))) {
      const suite = outcomes.filter(({ scenario }) => scenario.workflow === workflow);
      print(`  <testsuite name="${xml(workflow)}" ${totals(suite)}>`);
      for (const outcome of suite) print(testCase(outcome));
      print('  </testsuite>');
    }
    print('</testsuites>');
    note(closingLine(outcomes));
  },
};

function totals(outcomes: readonly Outcome[]): string {
  const millis = outcomes.reduce((sum, outcome) => sum + outcome.millis, 0);
  return `tests="${outcomes.length}" failures="${outcomes.filter(hasFailed).length}" time="${seconds(millis)}"`;
}

function testCase(outcome: Outcome): string {
  const { scenario, findings, millis } = outcome;
  const head = `    <testcase classname="${xml(scenario.workflow)}" name="${xml(scenario.name)}" time="${seconds(millis)}"`;
  const text = (lines: string[]): string => lines.map(xml).join('\n');
  const [first] = findings;
  if (first)
    return `${head}><failure message="${xml(first.message)}">${text(failureLines(outcome))}</failure></testcase>`;
  const explored = text(explorationLines(outcome));
  return explored ? `${head}><system-out>${explored}</system-out></testcase>` : `${head}/>`;
}

function seconds(millis: number): string {
  return (millis / 1000).toFixed(3);
}

/** XML has no way to write a control character, U+FFFE or U+FFFF. */
function xml(text: string): string {
  return Handlebars.escapeExpression(oneLine(text).replace(/[\uFFFE\uFFFF]/g, '\uFFFD'));
}
