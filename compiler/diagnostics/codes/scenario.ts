import { didYouMean, quote } from '../../../runtime/data/words.js';
import { error } from '../rule.js';

export const scenarioCodes = {
  'scenario-name': error(({ kind, name, known }: { kind: string; name: string; known: readonly string[] }) => ({
    message: `there is no ${kind} ${quote(name)}`,
    help: didYouMean(name, known),
  })),
  'mock-expression': error(({ reason }: { reason: string }) => ({
    message: `this is not an expression: ${reason}`,
  })),
};
