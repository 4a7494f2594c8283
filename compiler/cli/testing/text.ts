import { counted, oneLine, outColors, print, table } from '../../../runtime/cli/terminal.js';
import { closingLine, explorationLines, failureLines, hasFailed, type Reporter } from './reporter.js';

export function textReporter(): Reporter {
  let heading: string | undefined;
  return {
    caseEnded(outcome) {
      const { workflow, name } = outcome.scenario;
      if (workflow !== heading) print(outColors.bold(workflow));
      heading = workflow;
      print(`  ${hasFailed(outcome) ? outColors.red('✗') : outColors.green('✓')} ${oneLine(name)}`);
      const details = hasFailed(outcome) ? failureLines(outcome) : explorationLines(outcome);
      for (const line of details) print(`      ${line}`);
    },
    finish(outcomes, { steps, unreached }) {
      print();
      const reached = `The cases reached ${steps - unreached.length} of ${counted(steps, 'step')}.`;
      print(unreached.length > 0 ? `${reached} Not reached:` : reached);
      for (const row of table(unreached.map(({ place, workflow, step }) => [place, workflow, step]))) print(`  ${row}`);
      print(closingLine(outcomes));
    },
  };
}
