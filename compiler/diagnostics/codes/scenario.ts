import { didYouMean, quote } from '../../../runtime/data/words.js';
import { error } from '../rule.js';

export const scenarioCodes = {
  'scenario-name': error(({ kind, name, known }: { kind: string; name: string; known: readonly string[] }) => ({
    message: `there is no ${kind} ${quote(name)}`,
    help: didYouMean(name, known),
  })),
  'scenario-event': error(({ workflow, kind, name, help }: Record<'workflow' | 'kind' | 'name' | 'help', string>) => ({
    message: `${workflow} has no ${kind} ${quote(name)}`,
    help,
  })),
  'scenario-value': error(({ subject, problem }: { subject: string; problem: string }) => ({
    message: `${subject} does not fit its type: ${problem}`,
  })),
  'mock-expression': error(({ reason }: { reason: string }) => ({
    message: `this is not an expression: ${reason}`,
  })),
};
