import { note, printJson } from '../../../runtime/cli/terminal.js';
import { closingLine, hasFailed, type Reporter } from './reporter.js';

export const jsonReporter: Reporter = {
  finish(outcomes, coverage) {
    const cases = outcomes.map((outcome) => {
      const { workflow, name, place } = outcome.scenario;
      const { findings, timeline, explorations } = outcome;
      return { workflow, name, place, passed: !hasFailed(outcome), findings, timeline, explorations };
    });
    const failed = outcomes.filter(hasFailed).length;
    printJson({ passed: outcomes.length - failed, failed, cases, coverage });
    note(closingLine(outcomes));
  },
};
